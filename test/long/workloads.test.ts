// The whole local cluster: real controllers and a real scheduler, with `run` as the kubelet.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { isRunning } from '../../src/cluster/components/daemon.js';
import { createFleet, deleteFleet, loadFleet } from '../../src/index.js';
import { addRealNode, api, condition, inCluster, membersOf, names, select } from '../support/api.js';
import { command, fakeNodes, json, kubectl, outcome, output } from '../support/cli.js';
import { useCluster } from '../support/cluster.js';
import { inProject, save, saveFleet } from '../support/files.js';

useCluster(['controllers', 'scheduler', 'run'], {
  'kube-controller-manager': { 'node-monitor-period': '1s' },
});

const example = (path) => ['-f', inProject('examples', path)];
const phases = async (selector) => (await select('pods', selector)).map(({ status }) => status.phase);

test('the zone example: a Deployment rolls out and over, drains, and survives the loss of a zone', async () => {
  const created = await json([
    'create',
    ...example('zone-outage/fleet.yaml'),
    '--count=30',
    '--set=replicas=60',
    '--wait',
  ]);
  expect(created.readySeconds).toBeGreaterThanOrEqual(created.seconds);
  expect(await phases('app=web')).toEqual(Array(60).fill('Running'));
  await kubectl('set image deployment/web web=web:2');
  await kubectl('rollout status deployment/web');
  await kubectl('drain zones-node-000001');
  await kubectl('rollout status deployment/web');
  await expect.poll(() => phases('app=web')).toEqual(Array(60).fill('Running'));

  const inZone = names(await select('nodes', 'topology.kubernetes.io/zone=eu-west-1a'));
  const podsInZone = async () =>
    (await select('pods', 'app=web')).filter(
      ({ spec, metadata }) => inZone.includes(spec.nodeName) && !metadata.deletionTimestamp,
    );
  const displaced = (await podsInZone()).length;
  const { stdout, stderr } = await fakeNodes(
    'fail --zone eu-west-1a --detect 0s --taint-at-once --wait -o json',
  );
  expect(stderr).toContain('Waiting until the pods of 10 nodes run elsewhere.');
  const outage = JSON.parse(stdout);
  expect(outage).toMatchObject({
    updated: 10,
    nodes: inZone,
    pods: { displaced, replaced: displaced, unplaced: 0, stranded: 0, waiting: 0 },
  });
  expect(outage.pods.seconds.p50).toBeGreaterThan(1.9);
  expect(await podsInZone()).toEqual([]);
  expect((await json('status')).fleets).toMatchObject([{ name: 'zones', nodes: 30, ready: 20, failed: 10 }]);

  expect(await json('recover')).toMatchObject({ updated: 10 });
  expect((await membersOf('zones')).map((node) => condition(node))).toEqual(Array(30).fill('True'));
  await expect.poll(() => phases('app=web')).toHaveLength(60);
  await output('delete --name zones');
});

/** A group of one workload, whose pods are labelled with its kind. */
function workload(kind, spec = {}, podSpec = {}) {
  const labels = { kind };
  const template = {
    metadata: { labels },
    spec: {
      containers: [{ name: 'c', image: 'i' }],
      restartPolicy: kind === 'Job' ? 'Never' : 'Always',
      ...podSpec,
    },
  };
  const manifest = {
    apiVersion: kind === 'Job' ? 'batch/v1' : 'apps/v1',
    kind,
    spec: { ...(kind !== 'Job' && { selector: { matchLabels: labels } }), template, ...spec },
  };
  return { name: kind.toLowerCase(), template: save(`${kind}.json`, JSON.stringify(manifest, undefined, 1)) };
}
const openFleet = (name, objects, count = 3) =>
  saveFleet(name, { nodes: [{ name: 'n', count, fakeTaint: false, capacity: { cpu: 2 } }], objects });

/** The garbage collector would take a minute for the pods of nodes that are gone. */
async function removeWorkloads(fleet) {
  await output(`delete --name ${fleet}`);
  await expect.poll(() => kubectl('delete pods -l kind --force')).toBe('No resources found');
}

test('--wait returns when each kind of workload has its pods, and bench times them', async () => {
  const objects = [
    ...['Deployment', 'StatefulSet', 'ReplicaSet'].map((kind) => workload(kind, { replicas: 2 })),
    ...['DaemonSet', 'Job'].map((kind) => workload(kind)),
  ];
  await output(['create', '-f', openFleet('kinds', objects), '--wait']);
  expect(await phases('kind,kind!=Job')).toEqual(Array(9).fill('Running'));
  expect(await phases('kind=Job')).toEqual([expect.stringMatching(/Running|Succeeded/)]);
  // A DaemonSet's count is trusted only once it has held for a second.
  const hasty = await outcome(['create', '-f', openFleet('kinds', objects), '--wait', '--timeout=500ms']);
  expect(hasty).toMatchObject({ exitCode: 1, stopped: expect.stringContaining('timed out') });
  expect(hasty.readySeconds).toBeUndefined();
  await removeWorkloads('kinds');

  const { points } = await json([
    'bench',
    '-f',
    openFleet('kinds', objects.slice(0, 1)),
    '--wait',
    '--repeat=1',
    '--warm-up=0',
  ]);
  expect(points[0].summary).toContainEqual(
    expect.objectContaining({ phase: 'ready', kind: 'Deployment', objects: 1 }),
  );
  const daemons = ['-f', openFleet('kinds', objects.slice(3, 4))];
  const cutShort = await outcome([
    'bench',
    ...daemons,
    '--wait',
    '--timeout=900ms',
    '--repeat=1',
    '--warm-up=0',
  ]);
  expect(cutShort.exitCode).toBe(1);
  await removeWorkloads('kinds-bench');
});

test('--wait is no success while a Deployment has no room, and says why', async () => {
  const containers = [{ name: 'c', image: 'i', resources: { requests: { cpu: 500 } } }];
  const config = openFleet('waits', [workload('Deployment', { replicas: 3 }, { containers })]);
  await output(['create', '-f', config]);
  await expect
    .poll(() => json('status --name waits'))
    .toMatchObject({ pending: [{ count: 3, reason: expect.stringContaining('cpu') }] });
  expect(await outcome(['create', '-f', config, '--wait', '--timeout=500ms'])).toMatchObject({
    exitCode: 1,
    notReady: [
      { kind: 'Deployment', cause: '0 of 3 pods are ready' },
      { kind: 'Pod', count: 3, cause: expect.stringContaining('Insufficient cpu') },
    ],
  });
  await removeWorkloads('waits');
});

test('apply says when it overfills nodes or strands pods, and a stranded Deployment is not ready', async () => {
  const containers = [{ name: 'c', image: 'i', resources: { requests: { cpu: '1500m' } } }];
  const config = ['-f', openFleet('tight', [workload('Deployment', { replicas: 3 }, { containers })])];
  await output(['apply', ...config, '--wait']);
  expect((await outcome(['apply', ...config, '--cpu=1500m'])).stderr).not.toContain('warning');
  expect((await outcome(['apply', ...config, '--cpu=1'])).stderr).toMatch(
    /pods on 3 nodes now request more cpu .* at 150%/,
  );
  expect(await outcome(['apply', ...config, '--count=2', '--wait', '--timeout=1s'])).toMatchObject({
    exitCode: 1,
    podsLeft: 1,
    notReady: [{ kind: 'Pod', count: 1, cause: expect.stringContaining('its node is gone') }],
    stderr: expect.stringContaining('1 pod that fake-nodes did not create'),
  });
  await removeWorkloads('tight');
});

test('status points at the missing toleration', async () => {
  await output('create --name fenced --count 2 --wait');
  await kubectl('create deployment plain --image=i --replicas=5');
  await expect
    .poll(() => command('status'))
    .toMatchObject({
      stdout: expect.stringMatching(/Pods: 5 Pending\..*taint/s),
      stderr: expect.stringMatching(
        /^Using .*\nwarning: 5 Pending pods cannot go to fake nodes without the toleration.*$/,
      ),
    });
  await kubectl('delete deployment plain');
  await output('delete --name fenced');
  await expect.poll(() => phases('app=plain')).toEqual([]);
});

test('fail draws fake nodes by its seed, and --for brings them back', async () => {
  await addRealNode('real');
  await output('create --name draw --count 10 --yes');
  const { nodes } = await json('fail --percent 30 --seed 1');
  expect(nodes).toHaveLength(3);
  await output('recover');
  expect((await json('fail --count 3 --seed 1 --for 1s --detect 0s')).nodes).toEqual(nodes);
  await expect
    .poll(async () => (await membersOf('draw')).filter((node) => condition(node) === 'True'))
    .toHaveLength(10);
  expect(await outcome('fail --selector !type')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('Real nodes are never chosen'),
  });
  expect(await outcome('fail --node draw-node-000001,real')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('no fake node that matches is named "real"'),
  });
  expect((await json('fail --node draw-node-000001 --node draw-node-000002 --detect 0s')).updated).toBe(2);
  expect((await json('recover --node draw-node-000002')).nodes).toEqual(['draw-node-000002']);
  expect(names((await membersOf('draw')).filter((node) => condition(node) !== 'True'))).toEqual([
    'draw-node-000001',
  ]);
  await api('/api/v1/nodes/real', 'DELETE');
  await output('delete --name draw');
});

test('an ordinary Job with a sidecar finishes, and a StatefulSet becomes ready, on --no-taint nodes that outlast a short outage', async () => {
  await output('create --name open --count 2 --no-taint --wait');
  const pod = (app, more) => ({
    metadata: { labels: { app } },
    spec: { containers: [{ name: 'main', image: 'i' }], ...more },
  });
  const initContainers = [
    { name: 'init', image: 'i' },
    { name: 'sidecar', image: 'i', restartPolicy: 'Always' },
  ];
  await api('/apis/batch/v1/namespaces/default/jobs', 'POST', {
    metadata: { name: 'job' },
    spec: { template: pod('job', { restartPolicy: 'Never', initContainers }) },
  });
  await api('/apis/apps/v1/namespaces/default/statefulsets', 'POST', {
    metadata: { name: 'set' },
    spec: { replicas: 3, selector: { matchLabels: { app: 'set' } }, template: pod('set') },
  });
  await kubectl('wait --for=condition=Complete job/job --timeout=90s');
  await kubectl('rollout status statefulset/set');
  expect(await kubectl('get pods --no-headers -l app=set')).toMatch(/^(set-\d +1\/1 +Running .*\n?){3}$/);
  await kubectl('create deployment patient --image=i --replicas=2');
  await kubectl('rollout status deployment/patient');
  expect((await json('fail --percent 100 --for 1s --wait')).pods).toMatchObject({
    displaced: 5,
    returned: 2,
    stranded: 3,
    waiting: 0,
  });
  await kubectl('delete job/job statefulset/set deployment/patient');
  await expect.poll(() => phases('app in (job,set,patient)')).toEqual([]);
  await output('delete --name open');
});

test('the GPU example: each gang stays within one rack', async () => {
  await output(['create', ...example('gpu-racks/fleet.yaml'), '--set=runTime=1h']);
  const running = async () =>
    (await select('pods', 'gang')).filter(({ status }) => status.phase === 'Running');
  // Gangs that choose the same rack compete for its eight nodes.
  await expect.poll(async () => (await running()).length).toBeGreaterThanOrEqual(8);
  const placed = (await running()).map(({ metadata, spec }) => [
    metadata.labels.gang,
    Math.floor(spec.nodeName.slice(-6) / 8),
  ]);
  expect(new Set(placed.map(String)).size).toBe(new Map(placed).size);
  await output('delete --name racks');
});

test('the batch example: its PodLifecycle reaches the local cluster', async () => {
  await output(['create', ...example('flaky-batch.yaml'), '--wait']);
  await expect
    .poll(async () => new Set(await phases('tier=batch')))
    .toEqual(new Set(['Succeeded', 'Failed']));
  const failed = (await select('pods', 'tier=batch')).filter(({ status }) => status.phase === 'Failed');
  expect(failed[0].status.containerStatuses[0].state.terminated).toMatchObject({
    exitCode: 137,
    reason: 'OOMKilled',
  });
  await output('delete --name batch');
});

test("a loaded fleet's rules reach the local cluster from the library too", async () => {
  const rules = [{ failure: { share: '100%', reason: 'Inline' }, runTime: '0s' }];
  const files = [
    saveFleet('loaded', { nodes: [{ name: 'n' }], pods: [{ name: 'p' }] }),
    save('loaded-rules.json', { apiVersion: 'fake-nodes/v1alpha1', kind: 'PodLifecycle', spec: { rules } }),
  ];
  await createFleet(await loadFleet(files));
  await expect.poll(() => phases('fake-nodes/fleet=loaded')).toEqual(['Failed']);
  await deleteFleet('loaded');
});

test('a running cluster takes new settings for run, and keeps the old ones if they do not work', async () => {
  const settings = () => readFileSync(inCluster('run.yaml'), 'utf8');
  const noRules = save('rules.json', {
    apiVersion: 'fake-nodes/v1alpha1',
    kind: 'PodLifecycle',
    spec: { rules: [] },
  });
  save('.kwok/kwok.yaml', 'kind: KwokConfiguration\noptions: { cidr: 10.1.0.0/16 }');
  await output(['cluster', 'up', '--cidr=10.2.0.0/16', '--node-lease-duration-seconds=1000', '-f', noRules]);
  expect((await outcome('status --local')).exitCode).toBe(0);
  expect(await fakeNodes('cluster up --cidr 10.0.0.0/31')).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('too small'),
  });
  expect(settings()).toMatch(/rules: \[\].*10\.2\.0\.0/s);
  const { components } = await json('cluster status');
  const { pid } = components.find(({ name }) => name === 'kube-controller-manager');
  expect(isRunning({ pid, args: ['--node-monitor-grace-period=1000s'] })).toBe(true);
});

test('status shows placement and why pods wait, and clone finds the pools again', async () => {
  const nodes = [
    { name: 'small', count: 4, capacity: { cpu: 2 }, zones: ['a', 'b'] },
    { name: 'arm', count: 2, preset: 'm7g.2xlarge' },
    { name: 'gpu', count: 1, preset: 'g5.xlarge' },
  ];
  const pods = [
    { name: 'bound', count: 3, requests: { cpu: 2 }, placement: 'spread', nodeGroups: 'small' },
    { name: 'huge', count: 2, requests: { cpu: 99 } },
  ];
  await output(['create', '-f', saveFleet('shape', { nodes, pods })]);
  await expect
    .poll(() => json('status --name shape'))
    .toMatchObject({
      fleets: [
        {
          nodes: 7,
          empty: 4,
          full: 3,
          zoneSkew: 1,
          pods: { Running: 3, Pending: 2 },
          groups: [
            { name: 'arm' },
            { resources: { gpu: { allocatable: 1 } } },
            { resources: { cpu: { requested: 6, allocatable: 8, share: 0.75 } } },
          ],
        },
      ],
      pending: [{ count: 2, reason: expect.stringContaining('Insufficient cpu') }],
    });
  expect(await output('status')).toMatch(/small +4\/4 +1 +3 +██████░░ +75%/);

  const clone = await output('clone');
  expect(parse(clone).spec.nodes).toMatchObject(nodes.map(({ name, count }) => ({ name, count })));
  expect((await json(['render', '-f', save('clone.yaml', clone), '--count=70'])).items).toHaveLength(70);
});

test('delete --prerequisites removes only the namespaces that were made for the fleet, and that no other uses', async () => {
  await api('/api/v1/namespaces', 'POST', { metadata: { name: 'theirs' } });
  await output([
    'create',
    '-f',
    saveFleet('spaces', { pods: [{ name: 'p', count: 3, namespace: ['ours', 'theirs', 'shared'] }] }),
  ]);
  await output('create --name guest --pods 1 -n shared');
  expect(await outcome('delete --name spaces --prerequisites --shard 0/2')).toMatchObject({ exitCode: 2 });
  expect(await outcome('delete --name spaces --prerequisites')).toMatchObject({
    exitCode: 0,
    stderr: expect.stringContaining('kept the Namespace "shared"'),
  });
  const left = names((await api('/api/v1/namespaces')).items);
  expect(['ours', 'theirs', 'shared'].filter((name) => left.includes(name))).toEqual(['theirs', 'shared']);
});
