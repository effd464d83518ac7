import { once } from 'node:events';
import { watch } from 'node:fs';
import { dirname } from 'node:path';
import { afterEach, describe, expect, test } from 'vitest';
import { isRunning } from '../../src/cluster/components/daemon.js';
import { startComponents } from '../../src/cluster/components/start.js';
import { stopComponents } from '../../src/cluster/components/stop.js';
import { withClusterLock } from '../../src/cluster/lock.js';
import { clusterFolder } from '../../src/cluster/paths.js';
import { settingsInEffect } from '../../src/cluster/settings.js';
import { readState } from '../../src/cluster/state.js';
import { play } from '../../src/index.js';
import { addRealNode, api, membersOf, names, select } from '../support/api.js';
import { fakeNodes, json, outcome, output, said } from '../support/cli.js';
import { kill, useCluster } from '../support/cluster.js';
import { fleetDocument, save, saveAll, saveFleet, scenarioDocument } from '../support/files.js';
import { seen } from '../support/steps.js';
import { budget, claim, deployment, podSpec, schedulerConfig } from '../support/workloads.js';

useCluster(['controllers', 'scheduler', 'run']);

afterEach(async () => {
  for (const resource of ['nodes', 'pods', 'configmaps', 'apps/v1/deployments'])
    expect(names(await select(resource, 'fake-nodes/fleet'))).toEqual([]);
});

const nodes = (count, more = {}) => [{ name: 'node', count, capacity: { cpu: 8 }, ...more }];
const saved = (name, fleet, steps, ...more) =>
  saveAll(`${name}.yaml`, fleetDocument(name, fleet), scenarioDocument(steps), ...more);
/** Its path is relative, so that it also shows in which folder a command runs. */
const look = (file, query) => ({ run: ['sh', '-c', `kubectl get ${query} -o json > ${file}`] });
const configMap = (name) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name } });

test('every step does what it says, to our own nodes alone', async () => {
  const real = await addRealNode('all-node-real');
  saveAll('web.yaml', deployment('web', 4), budget('web', 1));
  saveFleet('guest', { nodes: [{ name: 'visitor', count: 2 }] });
  save('task.yaml', { apiVersion: 'v1', kind: 'Pod', spec: podSpec('100m') });
  save('tasks.csv', 'from,to\n100,102\n101,\n102,103\n');
  const fleet = {
    nodes: nodes(4, { zones: ['a', 'b'], kubeletVersion: 'v1' }),
    pods: [{ name: 'bare', count: 0 }],
  };
  const { metrics, steps } = await play(
    saved('all', fleet, [
      { apply: 'web.yaml' },
      { wait: 'ready' },
      { name: 'roll', roll: { surge: 2, kubeletVersion: 'v2' } },
      { wait: 'ready' },
      { name: 'fail', fail: { zone: 'a' } },
      look('failed.json', 'nodes -l fake-nodes/fleet'),
      { recover: {} },
      { name: 'drain', drain: { zone: 'b' } },
      look('drained.json', 'pods -l app=web'),
      { delete: 'web.yaml' },
      { name: 'both', together: [{ scale: { group: 'bare', count: 10 } }, { apply: 'guest.json' }] },
      { wait: 'ready' },
      { name: 'churn', churn: { group: 'bare', percent: 20, every: '100ms', for: '300ms' } },
      { scale: { group: 'bare', count: 3 } },
      {
        name: 'replay',
        replay: { rows: 'tasks.csv', template: 'task.yaml', at: 'from', until: 'to', speed: 10 },
      },
      look('left.json', 'pods -l fake-nodes/fleet'),
      { name: 'shrink', together: [{ delete: 'guest.json' }, { reclaim: { group: 'node', zone: 'b' } }] },
    ]),
    { namespace: 'default', allowRealCluster: true },
  );

  const zoneOf = new Map(
    seen('failed.json').map(({ metadata }) => [
      metadata.name,
      metadata.labels['topology.kubernetes.io/zone'],
    ]),
  );
  expect(
    seen('failed.json').map(
      ({ metadata, status }) =>
        `${metadata.name.at(-1)} ${zoneOf.get(metadata.name)} ${status.nodeInfo.kubeletVersion} ${'fake-nodes/failed' in metadata.annotations}`,
    ),
  ).toEqual(['4 a v2 true', '5 b v2 false', '6 a v2 true', '7 b v2 false']);
  expect(seen('drained.json').map(({ spec }) => zoneOf.get(spec.nodeName))).not.toContain('b');
  expect(names(seen('left.json'))).toEqual([
    'all-bare-000000',
    'all-bare-000001',
    'all-bare-000002',
    'all-replay-000001',
  ]);
  expect(metrics.steps).toMatchObject({
    roll: { nodes: { start: 5, peak: 7, end: 5 }, workloads: { 'default/web': { minReady: 3 } } },
    fail: { pods: { evicted: 0 } },
    both: { pods: { created: 10 }, nodes: { end: 7 } },
    churn: { pods: { created: 6 } },
    replay: { pods: { created: 3 } },
    shrink: { nodes: { end: 3 } },
  });
  expect(metrics.steps.roll.pods.evicted).toBeGreaterThanOrEqual(4);
  expect(metrics.steps.replay.seconds).toBeGreaterThanOrEqual(0.3);
  expect(steps).toHaveLength(17 + 4);
  expect((await api('/api/v1/nodes/all-node-real', 'DELETE')).details.uid).toBe(real.metadata.uid);
  await expect.poll(() => select('pods', 'app=web'), { timeout: 10_000 }).toEqual([]);
});

test('a budget holds a drain until its time is up, but not a reclaim', async () => {
  const fleet = {
    nodes: nodes(1),
    manifests: [saveAll('held-app.yaml', deployment('held', 2), budget('held', 0))],
  };
  const drained = await outcome([
    'play',
    '-f',
    saved('held', fleet, [{ drain: { count: 1 }, timeout: '1s' }, { run: ['touch', 'reached'] }]),
  ]);
  expect(drained).toMatchObject({
    exitCode: 1,
    steps: [{ what: 'drain 1 node' }],
    metrics: { pods: { evicted: 0 } },
  });
  expect(drained.stopped).toMatch(
    /steps\[0]: "drain 1 node" timed out after 1s: 2 Pods held it up: its disruption budget/,
  );

  const steps = [{ reclaim: { count: 1, notice: '500ms' } }, { wait: 'ready', timeout: '300ms' }];
  const reclaimed = await outcome(['play', '-f', saved('held', fleet, steps)]);
  expect(reclaimed).toMatchObject({
    exitCode: 1,
    metrics: { pods: { evicted: 0 }, nodes: { end: 0 }, workloads: { 'default/held': { minReady: 0 } } },
  });
  expect(reclaimed.stopped).toContain('0 of 2 pods are ready');
  expect(reclaimed.steps[0].to - reclaimed.steps[0].from).toBeGreaterThanOrEqual(0.5);
  expect(await select('pods', 'app=held')).toEqual([]);
});

test('a wait beside a step covers its effects, and scale makes up for evicted pods', async () => {
  const lifecycle = {
    apiVersion: 'fake-nodes/v1alpha1',
    kind: 'PodLifecycle',
    spec: { rules: [{ startDelay: '1s' }] },
  };
  const steps = [
    { drain: { count: 1 } },
    { name: 'grow', together: [{ wait: 'ready' }, { scale: { group: 'pod', count: 5 } }] },
    look('pods.json', 'pods'),
  ];
  const { metrics } = await json([
    'play',
    '-f',
    saved(
      'pair',
      { nodes: nodes(2), pods: [{ name: 'pod', count: 4, requests: { cpu: 1 } }] },
      steps,
      lifecycle,
    ),
  ]);
  expect(seen('pods.json').map(({ status }) => status.phase)).toEqual(Array(5).fill('Running'));
  expect(metrics.pods.evicted).toBeGreaterThan(0);
  expect(metrics.steps.grow.pods.ready).toBe(metrics.pods.evicted + 1);
});

test('replay says how far it fell behind', async () => {
  save('map.yaml', { apiVersion: 'v1', kind: 'ConfigMap' });
  save('burst.csv', `at\n${'0\n'.repeat(11)}`);
  const file = saveAll(
    'late.yaml',
    scenarioDocument([{ replay: { rows: 'burst.csv', template: 'map.yaml', at: 'at' } }]),
  );
  // At 20 a second, the eleventh is half a second late.
  const [{ lagSeconds, from, to }] = (await play(file, { rate: 20 })).steps;
  expect(lagSeconds.max).toBeGreaterThan(0.45);
  expect(lagSeconds.max).toBeLessThan(to - from + 0.01);
});

describe('what is not ours', () => {
  test.each(['apply', 'delete'])(
    'is left alone by %s, which fails and ends the steps beside it',
    async (action) => {
      const theirs = await api('/api/v1/namespaces/default/configmaps', 'POST', configMap(action));
      save('theirs.yaml', configMap(action));
      const result = await outcome([
        'play',
        '-f',
        saved('rude', {}, [{ together: [{ wait: '1h' }, { [action]: 'theirs.yaml' }] }]),
      ]);
      expect(result).toMatchObject({
        exitCode: 1,
        stopped: expect.stringMatching(/together\[1].*left untouched/),
      });
      expect(await api(`/api/v1/namespaces/default/configmaps/${action}`)).toEqual(theirs);
    },
  );

  test('includes a fleet that was kept, and the namespace that was made for it', async () => {
    const file = saved('kept', { nodes: nodes(1), pods: [{ name: 'pod', namespace: 'kept' }] }, []);
    await json(['play', '--keep', '-f', file]);
    expect(await outcome(['play', '-f', file])).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining('exists already'),
    });
    expect(await membersOf('kept', 'pods')).toHaveLength(1);
    await output('delete --name kept');
    await json(['play', '-f', file]);
    expect((await api('/api/v1/namespaces/kept')).status.phase).toBe('Active');
  });
});

test('a fleet that does not get ready is deleted, and no step is played', async () => {
  const file = saved('tight', { nodes: nodes(1), pods: [{ name: 'pod', requests: { cpu: 9 } }] }, [
    { wait: '1h' },
  ]);
  expect(await outcome(['play', '--timeout', '1s', '-f', file])).toEqual({
    exitCode: 1,
    error: { code: 'cluster-error', message: expect.stringContaining('timed out') },
    stderr: expect.stringContaining('tight-pod-000000 not ready'),
  });
});

test.each(['SIGINT', 'SIGHUP'])(
  '%s gives the result so far, ends the programs, and takes the settings back',
  async (signal) => {
    const lifecycle = {
      apiVersion: 'fake-nodes/v1alpha1',
      kind: 'PodLifecycle',
      spec: { rules: [{ startDelay: 'forever' }] },
    };
    const steps = [{ run: ['sh', '-c', 'echo pid $$; exec sleep 987'], background: true }, { wait: '1h' }];
    const child = fakeNodes([
      'play',
      '-o',
      'json',
      '-f',
      saved('cut', { nodes: nodes(2) }, steps, lifecycle, schedulerConfig()),
    ]);
    const [, pid] = /pid (\d+)/.exec(await said(child, /pid \d+/));
    expect(settingsInEffect(readState('default'))).toMatchObject({
      byFleet: { cut: { lifecycle: lifecycle.spec } },
      scheduler: { fields: schedulerConfig() },
    });
    child.kill(signal);
    const { exitCode, stdout } = await child;
    expect([exitCode, JSON.parse(stdout).stopped, isRunning({ pid: Number(pid), args: ['987'] })]).toEqual([
      130,
      'interrupted',
      false,
    ]);
    const { scheduler, byFleet } = settingsInEffect(readState('default'));
    expect([scheduler, byFleet]).toEqual([undefined, undefined]);
  },
);

test("a StatefulSet's claims go with the play", async () => {
  const set = { ...deployment('db', 1), kind: 'StatefulSet' };
  save('db.json', { ...set, spec: { ...set.spec, volumeClaimTemplates: [claim('data')] } });
  const steps = [{ apply: 'db.json' }, { run: ['kubectl', 'wait', '--for=create', 'pvc/data-db-0'] }];
  await output(['play', '-f', saved('stateful', { nodes: nodes(1) }, [...steps, { delete: 'db.json' }])]);
  expect(names(await select('persistentvolumeclaims', ''))).toEqual([]);
});

test('a program in the background that fails ends the play', async () => {
  const file = saved('crash', {}, [{ run: ['sh', '-c', 'exit 3'], background: true }, { wait: '1h' }]);
  await expect(play(file)).rejects.toThrow('sh failed with exit code 3');
});

test('two plays at once keep to their own rules and admission, and leave none behind', async () => {
  const rules = (rule) => ({
    apiVersion: 'fake-nodes/v1alpha1',
    kind: 'PodLifecycle',
    spec: { rules: [rule] },
  });
  const meet = (own, other) => ({
    run: ['sh', '-c', `touch ${own}.here; until [ -f ${other}.here ]; do sleep 0.1; done`],
  });
  const playOf = (name, other, rule, options) => {
    // The second pod has no room, and runs only where all are admitted.
    const pods = [{ name: 'p', count: 0, placement: 'spread', requests: { cpu: 5 } }];
    const steps = [
      meet(name, other),
      { scale: { group: 'p', count: 2 } },
      { wait: 'settled' },
      look(`${name}.json`, `pods -l fake-nodes/fleet=${name}`),
      meet(`${name}2`, `${other}2`),
    ];
    return play(saved(name, { nodes: nodes(1), pods }, steps, rules(rule)), options);
  };
  const { settings } = readState('default');
  await Promise.all([
    playOf('left', 'right', { runTime: '0s' }, { admitAll: true, with: 'events' }),
    playOf('right', 'left', { runTime: '0s', failure: { share: '100%' } }, {}),
  ]);
  const phasesOf = (name) => seen(`${name}.json`).map(({ status }) => status.phase);
  expect([phasesOf('left'), phasesOf('right')]).toEqual([
    ['Succeeded', 'Succeeded'],
    ['Failed', 'Failed'],
  ]);
  expect([readState('default').settings, readState('default').plays]).toEqual([settings, {}]);
  expect(readState('default').processes.run.args.join(' ')).not.toMatch(/--with|--admit-all/);
});

const FAILING = {
  apiVersion: 'fake-nodes/v1alpha1',
  kind: 'PodLifecycle',
  spec: { rules: [{ runTime: '0s', failure: { share: '100%' } }] },
};

test('a play that starts while another command restarts the kubelet still gets its rules', async () => {
  const pods = [{ name: 'p', count: 0, placement: 'spread' }];
  const steps = [{ scale: { group: 'p', count: 1 } }, { wait: 'settled' }, look('late.json', 'pods')];
  const file = saved('late', { nodes: nodes(1), pods }, steps, FAILING);
  const warnings = [];
  const [playing] = await withClusterLock('default', {}, async () => {
    const state = readState('default');
    await stopComponents(state, ['run'], 0);
    const claims = watch(dirname(clusterFolder('default')));
    const started = play(file, { onWarning: (warning) => warnings.push(warning) });
    await once(claims, 'change');
    claims.close();
    await startComponents(state, ['run'], {});
    return [started];
  });
  await playing;
  expect(seen('late.json').map(({ status }) => status.phase)).toEqual(['Failed']);
  expect(warnings).toEqual([]);
});

test('the rules of a play that is killed go with it, with no further command', async () => {
  const child = fakeNodes(['play', '-f', saved('killed', {}, [{ wait: '1h' }], FAILING)]);
  await said(child, /Creating the fleet/);
  expect(Object.keys(readState('default').plays)).toEqual(['killed']);
  child.kill('SIGKILL');
  await child;
  await expect.poll(() => readState('default').plays, { timeout: 20_000 }).toEqual({});
  await withClusterLock('default', { signal: AbortSignal.timeout(20_000) }, async () => {
    expect(isRunning(readState('default').processes.run)).toBe(true);
  });
});

test("apply's rules replace those that a play kept for the fleet", async () => {
  const fleet = { nodes: nodes(1) };
  await play(saved('renewed', fleet, [{ wait: '0s' }], FAILING), { keep: true });
  const rules = { ...FAILING, spec: { rules: [{ startDelay: '0s' }] } };
  await json(['apply', '-f', saveAll('renewed.yaml', fleetDocument('renewed', fleet), rules)]);
  const { lifecycle, byFleet } = settingsInEffect(readState('default'));
  expect([lifecycle.rules, byFleet]).toEqual([[{ startDelay: '0s' }], {}]);
  await json(['delete', '--name', 'renewed']);
});

test("a play's --admit-all is for its own fleet, and stays with a kept one until that is deleted", async () => {
  const crowded = {
    nodes: nodes(1),
    pods: [{ name: 'p', count: 2, placement: 'spread', requests: { cpu: 5 } }],
  };
  await play(saved('kept', crowded, [{ wait: '0s' }]), { admitAll: true, keep: true });
  expect((await outcome(['create', '-f', saveFleet('beside', crowded), '--wait'])).notReady).toMatchObject([
    { cause: expect.stringContaining('OutOfcpu') },
  ]);
  expect(Object.keys(readState('default').plays)).toEqual(['kept']);
  for (const name of ['kept', 'beside']) await json(['delete', '--name', name]);
  expect(readState('default').plays).toEqual({});
});

test("a scheduler of one's own places the pods, and with no other kubelet the play is one", async () => {
  await kill('run');
  const binding =
    '{"apiVersion":"v1","kind":"Binding","metadata":{"name":"%s"},"target":{"name":"own-node-000001"}}';
  const script = `for pod in $(kubectl get pods -l fake-nodes/fleet=own -o name); do printf '${binding}' \${pod#pod/} | kubectl create --raw /api/v1/namespaces/default/bindings -f -; done; exec sleep 987`;
  const fleet = { nodes: nodes(3), pods: [{ name: 'pod', count: 2, schedulerName: 'mine' }] };
  const { metrics } = await play(
    saved('own', fleet, [{ run: ['sh', '-ec', script], background: true }, { wait: 'ready' }]),
    { namespace: 'default' },
  );
  expect(metrics).toMatchObject({ pods: { scheduled: 2, ready: 2, pending: 0 }, nodes: { used: 1 } });
});
