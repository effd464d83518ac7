import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import {
  applyFleet,
  createFleet,
  defineFleet,
  deleteFleet,
  fleetStatus,
  play,
  report,
} from '../../src/index.js';
import { addRealNode, api, inCluster, membersOf, names } from '../support/api.js';
import { BIN, command, json } from '../support/cli.js';
import { useCluster } from '../support/cluster.js';
import { fleetDocument, inHome, inProject, save, saveAll, scenarioDocument } from '../support/files.js';
import { startProxy } from '../support/proxy.js';
import { deployment, podSpec } from '../support/workloads.js';

useCluster(['controllers', 'scheduler', 'run']);

const controller = (name, env = {}) => ({
  name,
  run: [process.execPath, inProject('test/support/small-controllers.js'), name],
  env,
});
const pods = [{ name: 'web', count: 0, requests: { cpu: 1 } }];
const scale = (count) => ({ scale: { group: 'web', count } });
const allNodes = async () => (await api('/api/v1/nodes')).items;

test("an autoscaler's nodes are the play's: measured, shown, chosen and removed", async () => {
  const status = inHome('status.json');
  const recording = await play({
    fleet: { name: 'scaled', pods },
    controllers: [controller('autoscaler', { START_MS: 1000, IDLE_MS: 1500 })],
    steps: [
      { name: 'up', together: [scale(4), { wait: 'ready' }] },
      { name: 'held', wait: '2s' },
      { run: ['sh', '-c', '"$0" "$1" status -o json > "$2"', process.execPath, BIN, status] },
      { name: 'down', together: [scale(2), { wait: { stable: '4s' } }] },
      {
        name: 'lost',
        together: [{ reclaim: { group: 'autoscaler', count: 1 } }, { wait: { stable: '1s' } }],
      },
    ],
  });
  const { up, held, down, lost } = recording.metrics.steps;
  expect(up).toMatchObject({
    nodes: { start: 0, added: 4, removed: 0 },
    nodeStartSeconds: { count: 4, never: 0 },
  });
  expect(up.scheduleSeconds.p50).toBeGreaterThanOrEqual(1);
  // At 3,600 an hour, a node costs 1 a second.
  expect(held.cost).toEqual({
    perHour: { mean: 14_400, peak: 14_400, end: 14_400 },
    total: expect.closeTo(4 * held.seconds, 1),
  });
  expect(recording.metrics.cost.total).toBeCloseTo(recording.metrics.nodes.nodeSeconds, 1);
  expect(down).toMatchObject({ nodes: { added: 0, removed: 2, end: 2 }, cost: { perHour: { end: 7200 } } });
  expect(down.seconds).toBeGreaterThanOrEqual(1.5 + 4);
  expect(lost.nodes).toMatchObject({ removed: 1, end: 1 });
  expect(JSON.parse(readFileSync(status, 'utf8')).fleets).toMatchObject([
    { name: 'scaled', ready: 4, groups: [{ name: 'autoscaler', nodes: 4 }], pods: { Running: 4 } },
  ]);
  expect((await report([recording])).verdict).toContain(
    'The cluster gained 4 nodes and lost 3. The nodes cost 14,400 an hour at the peak, and 3,600 at the end.',
  );
  expect(await allNodes()).toEqual([]);
});

test('the clean-up leaves no pod on a node that a controller made, and the nodes of others stay as they are', async () => {
  await createFleet(await defineFleet({ name: 'other', nodes: [{ name: 'node' }] }), { wait: true });
  onTestFinished(() => deleteFleet('other'));
  const stranger = {
    metadata: { name: 'stranger', annotations: { 'kwok.x-k8s.io/node': 'fake' } },
    spec: { unschedulable: true },
  };
  onTestFinished(() => api('/api/v1/nodes/stranger', 'DELETE'));
  const { metrics } = await play({
    fleet: {
      name: 'mine',
      nodes: [{ name: 'node', capacity: { cpu: 1 }, price: 1 }],
      manifests: [saveAll('web.yaml', deployment('web', 3))],
    },
    controllers: [controller('autoscaler')],
    steps: [
      {
        run: [
          'kubectl',
          'create',
          '-f',
          save('stranger.json', { apiVersion: 'v1', kind: 'Node', ...stranger }),
        ],
      },
    ],
  });
  // The other fleet's node had room for all three, and has no price.
  expect([metrics.nodes.start >= 1 + 3, metrics.cost.total]).toEqual([true, null]);
  expect(
    (await allNodes()).map(({ metadata }) => `${metadata.name} ${metadata.labels?.['fake-nodes/fleet']}`),
  ).toEqual(['other-node-000000 other', 'stranger undefined']);
  expect((await api('/api/v1/pods')).items).toEqual([]);
});

test('a cluster that does not tell who made a node keeps the selector, and the play names the nodes that it leaves', async () => {
  const { kubeconfig } = await startProxy(({ pass }) => pass());
  const warnings = [];
  const node = {
    apiVersion: 'v1',
    kind: 'Node',
    metadata: { name: 'stray', annotations: { 'kwok.x-k8s.io/node': 'fake' } },
  };
  onTestFinished(() => api('/api/v1/nodes/stray', 'DELETE'));
  const { metrics } = await play(
    {
      fleet: { name: 'blind', pods },
      controllers: [{ name: 'idle', run: ['sleep', '600'] }],
      steps: [
        scale(1),
        {
          run: [
            'kubectl',
            `--kubeconfig=${inCluster('kubeconfig')}`,
            'create',
            '-f',
            save('stray.json', node),
          ],
        },
        { wait: 'settled' },
      ],
    },
    { kubeconfig, onWarning: (warning) => warnings.push(warning) },
  );
  expect([metrics.pods.pending, names(await allNodes())]).toEqual([1, ['stray']]);
  expect(warnings.at(-1)).toMatch(/came during the play and are still there.*: stray$/);
});

test('beside a real node, pods keep their selector', async () => {
  await addRealNode('real', { allocatable: { cpu: '8', pods: '10' } });
  const { metrics } = await play(
    {
      fleet: { name: 'careful', pods },
      controllers: [controller('autoscaler')],
      steps: [scale(1), { wait: 'settled' }],
    },
    { allowRealCluster: true },
  );
  expect([metrics.pods.pending, metrics.nodes.added]).toEqual([1, 0]);
});

test('a node that a controller makes and that is not fake is named, and left alone', async () => {
  const warnings = [];
  await play(
    {
      fleet: { name: 'odd', pods },
      controllers: [controller('autoscaler', { ANNOTATION: 'no' })],
      steps: [scale(1), { wait: { stable: '3s' } }],
    },
    { onWarning: (warning) => warnings.push(warning) },
  );
  const [name] = names(await allNodes());
  expect(warnings).toContain(
    `autoscaler made the node ${name}, which the play leaves alone: it lacks the annotation kwok.x-k8s.io/node: fake`,
  );
  await api(`/api/v1/nodes/${name}`, 'PATCH', { metadata: { finalizers: null } });
  await api(`/api/v1/nodes/${name}`, 'DELETE');
});

test("apply leaves an autoscaler's copy of a node, and gives nodes their providerID", async () => {
  const fleet = await defineFleet({
    name: 'pool',
    nodes: [{ name: 'node', count: 2, providerID: 'kwok:{{name}}' }],
  });
  await createFleet(fleet);
  const [{ metadata, spec, status }] = await membersOf('pool');
  expect(spec.providerID).toBe('kwok:pool-node-000000');
  const { labels, annotations } = metadata;
  await api('/api/v1/nodes', 'POST', { metadata: { name: 'pool-node-x7k2p', labels, annotations }, status });
  expect(await applyFleet(fleet, { prune: true })).toMatchObject({ unchanged: 2, deleted: 0 });
  expect((await fleetStatus({ fleet: 'pool' })).fleets[0].nodes).toBe(3);
  expect(await deleteFleet('pool')).toMatchObject({ deleted: 3 });
});

test('the time in a queue is measured for Jobs and for gated pods, and split by team', async () => {
  const job = (team) => ({
    name: team,
    count: 0,
    labels: { team },
    template: save('job.json', {
      ...{ apiVersion: 'batch/v1', kind: 'Job' },
      spec: { suspend: true, template: { spec: { ...podSpec(), restartPolicy: 'Never' } } },
    }),
  });
  const gated = save('gated.json', {
    apiVersion: 'v1',
    kind: 'Pod',
    spec: podSpec('1', { schedulingGates: [{ name: 'example.com/gate' }] }),
  });
  const recording = await play(
    {
      fleet: {
        name: 'queued',
        nodes: [{ name: 'node' }],
        objects: [job('a'), job('b')],
        pods: [{ name: 'web', count: 0, template: gated }],
      },
      lifecycle: { rules: [{ runTime: '2s' }] },
      controllers: [controller('queue', { GATE_MS: 1500 })],
      steps: [
        {
          name: 'jobs',
          together: [
            { scale: { group: 'a', count: 2 } },
            { scale: { group: 'b', count: 1, rate: 2 } },
            { wait: 'finished' },
          ],
        },
        { name: 'gates', together: [scale(2), { wait: 'ready' }] },
      ],
    },
    { by: 'team' },
  );
  const { jobs, gates } = recording.metrics.steps;
  const [a, b] = [jobs.by.team.a.queueSeconds, jobs.by.team.b.queueSeconds];
  expect([jobs.queueSeconds.count, a.count, b.count, jobs.queueSeconds.never]).toEqual([3, 2, 1, 0]);
  // Team b comes half a second late, waits for two Jobs of two seconds, and then runs for two itself.
  expect(a.max).toBeGreaterThanOrEqual(1.9);
  expect(b.max).toBeGreaterThanOrEqual(a.max + 1.4);
  expect(b.max).toBeLessThanOrEqual(jobs.seconds - 2.4);
  expect(gates.queueSeconds.count).toBe(2);
  expect(gates.queueSeconds.p50).toBeGreaterThanOrEqual(1.4);
  expect(gates.queueSeconds.max).toBeLessThanOrEqual(gates.scheduleSeconds.max);
  expect((await report([recording])).text).toMatch(
    /A queue held 5 of the Jobs and pods, and admitted all of them.*QUEUED P50/s,
  );
});

test('two settings of an autoscaler are compared on cost and waiting time', async () => {
  const file = saveAll(
    'compared.yaml',
    fleetDocument('compared', { pods }),
    scenarioDocument([scale(2), { wait: 'ready' }, scale(0), { wait: '3s' }], {
      controllers: [controller('autoscaler', { IDLE_MS: '{{values.idle}}' })],
    }),
  );
  const { stdout } = await command(['play', '-f', file, '--compare=idle=0,60000', '--out=runs.json']);
  expect(stdout).toMatch(/FIGURE +idle=0 +idle=60000 .*cost\.total .*scheduleSeconds\.p99 /s);
  const [eager, patient] = await json('report runs.json');
  expect([eager.metrics.nodes.removed, patient.metrics.nodes.removed]).toEqual([2, 0]);
  expect(patient.metrics.cost.total).toBeGreaterThanOrEqual(2 * 3);

  for (const [flag, problem] of [
    ['idel=1,2', 'Did you mean "idle"?'],
    ['idle=1,1', 'two values or more'],
  ])
    expect((await command(['play', '-f', file, '--set=idle=1', `--compare=${flag}`])).stderr).toContain(
      problem,
    );
});
