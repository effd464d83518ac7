import { afterAll, expect, test } from 'vitest';
import { clusterNames, readState } from '../../src/cluster/state.js';
import { addAccount, api, membersOf, select } from '../support/api.js';
import { command, fakeNodes, json, outcome, output, said } from '../support/cli.js';
import { inHome, save, saveAll, saveFleet } from '../support/files.js';
import { deployment, podSpec } from '../support/workloads.js';

afterAll(() => Promise.all(clusterNames().map((name) => fakeNodes(`cluster down --cluster ${name}`))));

const ADAPTED = 'has adapted to more than 10,000 nodes: node leases last 6 hours';
const RESTORED = 'has its usual settings again';
const graceOf = (cluster = 'default') =>
  readState(cluster)
    .processes['kube-controller-manager'].args.find((arg) => arg.includes('grace-period'))
    .split('=')[1];
const durations = async () =>
  new Set(
    (await membersOf('fake', 'coordination.k8s.io/v1/leases')).map(({ spec }) => spec.leaseDurationSeconds),
  );

/** Runs a Deployment behind a Service on three nodes, takes one down and brings it back. Gives what a user would see. */
async function outageAnswers() {
  const tolerations = [
    { key: 'node.kubernetes.io/unreachable', operator: 'Exists', effect: 'NoExecute', tolerationSeconds: 1 },
  ];
  const service = {
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { name: 'web' },
    spec: { selector: { app: 'web' }, ports: [{ port: 80 }] },
  };
  const file = saveFleet('shop', {
    nodes: [{ name: 'node', count: 3, capacity: { cpu: 4 } }],
    manifests: [saveAll('web.yaml', deployment('web', 3, podSpec('1', { tolerations })), service)],
  });
  const endpoints = async () =>
    (await select('discovery.k8s.io/v1/endpointslices', 'kubernetes.io/service-name=web'))
      .flatMap((slice) => slice.endpoints ?? [])
      .filter(({ conditions }) => conditions.ready)
      .map(({ nodeName }) => nodeName);

  await output(['create', '--local', '--wait', '-f', file]);
  await expect.poll(endpoints).toHaveLength(3);
  const { pods } = await json('fail --local --name shop --node shop-node-000000 --detect 0s --wait');
  await expect
    .poll(async () => (await endpoints()).filter((node) => node !== 'shop-node-000000'))
    .toHaveLength(3);
  const taints = async () =>
    (await api('/api/v1/nodes/shop-node-000000')).spec.taints
      .map(({ key, effect }) => `${key}:${effect}`)
      .sort();
  const whileDown = await taints();
  await output('recover --local --name shop');
  await expect.poll(taints).toHaveLength(1);
  await output('delete --local --name shop');
  // The garbage collector would take a minute over pods whose node is gone.
  await api('/api/v1/namespaces/default/pods?labelSelector=app%3Dweb&gracePeriodSeconds=0', 'DELETE');
  await expect.poll(() => select('pods', 'app=web')).toEqual([]);
  return { ...pods, seconds: undefined, whileDown };
}

test('a cluster adapts to more than 10,000 nodes, gives the same answers, keeps that in a saved copy, and goes back', async () => {
  const small = await command('create --local --direct --count 1');
  const answers = await outageAnswers();
  expect(answers).toMatchObject({ displaced: 1, replaced: 1 });
  expect(small.stderr).not.toMatch(/adapted|Pausing/);
  expect([graceOf(), await durations()]).toEqual(['200s', new Set([200])]);

  const large = await command('create --local --direct --count 10002 --wait');
  expect(large.stderr).toContain(
    'Pausing kube-controller-manager and kube-scheduler while 10,001 nodes are written.',
  );
  expect(large).toMatchObject({ exitCode: 0, stderr: expect.stringContaining(ADAPTED) });
  expect(await outcome('cluster status')).toMatchObject({
    large: true,
    running: true,
    behind: [],
    exitCode: 0,
  });
  expect(graceOf()).toBe('21600s');
  await expect.poll(durations).toContain(21_600);
  expect(await outageAnswers()).toEqual(answers);
  expect((await command('create --local --count 10002')).stderr).not.toMatch(/adapted|Pausing/);

  // A user who may not count the nodes must not take the cluster for a small one.
  await addAccount('blind', [{ apiGroups: ['*'], resources: ['configmaps'], verbs: ['*'] }]);
  const notes = saveFleet('notes', {
    manifests: save('note.json', { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'note' } }),
  });
  await output(['delete', '--local', '-f', notes, '--as=system:serviceaccount:default:blind']);
  expect(graceOf()).toBe('21600s');

  await output(['cluster', 'save', inHome('large.gz')]);
  const shrunk = await command('apply --local --count 9990');
  expect([shrunk.stderr, graceOf()]).toEqual([expect.stringContaining(RESTORED), '200s']);
  const restored = await command(['cluster', 'restore', inHome('large.gz')]);
  expect([restored.stderr, graceOf()]).toEqual([expect.stringContaining(ADAPTED), '21600s']);

  const deleted = await command('delete --local --direct');
  expect(deleted.stderr).toMatch(new RegExp(`Pausing .* 10,002 objects are deleted.*${RESTORED}`, 's'));
  expect([await membersOf('fake'), await durations(), graceOf()]).toEqual([[], new Set(), '200s']);
  expect(await json('cluster status')).toMatchObject({ large: false, running: true });
}, 300_000);

test('the controllers stay paused beside other commands, and start again when the load is killed', async () => {
  const loading = fakeNodes('create --local --direct --count 12000');
  await said(loading, /adapted/);
  loading.kill('SIGSTOP');
  await output('create --local --name other --count 1');
  const { components } = await outcome('cluster status');
  expect(components.filter(({ paused }) => paused)).toMatchObject([
    { name: 'kube-controller-manager', running: false },
    { name: 'kube-scheduler', running: false },
  ]);
  loading.kill('SIGKILL');
  await loading;
  // No command may run meanwhile, since any would start them too.
  await expect.poll(() => readState('default').processes['kube-scheduler']?.pid).toBeGreaterThan(0);
  expect((await command('cluster up')).stderr).toContain(RESTORED);
  expect(readState('default').pausedBy).toBeUndefined();

  const slow = fakeNodes('create --local --count 20000 --rate 1');
  await said(slow, /adapted/);
  await output('delete --local --name other');
  expect(graceOf()).toBe('21600s');
  slow.kill('SIGKILL');
  await slow;
  await output('cluster down');
});

test('nothing is paused while a pod waits for a node', async () => {
  await output(['create', '--local', '-f', saveFleet('waiting', { pods: [{ name: 'pod', count: 1 }] })]);

  const { stderr } = await command('create --local --direct --count 10001');
  expect(stderr).toContain(ADAPTED);
  expect(stderr).not.toContain('Pausing');
  await output('cluster down');
});

test('--wait does not say Ready where the leases cannot be renewed in time, and status says why', async () => {
  // No machine makes 32,000 renewals a second. The grace period keeps the nodes Ready meanwhile.
  const componentsPatches = [
    { name: 'kube-controller-manager', extraArgs: [{ key: 'node-monitor-grace-period', value: '1h' }] },
  ];
  const config = save('patient.json', { kind: 'KwokctlConfiguration', options: {}, componentsPatches });
  await output(['cluster', 'up', '-f', config, '--node-lease-duration-seconds=1']);
  const waited = await outcome('create --local --direct --count 8000 --wait --timeout 30s');
  expect(waited).toMatchObject({ created: 8000, exitCode: 1 });
  expect(waited.stopped).toMatch(
    /does not keep up with the fleet: run is \d+ s behind, .* for renewing a lease/,
  );
  expect((await json('status --local')).behind).toContainEqual({
    component: 'run',
    cause: expect.stringContaining('renewing a lease'),
  });
  await output('cluster down');
});

test('a fleet that needs many renewals is Ready once the kubelet has shown that it makes them', async () => {
  await output('cluster up --node-lease-duration-seconds=40');
  const { stderr, stdout } = await command('create --local --direct --count 5001 --wait --timeout 3m');
  expect(stderr).toContain('5,001 of 5,001 ready, but run has not yet shown');
  expect(stdout).toContain('Ready after');
}, 300_000);
