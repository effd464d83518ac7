// Each answer is worked out here by hand. Nodes have 4 cpu.
import { expect, test } from 'vitest';
import { clusterNames } from '../../src/cluster/state.js';
import { defineFleet, FitError, fitFleet } from '../../src/index.js';
import { command, fakeNodes, outcome, said } from '../support/cli.js';
import { saveAll, saveFleet } from '../support/files.js';
import { apartFrom, beside, requesting, spreadOver, workload, ZONE } from '../support/production.js';

const NODES = {
  name: 'n',
  count: 50,
  capacity: { cpu: 4, memory: '16Gi', pods: 110 },
  zones: ['a', 'b', 'c'],
};
const agent = workload('DaemonSet', 'agent', undefined, requesting('500m'));
const web = (replicas, cpu, more) => workload('Deployment', 'web', replicas, requesting(cpu, more));

const config = (objects, nodes = [NODES]) =>
  saveFleet('sized', { nodes, manifests: saveAll('workloads.yaml', ...objects) });

async function fit(file, ...flags) {
  const { results, ...rest } = await outcome(['fit', '-f', file, ...flags]);
  expect(clusterNames()).toEqual([]);
  return { ...rest, results, ...results?.[0] };
}

test('cpu: a DaemonSet leaves room for three pods of a core, so 31 need 11 nodes', async () => {
  const { trials, ...answer } = await fit(config([agent, web(31, '1')]));
  expect(answer).toMatchObject({
    format: 'fake-nodes/fit',
    version: 1,
    exitCode: 0,
    preset: null,
    nodes: 11,
    groups: { n: 11 },
  });
  expect(answer).toMatchObject({
    limitedBy: ['Insufficient cpu'],
    allocation: { cpu: 0.8295, pods: 0.0347 },
  });
  expect(trials).toEqual([
    { nodes: 11, unplaced: 0 },
    { nodes: 10, unplaced: 1 },
  ]);
});

test('pod slots, by preset: 100 small pods beside a DaemonSet need 4 nodes of 29 slots, or 2 of 58', async () => {
  const { results } = await fit(config([agent, web(100, '10m')]), '--preset=m5.large,m6i.xlarge');
  expect(results).toMatchObject([
    { preset: 'm5.large', nodes: 4, limitedBy: ['Too many pods'] },
    { preset: 'm6i.xlarge', nodes: 2, limitedBy: ['Too many pods'] },
  ]);
});

test('anti-affinity, past the arithmetic: 7 pods that shun each other and 20 that shun those need 8 nodes, or 27 if the 20 come first', async () => {
  const cache = workload('StatefulSet', 'cache', 7, requesting('200m', apartFrom('cache')));
  const answer = await fit(config([cache, web(20, '100m', apartFrom('cache'))]));
  expect(answer).toMatchObject({
    nodesAtBest: 8,
    nodes: 27,
    limitedBy: expect.arrayContaining([expect.stringContaining('anti-affinity')]),
  });
  expect(answer.trials.map(({ nodes }) => nodes)).toContain(7);
});

test('a lost zone: 26 pods of a core need 7 nodes outside the largest of three zones, so 11', async () => {
  const answer = await fit(config([web(26, '1')]), '--survive=zone');
  expect(answer).toMatchObject({
    nodes: 11,
    lostZone: 'a',
    limitedBy: ['Insufficient cpu'],
    allocation: { cpu: 0.5909 },
  });
  expect(answer.trials.filter(({ nodes }) => nodes === 11).map(({ lostZone }) => lostZone)).toEqual([
    undefined,
    'a',
    'b',
    'c',
  ]);
});

test('a pod that is refused before its partner is placed gets another turn, and groups can keep their proportion', async () => {
  const follower = workload('Deployment', 'follower', 3, requesting('2', beside('web', ZONE)));
  const pinned = workload('Deployment', 'pinned', 4, requesting('3', { nodeSelector: { pool: 'small' } }));
  const nodes = [NODES, { ...NODES, name: 'small', count: 25, labels: { pool: 'small' } }];
  // Four of the small group take 11 nodes in all, at one for every two.
  const file = config([follower, pinned, web(3, '100m', spreadOver('web', ZONE))], nodes);
  const { nodesAtBest, nodes: total, groups } = await fit(file, '--proportional');
  expect([nodesAtBest, groups]).toEqual([
    11,
    { n: total - Math.round(total / 3), small: Math.round(total / 3) },
  ]);
});

test('each pool is sized by itself, in no more trials than the proportions take', async () => {
  const pool = (name, cpu) => ({ name, count: 5, capacity: { cpu }, labels: { pool: name } });
  const on = (name, pods, cpu) =>
    workload('Deployment', name, pods, requesting(cpu, { nodeSelector: { pool: name } }));
  const file = config(
    [on('a', 8, '2'), on('b', 2, '3'), on('c', 5, '3')],
    [pool('a', 4), pool('b', 8), pool('c', 8)],
  );
  const [own, together] = [await fit(file), await fit(file, '--proportional')];
  expect([own.groups, own.nodes, own.costPerHour, together.nodes]).toEqual([
    { a: 4, b: 1, c: 3 },
    8,
    undefined,
    10,
  ]);
  expect(own.trials.length).toBeLessThanOrEqual(together.trials.length);
});

test('with a group for each zone, it grows the one that the refused pods need', async () => {
  const nodes = ['a', 'b', 'c'].map((name) => ({ name, capacity: { cpu: 4 }, zones: name }));
  const term = { topologyKey: ZONE, labelSelector: { matchLabels: { app: 'web' } } };
  const apart = { affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } } };
  expect((await fit(config([web(3, '1', apart)], nodes))).groups).toEqual({ a: 1, b: 1, c: 1 });
  // No two of these share a node, unless two of the smaller do, so a zone needs five at best.
  const uneven = [web(3, '3'), workload('Deployment', 'other', 3, requesting('2'))];
  const { groups } = await fit(config(uneven, nodes.slice(0, 2)), '--survive=zone');
  for (const count of Object.values(groups)) expect([5, 6]).toContain(count);
}, 300_000);

test('with prices it finds the mix that trying every one gives, for each preset of one group', async () => {
  const nodes = [
    { name: 'small', capacity: { cpu: 4 }, price: 0.25 },
    { name: 'large', capacity: { cpu: 64 }, price: 9 },
  ];
  const prices = { 'm6i.2xlarge': 0.4, 'm6i.4xlarge': 0.9 };
  const { results } = await fit(
    config([web(11, '3')], nodes),
    '--preset=large=m6i.2xlarge,m6i.4xlarge',
    ...Object.entries(prices).map((price) => `--price=${price.join('=')}`),
  );
  // A small node holds one pod, and the others two and five.
  const cheapest = (pods, price) =>
    Array.from({ length: 12 }, (_, large) => ({ small: Math.max(0, 11 - pods * large), large }))
      .map((groups) => ({
        groups,
        costPerHour: Number((0.25 * groups.small + price * groups.large).toFixed(2)),
      }))
      .sort((a, b) => a.costPerHour - b.costPerHour)[0];
  expect(results).toMatchObject([
    { preset: 'large=m6i.2xlarge', ...cheapest(2, 0.4) },
    { preset: 'large=m6i.4xlarge', ...cheapest(5, 0.9) },
  ]);
});

test.each([
  [['--price=smal=1'], 'Did you mean "small"?'],
  [['--price=small=1'], 'there is no price for large'],
  [['--preset=large=m6i.large', '--price=small=1', '--price=large=2'], 'there is no price for m6i.large'],
  [['--price=small=0,4'], 'with a decimal point'],
  [['--preset=huge=m6i.large'], 'no node group is named "huge"'],
])('%s is refused', async (flags, problem) => {
  const { exitCode, stderr } = await fit(
    config([web(1, '1')], [{ name: 'small' }, { name: 'large' }]),
    ...flags,
  );
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining(problem)]);
});

test('a pod that no node can hold is named with no trial, and one that no number can after the first', async () => {
  const huge = await command(['fit', '-f', config([agent, web(2, '3600m')])]);
  expect(huge).toMatchObject({ exitCode: 1, stdout: '' });
  expect(huge.stderr).toMatch(
    /Deployment default\/web fits on no number of these nodes: it requests more cpu/,
  );
  expect(huge.stderr).not.toContain('no place for');

  const manifests = saveAll('zonal.yaml', web(4, '100m', apartFrom('web', ZONE)));
  const error = await fitFleet(await defineFleet({ nodes: [NODES], manifests })).catch((error) => error);
  expect(error).toBeInstanceOf(FitError);
  expect(error.fit.results).toMatchObject([
    {
      nodes: null,
      unplaceable: [
        { owner: 'Deployment default/web', pods: 1, reason: expect.stringContaining('anti-affinity') },
      ],
    },
  ]);
});

test('a pod that fits only if it comes first gives no sure answer, and none is given up that fits in a rack that only later nodes have', async () => {
  const backup = workload('Deployment', 'backup', 1, requesting('1', apartFrom('web', ZONE)));
  // The four large pods need four nodes outside the backup's zone. How many that takes depends on which zone it gets.
  expect(await fit(config([web(4, '3'), backup]))).toMatchObject({
    exitCode: 1,
    nodes: null,
    nodesAtBest: expect.toBeOneOf([5, 6, 7]),
    stderr: expect.stringContaining('if other pods are scheduled first'),
    error: { code: 'unschedulable', message: expect.stringContaining('if other pods are scheduled first') },
  });
  const racked = [{ ...NODES, zones: undefined, count: 1, labels: { rack: 'r{{div index 2}}' } }];
  expect(await fit(config([web(3, '100m', apartFrom('web', 'rack'))], racked))).toMatchObject({ nodes: 5 });
});

test('an autoscaler keeps its minReplicas, so ten pods of three cores need 10 nodes', async () => {
  const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' };
  const spec = { scaleTargetRef, minReplicas: 10, maxReplicas: 20 };
  const autoscaler = {
    apiVersion: 'autoscaling/v2',
    kind: 'HorizontalPodAutoscaler',
    metadata: { name: 'web' },
    spec,
  };
  expect(await fit(config([web(undefined, '3'), autoscaler]))).toMatchObject({ nodes: 10, nodesAtBest: 10 });
});

test("a Job's six pods shun each other by the label that its controller adds", async () => {
  const term = {
    topologyKey: 'kubernetes.io/hostname',
    labelSelector: { matchLabels: { 'job-name': 'train' } },
  };
  const affinity = { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } };
  const spec = {
    parallelism: 6,
    template: { spec: requesting('10m', { restartPolicy: 'Never', affinity }) },
  };
  expect(
    await fit(config([{ apiVersion: 'batch/v1', kind: 'Job', metadata: { name: 'train' }, spec }])),
  ).toMatchObject({ nodes: 6 });
});

test('a strict spread goes on counting a dead zone, so it survives on no number of nodes unless it honours taints', async () => {
  expect(await fit(config([web(6, '1', spreadOver('web', ZONE))]), '--survive=zone')).toMatchObject({
    exitCode: 1,
    nodes: null,
    stderr: expect.stringMatching(/Deployment default\/web fits on no number .* topology spread/),
  });
  const lenient = web(6, '1', spreadOver('web', ZONE, { nodeTaintsPolicy: 'Honor' }));
  expect(await fit(config([lenient]), '--survive=zone')).toMatchObject({ exitCode: 0, nodes: 3 });
});

test('100 volumes need four machines that attach 26 each, and a StatefulSet is said not to move', async () => {
  const db = workload('StatefulSet', 'db', 100, requesting('10m'));
  db.spec.volumeClaimTemplates = [{ metadata: { name: 'data' }, spec: { accessModes: ['ReadWriteOnce'] } }];
  expect(await fit(config([db]), '--preset=m6i.4xlarge')).toMatchObject({
    nodes: 4,
    limitedBy: ['Insufficient fake-nodes/attached-volumes'],
  });
  db.spec.replicas = 2;
  expect((await fit(config([db]), '--survive=zone')).stranded).toEqual([
    { owner: 'StatefulSet default/db', reason: 'its volumes stay in their zone' },
  ]);
});

test("a preset reserves what its cloud's service does, so two pods of a core no longer share a node of two", async () => {
  expect(await fit(config([web(8, '1')]), '--preset=m6i.large')).toMatchObject({ nodes: 8 });
  expect(await fit(config([web(8, '1')]), '--preset=m6i.large', '--provider=none')).toMatchObject({
    nodes: 4,
  });
});

test('small pods that come first leave no room for a large one: 2 nodes at best, and 5 in any order', async () => {
  const { stdout } = await command([
    'fit',
    '-f',
    config([web(4, '1'), workload('Deployment', 'large', 1, requesting('4'))]),
  ]);
  expect(stdout).toMatch(/NODES +AT BEST.*\n- +5 +2 /);
});

test('Ctrl-C in the middle of a trial leaves no cluster, and gives no answer', async () => {
  const child = fakeNodes(['fit', '-f', config([web(400, '1')]), '--survive=zone']);
  await said(child, /all pods are placed/);
  child.kill('SIGINT');
  expect(await child).toMatchObject({ exitCode: 130, stdout: '' });
  expect(clusterNames()).toEqual([]);
});
