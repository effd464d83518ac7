import { expect, onTestFinished, test } from 'vitest';
import { applyFleet, createFleet, defineFleet, deleteFleet } from '../../src/index.js';
import {
  addRealNode,
  adminUser,
  api,
  condition,
  kubeconfigOf,
  membersOf,
  names,
  requestCount,
  select,
  server,
} from '../support/api.js';
import { command, fakeNodes, json, kubectl, outcome, output } from '../support/cli.js';
import { restartApiServer, useCluster } from '../support/cluster.js';
import { save, saveFleet } from '../support/files.js';

useCluster(['controllers', 'scheduler', 'run'], {
  'kube-controller-manager': { 'node-monitor-period': '1s' },
});

const podsOf = (fleet) => membersOf(fleet, 'pods');
const podTemplate = (name, spec) =>
  save(`${name}.yaml`, {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: 'x' },
    spec: { containers: [{ name: 'main', image: 'pause' }], ...spec },
  });
const spread = (name, count, more = {}) => ({ name, count, placement: 'spread', ...more });
const small = (name, more = {}, rest = {}) =>
  saveFleet(name, { nodes: [{ name: 'node', count: 2 }], pods: [spread('pod', 4, more)], ...rest });
const stored = (resource) =>
  requestCount(`resource="${resource}"`, 'dry_run=""', /verb="(POST|PUT|PATCH|DELETE)"/);

async function add(path, object) {
  await api(path, 'POST', object);
  onTestFinished(() => api(`${path}/${object.metadata.name}`, 'DELETE', undefined, [404]));
}

/** Without what is new or drawn by lot each time, which takes in a pod's address. */
function comparable(objects) {
  const text = JSON.stringify(objects, (key, value) => {
    if (key === 'managedFields' || key === 'resourceVersion') return undefined;
    return /Time(stamp)?$|At$/.test(key) && value ? 'a time' : value;
  });
  return JSON.parse(
    text
      .replace(/[\da-f]{8}-[-\da-f]{27}/g, 'a uid')
      .replace(/containerd:\/\/\w{64}/g, 'a container')
      .replace(/kube-api-access-\w{5}/g, 'a volume')
      .replace(/"(10\.128\.\d+)\.[1-9]\d*"/g, '"$1.host"')
      .replace(/"248\.[\d.]+"/g, '"248.host"'),
  );
}

test('objects that are loaded directly equal those made through the API, and cost it no write', async () => {
  await add('/apis/scheduling.k8s.io/v1/priorityclasses', { metadata: { name: 'high' }, value: 7 });
  await api('/api/v1/namespaces', 'POST', { metadata: { name: 'limited' } });
  await add('/api/v1/namespaces/limited/limitranges', {
    metadata: { name: 'defaults' },
    spec: { limits: [{ type: 'Container', default: { memory: '1Gi' } }] },
  });
  const term = { topologyKey: 'zone', labelSelector: {}, matchLabelKeys: ['rack'] };
  const labels = { rack: 'r{{div index 2}}' };
  const config = saveFleet('twin', {
    nodes: [
      { name: 'plain', count: 3, capacity: { cpu: '4000m', memory: '1024Mi' } },
      {
        name: 'rich',
        count: 5,
        labels,
        zones: ['a', 'b'],
        podCIDR: '10.128.0.0/16',
        internalIP: '10.0.0.0/24',
      },
    ],
    pods: [
      spread('simple', 12, { labels, annotations: { note: 'é {{index}}' } }),
      spread('limited', 6, {
        namespace: ['limited', 'default'],
        requests: { cpu: '0.1' },
        priorityClassName: 'high',
      }),
      spread('apart', 5, {
        labels,
        template: podTemplate('rich', {
          initContainers: [{ name: 'init', image: 'pause' }],
          readinessGates: [{ conditionType: 'example.com/gate' }],
          affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } },
        }),
      }),
      spread('host', 5, { template: podTemplate('host', { hostNetwork: true }) }),
    ],
  });
  const everything = async () => comparable([...(await membersOf('twin')), ...(await podsOf('twin'))]);
  expect(await json(['create', '-f', config, '--wait'])).toMatchObject({ created: 36, direct: 0 });
  const expected = await everything();
  await output('delete --name twin');

  const writes = async () => [await stored('nodes'), await stored('pods')];
  const before = await writes();
  expect(await json(['create', '-f', config, '--direct'])).toMatchObject({ created: 36, direct: 36 });
  expect((await api('/api/v1/pods?resourceVersion=0')).items).toHaveLength(28);
  expect(await everything()).toEqual(expected);
  expect(await json(['apply', '-f', config, '--wait'])).toMatchObject({ unchanged: 36 });

  const pods = await podsOf('twin');
  const distinct = (values) => new Set(values).size;
  expect(distinct(pods.map(({ metadata }) => metadata.uid))).toBe(28);
  expect(distinct(pods.map(({ metadata }) => metadata.resourceVersion))).toBe(28);
  expect(distinct(pods.filter(({ spec }) => !spec.hostNetwork).map(({ status }) => status.podIP))).toBe(23);

  expect(await json('delete --name twin --direct')).toMatchObject({ deleted: 36, direct: 36 });
  expect(await writes()).toEqual(before);
  expect(await everything()).toEqual([]);
  await expect.poll(() => membersOf('twin', 'coordination.k8s.io/v1/leases')).toEqual([]);
});

test('the scheduler, a drain, a disruption budget and eviction treat them as any others', async () => {
  const impatient = {
    key: 'node.kubernetes.io/unreachable',
    operator: 'Exists',
    effect: 'NoExecute',
    tolerationSeconds: 0,
  };
  const load = (...pods) =>
    json([
      'create',
      '--direct',
      '-f',
      saveFleet('lived', { nodes: [{ name: 'node', count: 3, capacity: { cpu: 2 } }], pods }),
    ]);
  expect(await load(spread('bound', 3, { requests: { cpu: 1 }, tolerations: [impatient] }))).toMatchObject({
    direct: 6,
  });
  expect(await load({ name: 'free', count: 4, requests: { cpu: 1 } })).toMatchObject({ direct: 4 });
  const states = async () =>
    (await select('pods', 'fake-nodes/group=free'))
      .map((pod) => `${pod.status.phase} ${condition(pod, 'PodScheduled')}`)
      .sort();
  await expect.poll(states).toEqual(['Pending False', ...Array(3).fill('Running True')]);

  const budgets = '/apis/policy/v1/namespaces/default/poddisruptionbudgets';
  const selector = { matchLabels: { 'fake-nodes/group': 'bound' } };
  await add(budgets, { metadata: { name: 'two' }, spec: { minAvailable: 2, selector } });
  await expect.poll(async () => (await api(`${budgets}/two`)).status.disruptionsAllowed).toBe(1);
  await kubectl('drain lived-node-000000 --force');
  await expect(kubectl('drain lived-node-000001 --force --timeout=1s')).rejects.toThrow('disruption budget');

  await output('fail --name lived --node lived-node-000002 --detect 0s --taint-at-once');
  await expect
    .poll(
      async () =>
        (await api('/api/v1/namespaces/default/pods/lived-bound-000002')).metadata.deletionTimestamp,
    )
    .toBeDefined();
  expect(await json('delete --name lived --direct')).toMatchObject({ failed: 0 });
});

test('what the server would refuse is not stored, and neither is a name that someone else holds', async () => {
  await addRealNode('taken-node-000001');
  const stranger = await api('/api/v1/nodes/taken-node-000001');
  const cost = { 'controller.kubernetes.io/pod-deletion-cost': '{{pick "1,2,3,nonsense" index}}' };
  const result = await outcome(['create', '--direct', '--yes', '-f', small('taken', { annotations: cost })]);
  expect(result).toMatchObject({ exitCode: 1, created: 4, direct: 4, failed: 2 });
  expect(result.failures.map(({ cause }) => cause).join()).toMatch(/name is taken.*must be a 32bit integer/);
  expect(names(await podsOf('taken'))).toEqual(['taken-pod-000000', 'taken-pod-000001', 'taken-pod-000002']);

  // The pod on that node is left to its kubelet, which would have to confirm its end.
  expect((await podsOf('taken')).map(({ status }) => status.phase)).toEqual([
    'Running',
    'Pending',
    'Running',
  ]);
  expect(await outcome('delete --name taken --direct --timeout 1ms')).toMatchObject({
    deleted: 3,
    direct: 3,
    failed: 1,
  });
  expect((await api('/api/v1/nodes/taken-node-000001')).metadata.uid).toBe(stranger.metadata.uid);
  await api('/api/v1/namespaces/default/pods/taken-pod-000001', 'DELETE', { gracePeriodSeconds: 0 });
  await api('/api/v1/nodes/taken-node-000001', 'DELETE');
});

test('a late name that is taken, which no dry run meets, is not overwritten', async () => {
  await addRealNode('late-node-000099');
  const result = await outcome('create --direct --name late --count 100 --yes');
  expect(result).toMatchObject({ direct: 99, failures: [{ first: 'late-node-000099' }] });
  expect((await api('/api/v1/nodes/late-node-000099')).metadata.labels).toBeUndefined();
  await output('delete --name late --direct');
  await api('/api/v1/nodes/late-node-000099', 'DELETE');
});

test('other kinds, quotas, webhooks, policies and finalizers go through the API, with the reason', async () => {
  const template = save('map.yaml', 'apiVersion: v1\nkind: ConfigMap\nmetadata: { name: "{{name}}" }\n');
  await api('/api/v1/namespaces', 'POST', { metadata: { name: 'counted' } });
  await add('/api/v1/namespaces/counted/resourcequotas', {
    metadata: { name: 'pods' },
    spec: { hard: { pods: 1 } },
  });
  await expect
    .poll(async () => (await api('/api/v1/namespaces/counted/resourcequotas/pods')).status.used)
    .toBeDefined();
  const objects = [{ name: 'map', count: 2, template }];
  const mixed = await outcome([
    'create',
    '--direct',
    '-f',
    small('mixed', { namespace: ['counted', 'default'] }, { objects }),
  ]);
  expect(mixed).toMatchObject({
    created: 7,
    direct: 4,
    failures: [{ cause: expect.stringContaining('quota') }],
  });
  expect(mixed.stderr.match(/configmaps go through the API|ResourceQuota go through the API/g)).toHaveLength(
    2,
  );

  await api('/api/v1/nodes/mixed-node-000000', 'PATCH', { metadata: { finalizers: ['example.com/hold'] } });
  expect(await outcome('delete --name mixed --direct --timeout 1ms')).toMatchObject({
    ...{ deleted: 6, direct: 4, failed: 1 },
    stderr: expect.stringContaining('nodes with finalizers go through the API'),
  });
  await api('/api/v1/nodes/mixed-node-000000', 'PATCH', { metadata: { finalizers: null } });

  const admission = '/apis/admissionregistration.k8s.io/v1';
  const rules = (resource, operation) => [
    { apiGroups: [''], apiVersions: ['*'], resources: [resource], operations: [operation] },
  ];
  const hook = {
    name: 'a.example.com',
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
    failurePolicy: 'Ignore',
  };
  await add(`${admission}/mutatingwebhookconfigurations`, {
    metadata: { name: 'hook' },
    // Its selector matches nothing, so it is never called.
    webhooks: [
      {
        ...hook,
        rules: rules('pods', 'CREATE'),
        clientConfig: { url: server() },
        objectSelector: { matchLabels: { no: 'pod' } },
      },
    ],
  });
  await add(`${admission}/validatingadmissionpolicies`, {
    metadata: { name: 'policy' },
    spec: {
      matchConstraints: { resourceRules: rules('nodes', 'DELETE') },
      validations: [{ expression: 'true' }],
    },
  });
  expect(await outcome(['create', '--direct', '-f', small('gated')])).toMatchObject({
    ...{ created: 6, direct: 2 },
    stderr: expect.stringContaining(
      'pods go through the API, because the MutatingWebhookConfiguration "hook"',
    ),
  });
  await output(['create', '--wait', '-f', small('gated')]);
  expect(await outcome('delete --name gated --direct')).toMatchObject({
    ...{ deleted: 6, direct: 4 },
    stderr: expect.stringContaining(
      'nodes go through the API, because the ValidatingAdmissionPolicy "policy"',
    ),
  });
});

test('a pod with a start delay or a claim is stored Pending, and one that is to end does so', async () => {
  const rules = [
    { selector: 'fake-nodes/group=slow', startDelay: 'forever' },
    { selector: 'fake-nodes/group=brief', runTime: '1s' },
  ];
  const lifecycle = save('lifecycle.json', {
    apiVersion: 'fake-nodes/v1alpha1',
    kind: 'PodLifecycle',
    spec: { rules },
  });
  const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }];
  const pods = [
    spread('brief', 1),
    spread('claim', 1, { template: podTemplate('claim', { volumes }) }),
    spread('slow', 1),
  ];
  const config = saveFleet('timed', { nodes: [{ name: 'node', count: 1 }], pods });
  const before = await stored('pods');
  expect(await json(['create', '--direct', '-f', config, '-f', lifecycle])).toMatchObject({ direct: 4 });
  await expect
    .poll(async () => (await podsOf('timed')).map(({ status }) => [status.phase, 'startTime' in status]))
    .toEqual([
      ['Succeeded', true],
      ['Running', true],
      ['Pending', true],
    ]);
  // Each has needed one report from `run`.
  await expect.poll(() => stored('pods')).toBe(before + 3);
  await output('delete --name timed --direct');
});

test('a fleet that no machine could hold is refused before the first write, unless that is allowed', async () => {
  const pods = ['a', 'b', 'c', 'd', 'e'].map((name) => ({ name, count: 10_000_000 }));
  const fleet = await defineFleet({ name: 'huge', pods });
  await expect(createFleet(fleet, { direct: true })).rejects.toMatchObject({
    ...{ code: 'not-allowed', value: 'memory' },
    message: expect.stringMatching(/GiB of memory free.* 10,000,000 Pods/),
  });
  expect(await podsOf('huge')).toEqual([]);

  const stopper = new AbortController();
  const allowed = createFleet(fleet, {
    allow: 'memory',
    concurrency: 1,
    signal: stopper.signal,
    onProgress: () => stopper.abort(),
  });
  await expect(allowed).rejects.toMatchObject({ summary: { created: 1 } });
  await deleteFleet('huge');
});

test("a node's lease goes with it, and a lease of the same name that is another's stays", async () => {
  const leases = '/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases';
  await add(leases, {
    metadata: { name: 'leased-node-000001' },
    spec: {
      holderIdentity: 'other',
      leaseDurationSeconds: 3600,
      renewTime: new Date().toISOString().replace('Z', '000Z'),
    },
  });
  await output('create --name leased --count 2');
  await expect.poll(() => membersOf('leased', 'coordination.k8s.io/v1/leases')).toHaveLength(1);
  const deletes = () => requestCount('resource="leases"', 'verb="DELETE"', 'code="200"');
  const before = await deletes();
  expect(await json('delete --name leased --direct')).toMatchObject({ deleted: 2, direct: 2 });
  expect(names((await api(leases)).items).filter((name) => name.startsWith('leased'))).toEqual([
    'leased-node-000001',
  ]);
  expect(await deletes()).toBe(before);
});

test('it is for create and delete on a local cluster alone', async () => {
  const elsewhere = save(
    'elsewhere',
    kubeconfigOf(adminUser(), { server: server().replace('127.0.0.1', 'localhost') }),
  );
  for (const verb of ['create --count=1', 'delete'])
    expect(await command([...verb.split(' '), '--direct', '--kubeconfig', elsewhere])).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining('is not one. Pass --local'),
    });
  for (const verb of ['bench', 'apply'])
    expect(await command([verb, '--direct', '--count=1'])).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining('direct'),
    });
  expect(await membersOf('fake')).toEqual([]);

  const fleet = await defineFleet({ name: 'coded', nodes: [{ name: 'node', count: 3 }] });
  await expect(applyFleet(fleet, { direct: true })).rejects.toThrow('direct: applyFleet has no such option');
  expect(await createFleet(fleet, { direct: true })).toMatchObject({ created: 3, direct: 3 });
  expect(await deleteFleet(fleet, { direct: true })).toMatchObject({ deleted: 3, direct: 3 });
});

test('a load that was killed is completed by the next, with no address twice, and all outlives a restart', async () => {
  const config = saveFleet('cut', {
    nodes: [{ name: 'node', count: 10, podCIDR: '10.128.0.0/16' }],
    pods: [spread('pod', 1100)],
  });
  const first = fakeNodes(['create', '--direct', '-f', config, '--rate=200']);
  await expect.poll(async () => (await podsOf('cut')).length).toBeGreaterThan(30);
  first.kill('SIGKILL');
  await first;

  const { created, unchanged, direct } = await json(['create', '--direct', '-f', config]);
  expect([created + unchanged, direct]).toEqual([1110, created]);
  expect(Math.min(created, unchanged)).toBeGreaterThan(30);
  const pods = await podsOf('cut');
  expect(new Set(pods.map(({ status }) => status.podIP)).size).toBe(1100);

  await restartApiServer();
  expect(await podsOf('cut')).toEqual(pods);
  expect(await json('delete --name cut --direct')).toMatchObject({ deleted: 1110, direct: 1110 });
});

test('pods past the room of a node are stored as its kubelet would reject them', async () => {
  const fleet = (count) =>
    saveFleet('tight', { nodes: [{ name: 'node', capacity: { pods: 3 } }], pods: [spread('pod', count)] });
  await output(['create', '--direct', '-f', fleet(2)]);
  expect(await outcome(['create', '--direct', '--wait', '-f', fleet(5)])).toMatchObject({
    exitCode: 1,
    direct: 3,
    notReady: [{ count: 2 }],
  });
  expect((await podsOf('tight')).map(({ status }) => status.reason ?? status.phase)).toEqual([
    'Running',
    'Running',
    'Running',
    'OutOfpods',
    'OutOfpods',
  ]);
  await output('delete --name tight');
});
