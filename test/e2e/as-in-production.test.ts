// With no flags, nodes, pods and saved manifests behave as they do in a real cluster.
import { expect, onTestFinished, test } from 'vitest';
import { api, condition, membersOf } from '../support/api.js';
import { json, kubectl, outcome, output } from '../support/cli.js';
import { useCluster } from '../support/cluster.js';
import { fleetDocument, save, saveAll, saveFleet, scenarioDocument } from '../support/files.js';
import { claim, deployment, mounting, podSpec } from '../support/workloads.js';

useCluster(['controllers', 'scheduler', 'run']);

const NODE = { name: 'n' };
const node = (name) => api(`/api/v1/nodes/${name}`);

function create(name, spec, ...flags) {
  onTestFinished(() => output(`delete --name ${name}`));
  return outcome(['create', '-f', saveFleet(name, { nodes: [NODE], ...spec }), '--wait', ...flags]);
}
const withManifests = (name, objects, ...flags) =>
  create(name, { manifests: saveAll(`${name}.yaml`, ...objects) }, ...flags);

test('a node has a disk, the version of its server and a dated condition, and GPU pods tolerate GPU nodes', async () => {
  const taints = [{ key: 'nvidia.com/gpu', effect: 'NoSchedule' }];
  const pods = [
    { name: 'disk', requests: { 'ephemeral-storage': '50Mi' }, nodeGroups: 'preset' },
    { name: 'plain', requests: { 'ephemeral-storage': '50Mi' }, nodeGroups: 'n' },
    { name: 'gpu-user', requests: { 'nvidia.com/gpu': 1 } },
  ];
  const nodes = [
    NODE,
    { name: 'preset', preset: 'm6i.xlarge' },
    { name: 'gpu', preset: 'g5.xlarge', taints },
  ];
  expect(await create('whole', { nodes, pods })).toMatchObject({ exitCode: 0 });

  const { status, metadata } = await node('whole-n-000000');
  expect(status.nodeInfo.kubeletVersion).toBe(
    `${(await api('/version')).gitVersion.replace(/[-+].*/, '')}+fake`,
  );
  expect(Date.parse(status.conditions[0].lastTransitionTime)).toBeGreaterThan(0);
  expect(metadata.labels).not.toHaveProperty(['node.kubernetes.io/exclude-disruption']);
});

test('a bare node is completed by its labels, and a resource that is added to its capacity becomes allocatable', async () => {
  onTestFinished(() => api('/api/v1/nodes/bare', 'DELETE'));
  const metadata = {
    name: 'bare',
    labels: { 'kubernetes.io/arch': 'arm64' },
    annotations: { 'kwok.x-k8s.io/node': 'fake' },
  };
  await api('/api/v1/nodes', 'POST', { metadata });
  await expect.poll(async () => condition(await node('bare'))).toBe('True');
  const { status } = await node('bare');
  expect([status.nodeInfo.architecture, status.phase]).toEqual(['arm64', undefined]);

  for (const amount of ['4', '6', null]) {
    await api('/api/v1/nodes/bare/status', 'PATCH', {
      status: { capacity: { 'example.com/dongle': amount } },
    });
    await expect
      .poll(async () => (await node('bare')).status.allocatable['example.com/dongle'] ?? null)
      .toBe(amount);
  }
});

test('a kubelet rejects a bound pod for hugepages that it lacks, and for a selector that it does not meet', async () => {
  const template = save('picky.yaml', {
    apiVersion: 'v1',
    kind: 'Pod',
    spec: podSpec('1', { nodeSelector: { disk: 'ssd' } }),
  });
  const pods = [
    { name: 'huge', placement: 'spread', requests: { cpu: 1, 'hugepages-2Mi': '2Mi' } },
    { name: 'picky', placement: 'spread', template },
  ];
  const { exitCode, notReady } = await create('rejects', { pods });
  expect([exitCode, ...notReady.map(({ cause }) => cause).sort()]).toEqual([
    1,
    'its node does not suit it (NodeAffinity)',
    'its node has no room for it (OutOfhugepages-2Mi)',
  ]);
});

test("a pod is ready no sooner than its probe's initial delay", async () => {
  const spec = podSpec();
  spec.containers[0].readinessProbe = { tcpSocket: { port: 80 }, initialDelaySeconds: 3, periodSeconds: 1 };
  expect(
    (await withManifests('probed', [deployment('probed', 1, spec)])).readySeconds,
  ).toBeGreaterThanOrEqual(3);
});

test("a wait that fails gives the reason of a workload's controller", async () => {
  const spec = podSpec('1', { serviceAccountName: 'absent' });
  const workloads = [deployment('web', 1, spec), { ...deployment('db', 1, spec), kind: 'StatefulSet' }];
  const { exitCode, notReady } = await withManifests('refused', workloads, '--timeout=4s');
  expect([exitCode, ...notReady.map(({ cause }) => cause)]).toEqual([
    1,
    ...workloads.map(() => expect.stringContaining('serviceaccount "absent" not found')),
  ]);

  const steps = [{ apply: save('late.json', deployment('late', 1, spec)) }, { wait: 'ready', timeout: '3s' }];
  const scenario = saveAll('late.yaml', fleetDocument('late', { nodes: [NODE] }), scenarioDocument(steps));
  expect((await outcome(['play', '-f', scenario])).stopped).toContain('serviceaccount "absent" not found');
});

test('a typed list and a built-in PriorityClass are taken, and delete leaves the class', async () => {
  const { apiVersion, kind, ...item } = deployment('listed', 1);
  const critical = {
    apiVersion: 'scheduling.k8s.io/v1',
    kind: 'PriorityClass',
    metadata: { name: 'system-node-critical' },
    value: 2000001000,
  };
  expect(
    await withManifests('typed', [{ apiVersion, kind: `${kind}List`, items: [item] }, critical]),
  ).toMatchObject({ exitCode: 0, created: 2 });
  expect(await membersOf('typed', 'apps/v1/deployments')).toHaveLength(1);
  await output('delete --name typed');
  await api('/apis/scheduling.k8s.io/v1/priorityclasses/system-node-critical');
});

test('what "kubectl get all" saved makes the same workloads again, beside the first', async () => {
  const job = {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: { name: 'report' },
    spec: { template: { spec: podSpec('1', { restartPolicy: 'Never' }) } },
  };
  const service = {
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { name: 'web' },
    spec: { type: 'NodePort', ports: [{ port: 80 }], selector: { app: 'web' } },
  };
  const objects = [deployment('web', 2), job, service].map((object) => ({
    ...object,
    metadata: { ...object.metadata, namespace: 'first' },
  }));
  expect(await withManifests('first', objects)).toMatchObject({ exitCode: 0 });

  const saved = await kubectl('get all,configmaps -n first -o yaml');
  const manifests = save('saved.yaml', saved.replaceAll('namespace: first', 'namespace: second'));
  const { exitCode, stderr, created } = await create('second', { manifests });
  expect([exitCode, created], stderr).toEqual([0, 4]);
});

test('a kind of an old API version is told the version that has it', async () => {
  const cronJob = { apiVersion: 'batch/v1beta1', kind: 'CronJob', metadata: { name: 'old' } };
  expect((await withManifests('dated', [cronJob])).stderr).toContain('It serves that kind as batch/v1');
});

test('apply mends what others changed in its fields, and keeps what they added', async () => {
  const secret = {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'key' },
    stringData: { key: 'value' },
  };
  const file = saveFleet('drift', {
    nodes: [{ ...NODE, count: 2 }],
    manifests: saveAll('drift.yaml', deployment('drift', 1, podSpec('0.5')), secret),
  });
  onTestFinished(() => output('delete --name drift'));
  const apply = (...flags) => json(['apply', '-f', file, ...flags]);
  await apply('--wait');
  expect(await apply('--dry-run')).toMatchObject({ unchanged: 4, updated: 0 });

  const theirs = { key: 'theirs', effect: 'PreferNoSchedule' };
  await api('/api/v1/nodes/drift-n-000000', 'PATCH', { spec: { taints: [theirs] } });
  await api('/api/v1/nodes/drift-n-000001/status', 'PATCH', { status: { allocatable: { cpu: '1' } } });
  await kubectl('scale deployment drift --replicas 3');
  await api('/api/v1/namespaces/default/secrets/key', 'PATCH', { data: { key: btoa('other') } });
  expect(await apply('--wait')).toMatchObject({ updated: 4 });

  expect((await node('drift-n-000000')).spec.taints.map(({ key }) => key)).toEqual([
    'theirs',
    'kwok.x-k8s.io/node',
  ]);
  expect((await node('drift-n-000001')).status.allocatable.cpu).toBe('32');
  expect((await api('/apis/apps/v1/namespaces/default/deployments/drift')).spec.replicas).toBe(1);
  expect(atob((await api('/api/v1/namespaces/default/secrets/key')).data.key)).toBe('value');
  expect(await apply()).toMatchObject({ unchanged: 4, updated: 0 });
});

test('a failed node looks well until it is detected, and one that is not ready keeps its lease', async () => {
  await create('modes', {
    nodes: [{ ...NODE, count: 3, kubeletConfiguration: { nodeLeaseDurationSeconds: 2 } }],
  });
  const renewed = async (name) =>
    (
      await api(
        `/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/${name}`,
        'GET',
        undefined,
        [404],
      )
    ).spec?.renewTime ?? '';
  expect(await output('fail --node modes-n-000000')).toContain('needs about 50 s to notice');
  await output('fail --node modes-n-000001 --mode not-ready');
  await output('fail --node modes-n-000002 --detect 2s');

  await expect.poll(async () => condition(await node('modes-n-000002'))).toBe('Unknown');
  expect((await membersOf('modes')).map((each) => condition(each))).toEqual(['True', 'False', 'Unknown']);
  expect((await json('status --name modes')).fleets).toMatchObject([{ ready: 0, failed: 3 }]);
  const [silent, alive] = [await renewed('modes-n-000000'), await renewed('modes-n-000001')];
  await expect.poll(() => renewed('modes-n-000001')).not.toBe(alive);
  expect(await renewed('modes-n-000000')).toBe(silent);
});

test('nodes that share a podCIDR give no address twice, and a recording owns up to the pods that got none', async () => {
  const template = save(
    'shared.hbs',
    'apiVersion: v1\nkind: Node\nspec:\n  podCIDR: {{subnet "10.9.0.0/16" 28 0}}',
  );
  const fleet = saveFleet('crowded', {
    nodes: [{ name: 'n', count: 2, template }],
    pods: [{ name: 'p', count: 20, placement: 'spread' }],
  });
  onTestFinished(() => output('delete --name crowded'));
  await output(['create', '-f', fleet, '--direct']);
  const addresses = async () =>
    (await membersOf('crowded', 'pods')).flatMap(({ status }) => status.podIP ?? []);
  await expect.poll(async () => (await addresses()).length).toBe(14);
  expect(new Set(await addresses()).size).toBe(14);
  expect(await output('record -n default --for 1s')).toContain('6 pods had a node, but had not started');
});

test('a node takes no more volumes than it can attach', async () => {
  const objects = ['a', 'b', 'c'].flatMap((name) => [claim(name), deployment(name, 1, mounting(name))]);
  const nodes = [{ ...NODE, capacity: { 'attachable-volumes-csi': 2 } }];
  const { notReady } = await create(
    'disks',
    { nodes, manifests: saveAll('disks.yaml', ...objects) },
    '--with=storage',
    '--timeout=8s',
  );
  expect(notReady.filter(({ kind }) => kind === 'Pod')).toMatchObject([
    { count: 1, cause: expect.stringContaining('exceed max volume count') },
  ]);
});
