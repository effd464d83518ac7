// A bare cluster, which `run` does not know for a local one.
import getPort from 'get-port';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { addAccount, addRealNode, api, condition, membersOf, names, select } from '../support/api.js';
import { fakeNodes, output, said } from '../support/cli.js';
import { useCluster } from '../support/cluster.js';
import { inHome, saveAll, saveFleet } from '../support/files.js';
import { REMOVE_POD, stageDocument, START_POD, where } from '../support/stages.js';

useCluster();

const env = {};
beforeAll(() => {
  env.FAKE_NODES_HOME = inHome('elsewhere');
});

const [MAPS, PODS] = ['configmaps', 'pods'].map((kind) => `/api/v1/namespaces/default/${kind}`);
const STAGES = '/apis/kwok.x-k8s.io/v1alpha1/stages';

async function startRun(stages, flags = []) {
  const port = await getPort({ host: '127.0.0.1' });
  const files = stages.length > 0 ? ['-f', saveAll('stages.yaml', ...stages)] : [];
  // The fleets of earlier tests are still there.
  const scope = flags.some((flag) => flag.startsWith('--name')) ? [] : ['--all-fleets'];
  const child = fakeNodes(['run', ...scope, ...files, `--metrics-port=${port}`, ...flags], { env });
  let log = '';
  child.stderr.on('data', (chunk) => (log += chunk));
  const stop = async () => {
    child.kill('SIGKILL');
    await child;
  };
  onTestFinished(stop);
  await said(child, /Acting as/);
  const count = async (stage, outcome) => {
    const metrics = await (await fetch(`http://127.0.0.1:${port}/metrics`)).text();
    return Number(new RegExp(`_total{stage="${stage}",outcome="${outcome}"} (\\d+)`).exec(metrics)?.[1] ?? 0);
  };
  return { log: () => log, count, stop };
}

async function create(name, pods, ...flags) {
  const spec = { nodes: [{ name: 'n', count: 1 }], pods: [{ name: 'p', count: pods, placement: 'spread' }] };
  await output(['create', '-f', saveFleet(name, spec), '--yes', ...flags], { env });
}

const forMaps = (name, spec) =>
  stageDocument(name, 'ConfigMap', { selector: { matchLabels: { name } }, ...spec });
const addMap = (name, stage, data = {}) =>
  api(MAPS, 'POST', { metadata: { name, labels: { name: stage } }, data });
const dataOf = async (name) => (await api(`${MAPS}/${name}`, 'GET', undefined, [404])).data;
const statuses = async (fleet, field) => (await membersOf(fleet, 'pods')).map(({ status }) => status[field]);

test('Stages take the place of the built-in life, on fake nodes only, and leases and fail go on', async () => {
  await addRealNode('real');
  const containers = [{ name: 'c', image: 'i' }];
  const heal = stageDocument('heal', 'Node', {
    selector: where({ '.status.conditions[] | select(.type == "Ready" and .status == "True")': false }),
    next: { statusTemplate: 'conditions: [{ type: Ready, status: "True", reason: Staged }]' },
  });
  const run = await startRun([START_POD, REMOVE_POD, heal]);
  await create('life', 5, '--wait');
  await api(PODS, 'POST', { metadata: { name: 'theirs' }, spec: { nodeName: 'real', containers } });
  await api('/api/v1/nodes', 'POST', {
    metadata: { name: 'bare', annotations: { 'kwok.x-k8s.io/node': 'fake' } },
  });
  expect(await statuses('life', 'reason')).toEqual(Array(5).fill('Staged'));
  expect(await statuses('life', 'containerStatuses')).toEqual(Array(5).fill(undefined));
  expect(new Set(await statuses('life', 'podIP')).size).toBe(5);
  await expect
    .poll(async () => (await api('/api/v1/nodes/bare')).status.conditions?.[0].reason)
    .toBe('Staged');
  await expect.poll(() => membersOf('life', 'coordination.k8s.io/v1/leases')).toHaveLength(1);

  const readiness = async () =>
    [...(await membersOf('life')), ...(await membersOf('life', 'pods'))].map((each) => condition(each));
  await output('fail --name life --node life-n-000000 --mode not-ready', { env });
  await expect.poll(readiness).toEqual(Array(6).fill('False'));
  await output('recover --name life', { env });
  await expect.poll(readiness).toEqual(Array(6).fill('True'));

  await api(`${PODS}/life-p-000000`, 'PATCH', { metadata: { finalizers: ['example.com/hold'] } });
  await api(`${PODS}/life-p-000000`, 'DELETE');
  await expect.poll(() => membersOf('life', 'pods')).toHaveLength(4);
  expect([await run.count('start', 'played'), await run.count('heal', 'played')]).toEqual([5, 1]);
  expect([condition(await api('/api/v1/nodes/real')), (await api(`${PODS}/theirs`)).status.phase]).toEqual([
    undefined,
    'Pending',
  ]);
});

test('each sort of step is done in order, and a change that matches nothing cancels no Stage', async () => {
  await addAccount('actor');
  const child = 'apiVersion: v1\nkind: ConfigMap\nmetadata: { name: {{ .metadata.name }}-child }\n';
  const first = forMaps('first', {
    selector: {
      matchLabels: { name: 'first' },
      matchExpressions: [{ cel: { expression: 'self.data.step == "0"' } }],
    },
    steps: [
      { event: { type: 'Warning', reason: 'Begun', message: 'as {{ typed }}' } },
      { finalizers: { add: [{ value: 'example.com/hold' }] } },
      { apply: { template: `${child}data: { made: {{ Quote .data.step }} }` } },
      { apply: { template: `${child}data: { merged: "yes" }`, type: 'merge' } },
      {
        patch: {
          ...{ type: 'json', root: 'data', template: '[{ op: replace, path: /step, value: "1" }]' },
          impersonation: { username: 'system:serviceaccount:default:actor' },
        },
      },
    ],
  });
  const last = forMaps('last', {
    selector: where({ '.data.step': '1' }),
    delay: { durationMilliseconds: 1500 },
    next: { finalizers: { empty: true }, delete: true },
  });
  const denied = forMaps('denied', {
    steps: [{ patch: { template: 'data: { a: b }', impersonation: { username: 'nobody' } } }],
  });
  const run = await startRun([first, last, denied], ['--yes']);
  await addMap('denied', 'denied');
  await addMap('steps', 'first', { step: '0' });
  await expect.poll(() => dataOf('steps')).toEqual({ step: '1' });
  expect((await api(`${MAPS}/steps`, 'PATCH', { data: { step: 'other' } })).metadata.finalizers).toEqual([
    'example.com/hold',
  ]);
  await expect.poll(() => dataOf('steps')).toBeUndefined();
  expect(await dataOf('steps-child')).toEqual({ made: '0', merged: 'yes' });
  expect((await api('/api/v1/events?fieldSelector=reason=Begun')).items).toMatchObject([
    { type: 'Warning', message: 'as {{ typed }}', involvedObject: { kind: 'ConfigMap', name: 'steps' } },
  ]);
  expect(run.log()).toMatch(/Stage "denied" failed on ConfigMap default\/denied.*"nobody"/);
});

test("without --yes, Stages change only a fleet's objects and what they made, and with it still no real node", async () => {
  await addRealNode('real');
  const touch = forMaps('touch', { steps: [{ patch: { template: 'data: { touched: "yes" }' } }] });
  const applying = (name, object) =>
    stageDocument(name, 'Pod', {
      selector: { matchLabels: { does: name } },
      steps: [{ apply: { template: JSON.stringify(object) } }],
    });
  const map = (name) => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name, labels: { name: 'touch' } },
    data: { applied: 'yes' },
  });
  const stages = [
    touch,
    applying('make', map('made')),
    applying('seize', map('foreign')),
    applying('cordon', {
      apiVersion: 'v1',
      kind: 'Node',
      metadata: { name: 'real' },
      spec: { unschedulable: true },
    }),
  ];
  await addMap('foreign', 'touch', { own: 'yes' });
  await create('reach', 3);
  for (const [n, does] of ['make', 'seize', 'cordon'].entries())
    await api(`${PODS}/reach-p-00000${n}`, 'PATCH', { metadata: { labels: { does } } });

  const confined = await startRun(stages);
  await expect.poll(() => dataOf('made')).toEqual({ applied: 'yes', touched: 'yes' });
  await expect
    .poll(confined.log)
    .toMatch(/ConfigMap "foreign" exists already and was not made by fake-nodes.*--yes/);
  expect(await dataOf('foreign')).toEqual({ own: 'yes' });
  await confined.stop();

  const free = await startRun(stages, ['--yes']);
  await expect.poll(() => dataOf('foreign')).toEqual({ own: 'yes', applied: 'yes', touched: 'yes' });
  expect(free.log()).toContain('act on every ConfigMap of this cluster');
  await expect.poll(free.log).toContain('Node "real" exists already and was not made by fake-nodes');
  expect((await api('/api/v1/nodes/real')).spec).toEqual({});
});

test('a failing Stage is told once and counted, a loop is slowed, and pods that match nothing are named', async () => {
  const stages = [
    forMaps('broken', { steps: [{ patch: { template: 'data: { half: "{{ div 1 (int .data.by) }}" }' } }] }),
    forMaps('spin', { steps: [{ patch: { template: 'data: { turns: "{{ add1 .data.turns }}" }' } }] }),
    REMOVE_POD,
  ];
  const run = await startRun(stages, ['--yes', '--name=stuck']);
  await create('stuck', 2);
  for (const by of ['0', '00', '000', '1']) await addMap(`by-${by}`, 'broken', { by });
  await addMap('spin', 'spin');
  await expect.poll(run.log).toContain('Stage "spin" is in a loop on ConfigMap default/spin');
  await expect.poll(run.log).toMatch(/no Stage matches [12] new pods?, such as default\/stuck-p/);
  expect(Number((await dataOf('spin')).turns)).toBeGreaterThanOrEqual(20);
  expect(await dataOf('by-1')).toEqual({ by: '1', half: '1' });
  expect(await run.count('broken', 'failed')).toBe(3);
  expect(run.log().match(/Stage "broken" failed.*division by zero/g)).toHaveLength(1);
  expect(await statuses('stuck', 'phase')).toEqual(['Pending', 'Pending']);
});

test('a deletion is held up neither by a loop nor by the wait for an address', async () => {
  const announced = {
    ...START_POD,
    spec: { ...START_POD.spec, next: { ...START_POD.spec.next, event: { reason: 'Starting' } } },
  };
  const spin = stageDocument('spin', 'Pod', {
    selector: where({ '.status.phase': 'Running', '.metadata.deletionTimestamp': false }),
    next: { statusTemplate: 'message: "{{ add1 .status.message }}"' },
  });
  const run = await startRun([announced, spin, REMOVE_POD], ['--name=tight']);
  const nodes = [{ name: 'n', podCIDR: '10.8.0.0/30', podCIDRPrefix: { ipv4: 30 } }];
  await output(
    ['create', '-f', saveFleet('tight', { nodes, pods: [{ name: 'p', count: 3, placement: 'spread' }] })],
    { env },
  );
  await expect.poll(run.log).toContain('Stage "spin" is in a loop');
  for (const phase of ['Pending', 'Running']) {
    const { metadata } = (await membersOf('tight', 'pods')).find(({ status }) => status.phase === phase);
    await api(`${PODS}/${metadata.name}`, 'DELETE');
    await expect.poll(async () => names(await membersOf('tight', 'pods'))).not.toContain(metadata.name);
  }
  expect(await run.count('remove', 'slowed')).toBe(0);
});

test('delete keeps the nodes until a Stage has let go of their pods', async () => {
  await startRun(
    [{ ...REMOVE_POD, spec: { ...REMOVE_POD.spec, delay: { durationMilliseconds: 500 } } }],
    ['--name=held'],
  );
  await create('held', 1);
  await api(`${PODS}/held-p-000000`, 'PATCH', { metadata: { finalizers: ['example.com/hold'] } });
  await output('delete --name held --timeout 20s', { env });
});

test('the seed decides between Stages', async () => {
  const side = (name) =>
    forMaps(name, {
      selector: { matchLabels: { name: 'coin' }, ...where({ '.data.side': false }) },
      steps: [{ patch: { template: `data: { side: ${name} }` } }],
    });
  const coins = () => select('configmaps', 'name=coin');
  const toss = async (seed) => {
    for (let n = 0; n < 24; n++) await addMap(`coin-${n}`, 'coin');
    const run = await startRun([side('heads'), side('tails')], ['--yes', `--seed=${seed}`]);
    await expect.poll(async () => (await coins()).every(({ data }) => data)).toBe(true);
    await run.stop();
    const heads = names((await coins()).filter(({ data }) => data.side === 'heads'));
    await api(`${MAPS}?labelSelector=name=coin`, 'DELETE');
    return heads;
  };
  const heads = await toss(1);
  expect(await toss(1)).toEqual(heads);
  expect(await toss(2)).not.toEqual(heads);
});

test('--with stages follows Stages as they come and go, and ignores one that is wrong', async () => {
  const run = await startRun([], ['--with=stages', '--name=live']);
  await api(STAGES, 'POST', START_POD);
  await api(STAGES, 'POST', stageDocument('wrong', 'Pod', { next: { statusTemplate: '{{ Nope }}' } }));
  await expect
    .poll(run.log)
    .toMatch(/a Stage in the cluster is ignored. Stage "wrong".*unknown function "Nope"/);
  await create('live', 1, '--wait');
  const noting = (name, selector) =>
    stageDocument(name, 'Pod', { selector, next: { event: { reason: 'Seen' } } });
  await api(STAGES, 'POST', noting('once', where({ '.status.phase': 'Running' })));
  await expect.poll(() => run.count('once', 'played')).toBe(1);
  for (const name of ['start', 'once']) await api(`${STAGES}/${name}`, 'DELETE');
  // The built-in life has its kind back when it reports on containers.
  await expect.poll(() => statuses('live', 'containerStatuses')).toEqual([expect.any(Array)]);
  await create('live', 2, '--wait');
  expect(await statuses('live', 'reason')).toEqual(['Staged', undefined]);
  await api(`${STAGES}/wrong`, 'DELETE');
});
