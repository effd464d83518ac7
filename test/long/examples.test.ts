// Each example is run by the command that stands at its top.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { compareSchedulers, report, startCluster } from '../../src/index.js';
import { api } from '../support/api.js';
import { json, output } from '../support/cli.js';
import { useCluster } from '../support/cluster.js';
import { inProject } from '../support/files.js';

useCluster(['controllers', 'scheduler', 'run']);

function commandOf(file) {
  const [, line] = /^# +fake-nodes (.*)/m.exec(readFileSync(inProject('examples', file), 'utf8'));
  return line.split(' ').map((word) => (word.startsWith('examples/') ? inProject(word) : word));
}

test('a spot reclaim', async () => {
  expect(await output(commandOf('spot-reclaim/scenario.yaml'))).toMatch(
    /^Met every expectation. shop\/web had too few ready pods .* of 24.*12 at the start.* 8 at the end/s,
  );
  await api('/api/v1/namespaces/shop', 'GET', undefined, [404]).then(({ code }) => expect(code).toBe(404));
});

test('a batch queue', async () => {
  const answer = await output(commandOf('batch-queue/scenario.yaml'));
  // The Jobs want 24 completions, and each preempted pod is made once more.
  const [created, preempted] = /(\d+) created.* 24 succeeded, (\d+) preempted/
    .exec(answer)
    .slice(1)
    .map(Number);
  expect(created).toBe(24 + preempted);
  expect(answer).toMatch(
    new RegExp(`routine +${20 + preempted} +\\d+ +${preempted} .*urgent +4 +4 +0 `, 's'),
  );
});

test('a rolling upgrade', async () => {
  const answer = await output(commandOf('rolling-upgrade/scenario.yaml'));
  expect(answer).toMatch(/default\/guarded +12 +1[01] /);
  expect(answer).toMatch(/default\/unguarded +12 +\d+ /);
});

test('churn', async () => {
  // Eight rounds of a tenth of 20.
  expect(await output([...commandOf('churn.yaml'), '--count', '5', '--pods', '20'])).toMatch(
    /16 created.*Wait for a node: p50/s,
  );
});

test('two scheduler configs', async () => {
  const args = [...commandOf('packing/scenario.yaml').with(-1, '1'), '--count', '32', '--out', 'runs.json'];
  // 160 small pods are five on every node, or fill ten nodes and leave 20 for a large one each.
  expect(await output(args)).toMatch(/pods.pending +20 +0 .*nodes.used +32 +30 /s);
  expect((await json('report runs.json')).map(({ label }) => label)).toEqual([
    'default.yaml',
    'most-allocated.yaml',
  ]);
  expect((await json('cluster list')).clusters).toHaveLength(1);
});

test('the library compares configs too, and names no winner by one run', async () => {
  const [scenario, config] = ['scenario', 'most-allocated'].map((name) =>
    inProject(`examples/packing/${name}.yaml`),
  );
  const recordings = await compareSchedulers(scenario, { schedulerConfigs: [config], count: 32 });
  expect(recordings).toMatchObject([{ label: 'most-allocated.yaml', metrics: { nodes: { used: 30 } } }]);
  const other = {
    ...recordings[0],
    label: 'other',
    metrics: { ...recordings[0].metrics, nodes: { ...recordings[0].metrics.nodes, used: 32 } },
  };
  expect((await report([...recordings, other])).verdict).toContain('no winner is named');
});

test('a cluster that is disposed of goes only if startCluster made it', async () => {
  const statesNow = async () =>
    (await json('cluster list')).clusters.map(({ name, state }) => `${name} ${state}`);
  const use = async (options) => {
    const cluster = await startCluster(options);
    await cluster[Symbol.asyncDispose]();
  };
  const kept = await startCluster({ name: 'kept', scheduler: false });
  await use({ name: 'kept' });
  await use({ name: 'brief', kubeVersion: (await json('cluster list')).clusters[0].kubeVersion });
  expect(await statesNow()).toEqual(['default running', 'kept running']);
  await kept.stop();
  await use({ name: 'kept' });
  expect(await statesNow()).toEqual(['default running', 'kept stopped']);
  await kept.down();
  await expect(startCluster({ kubeVersion: '1.2.3' })).rejects.toThrow('1.2');
});
