// A local cluster with all that `--with` adds.
import { get } from 'node:https';
import { execa } from 'execa';
import { beforeAll, describe, expect, test } from 'vitest';
import { readState } from '../../src/cluster/state.js';
import { addRealNode, api, condition, membersOf, names, pki, select } from '../support/api.js';
import { command, json, kubectl, output } from '../support/cli.js';
import { kill, useCluster } from '../support/cluster.js';
import { fleetDocument, inProject, save, saveAll, saveFleet } from '../support/files.js';
import { claim, podSpec } from '../support/workloads.js';

useCluster(['controllers', 'scheduler', 'run'], {
  'kube-controller-manager': { 'horizontal-pod-autoscaler-sync-period': '1s' },
});

const IN = '/api/v1/namespaces/default';
const METRICS = '/apis/apiregistration.k8s.io/v1/apiservices/v1beta1.metrics.k8s.io';
const helm = async (...args) => (await execa('helm', args)).stdout;
const pod = (name) => api(`${IN}/pods/${name}`, 'GET', undefined, [404]);
const addPod = (name, spec, metadata = {}) =>
  api(`${IN}/pods`, 'POST', { metadata: { name, labels: { test: name }, ...metadata }, spec });
const phaseOf = async (name) => (await pod(name)).status.phase;
const failureOf = async (args) => (await execa('kubectl', args.split(' '), { reject: false })).stderr;

const RULES = [
  { selector: 'test=chatty', logs: 'one\ntwo\nthree\n', usage: { cpu: '50%', memory: '300Mi' } },
  { selector: 'test=crashing', runTime: '300ms', failure: { share: '100%' } },
  { selector: 'test=slow', startDelay: 'forever' },
];

beforeAll(async () => {
  const group = {
    name: 'node',
    count: 3,
    zones: ['a', 'b', 'c'],
    fakeTaint: false,
    internalIP: '192.0.2.0/24',
  };
  const lifecycle = { apiVersion: 'fake-nodes/v1alpha1', kind: 'PodLifecycle', spec: { rules: RULES } };
  await output([
    'create',
    '--wait',
    '-f',
    saveAll('base.yaml', fleetDocument('base', { nodes: [group] }), lifecycle),
  ]);
});

test('without them, what waits is named with its flag, and no address of a node is dialled', async () => {
  const manifests = [
    save('chart.yaml', await helm('template', 'bare', inProject('examples/chart'), '--skip-tests')),
  ];
  const { exitCode, stderr } = await command([
    'create',
    '--wait',
    '--timeout',
    '2s',
    '-f',
    saveFleet('bare', { manifests }),
  ]);
  expect([exitCode, stderr.match(/(?<=--with )[\w-]+/g)]).toEqual([
    1,
    ['storage', 'metrics', 'load-balancer'],
  ]);
  await api('/apis/storage.k8s.io/v1/storageclasses', 'POST', {
    metadata: { name: 'manual' },
    provisioner: 'kubernetes.io/no-provisioner',
  });
  await api(
    '/api/v1/namespaces/kube-public/persistentvolumeclaims',
    'POST',
    claim('manual', { storageClassName: 'manual' }),
  );
  expect((await json('status')).wants[0]).toEqual({
    with: 'storage',
    kind: 'PersistentVolumeClaim',
    count: 1,
    first: 'default/data-bare-db-0',
  });
  await addPod('mute', podSpec('0', { nodeName: 'base-node-000000' }));
  expect(await failureOf('logs mute')).toContain('no preferred addresses found');
  await output('delete --name bare');
  await expect.poll(async () => (await api(`${IN}/persistentvolumeclaims`)).items).toEqual([]);

  await output('cluster up --with events');
  await output('create --local --with logs,metrics --with storage,load-balancer --name none --pods 0');
  expect((await json('cluster status')).with).toHaveLength(5);
  expect(await json('status')).not.toHaveProperty('wants');
});

test('a chart installs, passes its test, scales by its load, keeps to its zones, and leaves nothing', async () => {
  await helm('install', 'shop', inProject('examples/chart'), '--wait', '--set-string', 'load=3');
  expect(await helm('test', 'shop')).toMatch(/Phase: +Succeeded/);
  expect((await api(`${IN}/services/shop-web`)).status.loadBalancer.ingress).toMatchObject([
    { ip: expect.stringMatching(/^247\./) },
  ]);
  await api(`${IN}/services/shop-web`, 'PATCH', { spec: { loadBalancerIP: '198.51.100.7' } });
  await expect.poll(() => kubectl('get service shop-web')).toContain('198.51.100.7');
  // Three cores at 80% of half a core each are 7.5 pods, and eight pods are then at 75%.
  await expect
    .poll(
      async () =>
        (await api('/apis/autoscaling/v2/namespaces/default/horizontalpodautoscalers/shop-web')).status,
    )
    .toMatchObject({
      currentReplicas: 8,
      desiredReplicas: 8,
      currentMetrics: [{ resource: { current: { averageUtilization: 75 } } }],
    });

  const { nodeName } = (await pod('shop-db-2')).spec;
  const zone = (await api(`/api/v1/nodes/${nodeName}`)).metadata.labels['topology.kubernetes.io/zone'];
  await output(`fail --zone ${zone} --detect 2s`);
  expect(await failureOf('logs shop-db-2')).toContain(`the node ${nodeName} is down`);
  expect(await kubectl('top nodes --no-headers')).toMatch(new RegExp(`${nodeName} +<unknown>`));
  await expect.poll(async () => (await api(`/api/v1/nodes/${nodeName}`)).spec.taints).toBeDefined();
  await api(`${IN}/pods/shop-db-2`, 'DELETE', { gracePeriodSeconds: 0 });
  await expect
    .poll(async () => (await pod('shop-db-2')).status)
    .toMatchObject({
      phase: 'Pending',
      conditions: [
        { message: expect.stringContaining("2 node(s) didn't match PersistentVolume's node affinity") },
      ],
    });
  await output('recover');
  await expect
    .poll(() => pod('shop-db-2'))
    .toMatchObject({ spec: { nodeName }, status: { phase: 'Running' } });

  await helm('uninstall', 'shop', '--wait');
  await expect.poll(() => kubectl('get all,pvc,pv,secrets -o name')).toBe('pod/mute\nservice/kubernetes');
});

describe('kubectl', () => {
  test('top and logs show what a rule or an annotation says', async () => {
    await addPod('chatty', podSpec('3'));
    const annotations = { 'kwok.x-k8s.io/usage-cpu': '250m' };
    await addPod('pair', { containers: ['a', 'b'].map((name) => ({ name, image: 'i' })) }, { annotations });
    for (const name of ['chatty', 'pair']) await expect.poll(() => phaseOf(name)).toBe('Running');
    expect(await kubectl('top pod chatty --no-headers')).toMatch(/^chatty +1500m +300Mi/);
    expect(await kubectl('top pods -l test=pair --no-headers')).toMatch(/^pair +500m +2Mi *$/);
    const { items } = await api('/apis/metrics.k8s.io/v1beta1/nodes');
    expect(Math.floor(items.reduce((sum, { usage }) => sum + parseInt(usage.cpu), 0) / 10)).toBe(200);
    expect(await kubectl('logs chatty --tail 2')).toBe('two\nthree');
    expect(await kubectl('logs chatty --limit-bytes 5')).toBe('one\nt');
    expect(await kubectl('logs chatty --timestamps --tail 1')).toMatch(/^\d{4}-\S+Z three$/);
    expect(await kubectl('logs chatty --since-time 2999-01-01T00:00:00Z')).toBe('');
    expect(await failureOf('exec chatty -- ls')).toContain('no container runs on a fake node');
  });

  test('logs -f lasts as long as the container, and describe tells its story', async () => {
    await addPod('brief', { containers: [{ name: 'app', image: 'brief:1' }] });
    await expect.poll(() => phaseOf('brief')).toBe('Running');
    const following = execa('kubectl', ['logs', '-f', 'brief']);
    await new Promise((resolve) => following.stdout.once('data', resolve));
    await kubectl('set image pod/brief app=brief:2');
    expect((await following).stdout).toMatch(
      /^Container app started.*\nContainer app exited with code 0 \(Completed\)\.$/,
    );
    await expect
      .poll(async () => (await kubectl('describe pod brief')).match(/(?<=Normal +)\w+/g).sort())
      .toEqual(['Created', 'Killing', 'Pulled', 'Pulled', 'Pulling', 'Pulling', 'Scheduled', 'Started']);
    await expect
      .poll(() => kubectl('describe pod brief'))
      .toMatch(/Started .*\(x2 over .*kubelet +Started container app/);
  });

  test('shows a crash, and a pod that has not started, as on a real cluster', async () => {
    for (const name of ['crashing', 'slow']) await addPod(name, podSpec('0'));
    await expect.poll(() => kubectl('describe pod crashing')).toMatch(/CrashLoopBackOff.*Warning +BackOff/s);
    expect(await kubectl('logs crashing --previous')).toContain('exited with code 1 (Error)');
    expect(await failureOf('logs slow')).toContain('is waiting to start: ContainerCreating');
    expect(await failureOf('top pod slow')).toContain('not found');
  });

  test('sees claims of any class bound, grown and deleted', async () => {
    const cloud = { metadata: { name: 'gp3' }, provisioner: 'ebs.csi.aws.com', allowVolumeExpansion: true };
    await api('/apis/storage.k8s.io/v1/storageclasses', 'POST', cloud);
    const claimed = (name) => api(`${IN}/persistentvolumeclaims/${name}`);
    for (const name of ['gp3', 'unheard-of'])
      await api(`${IN}/persistentvolumeclaims`, 'POST', claim(name, { storageClassName: name }));
    for (const name of ['gp3', 'unheard-of'])
      await expect.poll(async () => (await claimed(name)).status.phase).toBe('Bound');
    await api(`${IN}/persistentvolumeclaims/gp3`, 'PATCH', {
      spec: { resources: { requests: { storage: '2Gi' } } },
    });
    await expect.poll(async () => (await claimed('gp3')).status.capacity).toEqual({ storage: '2Gi' });
    await api(
      `${IN}/persistentvolumeclaims`,
      'POST',
      claim('shared', { storageClassName: 'gp3', accessModes: ['ReadWriteMany'] }),
    );
    await expect.poll(async () => (await claimed('shared')).status.phase).toBe('Bound');
    const isZonal = async (name) =>
      'nodeAffinity' in
      (await api(`/api/v1/persistentvolumes/${(await claimed(name)).spec.volumeName}`)).spec;
    expect([await isZonal('gp3'), await isZonal('shared')]).toEqual([true, false]);
    await kubectl('delete pvc gp3 shared');
    await expect.poll(async () => (await api('/api/v1/persistentvolumes')).items).toHaveLength(1);
  });
});

test('nine pods that each claim a GPU leave one Pending on a node of eight', async () => {
  const dra = '/apis/resource.k8s.io/v1';
  const gpus = (count) => {
    const devices = [
      {
        driver: 'gpu.nvidia.com',
        count,
        attributes: { driverVersion: '550.54.15' },
        capacity: { memory: '80Gi' },
      },
    ];
    return saveFleet('gpu', { nodes: [{ name: 'node', fakeTaint: false, devices }] });
  };
  const slices = () => membersOf('gpu', 'resource.k8s.io/v1/resourceslices');
  await output(['create', '--wait', '-f', gpus(8)]);
  expect((await slices()).map(({ spec }) => spec.devices.length)).toEqual([8]);

  const expression =
    "device.capacity['gpu.nvidia.com'].memory.isGreaterThan(quantity('40Gi')) && device.attributes['gpu.nvidia.com'].driverVersion.major() == 550";
  const requests = [
    { name: 'gpu', exactly: { deviceClassName: 'gpu.nvidia.com', selectors: [{ cel: { expression } }] } },
  ];
  await api(`${dra}/namespaces/default/resourceclaimtemplates`, 'POST', {
    metadata: { name: 'gpu' },
    spec: { spec: { devices: { requests } } },
  });
  const spec = podSpec('0', { resourceClaims: [{ name: 'gpu', resourceClaimTemplateName: 'gpu' }] });
  for (let n = 0; n < 9; n++) await addPod(`trainer-${n}`, spec, { labels: { test: 'trainer' } });
  const fates = async () =>
    (await select('pods', 'test=trainer'))
      .map(({ status }) =>
        /cannot allocate all claims/.test(status.conditions?.[0].message) ? 'no GPU' : status.phase,
      )
      .sort();
  await expect.poll(fates).toEqual([...Array(8).fill('Running'), 'no GPU']);

  await output(['apply', '--wait', '-f', gpus(130)]);
  expect((await slices()).map(({ spec }) => [spec.devices.length, spec.pool.generation])).toEqual([
    [128, 2],
    [2, 2],
  ]);
  await expect.poll(fates).toEqual(Array(9).fill('Running'));
  expect((await command('delete --name gpu --prerequisites')).stderr).toContain(
    'kept the DeviceClass "gpu.nvidia.com"',
  );
  await api(`${dra}/namespaces/default/resourceclaimtemplates/gpu`, 'DELETE');
  await api('/api/v1/namespaces/default/pods?labelSelector=test%3Dtrainer', 'DELETE', {
    gracePeriodSeconds: 0,
  });
  await output('delete --name gpu --prerequisites');
  expect([await slices(), (await api(`${dra}/deviceclasses`)).items]).toEqual([[], []]);
});

test('the endpoint answers the API server alone, and only for fake nodes', async () => {
  const ask = (name) =>
    new Promise((resolve) => {
      const identity = name && { cert: pki(`${name}.crt`), key: pki(`${name}.key`) };
      const url = `https://127.0.0.1:${readState('default').ports.kubelet}/containerLogs/default/chatty/main`;
      get(url, { ca: pki('ca.crt'), agent: false, ...identity }, (reply) =>
        resolve(reply.resume().statusCode),
      ).on('error', () => resolve('refused'));
    });
  expect([await ask('server'), await ask('admin'), await ask()]).toEqual([200, 403, 'refused']);
  await addRealNode('real', { conditions: [{ type: 'Ready', status: 'True' }] });
  expect(names((await api('/apis/metrics.k8s.io/v1beta1/nodes')).items)).not.toContain('real');
  expect((await api('/api/v1/nodes/real')).status.addresses).toBeUndefined();
});

test("the metrics API goes when run is killed, comes back with it, and never takes another's place", async () => {
  const registered = () => api(METRICS, 'GET', undefined, [404]);
  await kill('run');
  await expect.poll(async () => (await registered()).code).toBe(404);
  await output('cluster up');
  expect(condition(await registered(), 'Available')).toBe('True');

  const theirs = await api(METRICS, 'PATCH', { metadata: { labels: null } });
  await kill('run');
  await output('cluster up');
  expect((await registered()).metadata.uid).toBe(theirs.metadata.uid);
  await expect.poll(() => output('cluster logs run')).toContain('belongs to another server');
  await api(METRICS, 'DELETE');
});

test('--with none takes back what was set up for the API server', async () => {
  await output('cluster up --with none');
  await expect.poll(() => failureOf('logs chatty')).toContain('no preferred addresses found');
  expect((await api('/api/v1/namespaces/kube-system/services')).items).toEqual([]);
});
