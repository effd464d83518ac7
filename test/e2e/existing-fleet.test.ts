// Outages of a fleet that exists already: by a play, which puts back what it changed, and by the library.
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import {
  applyFleet,
  createFleet,
  defineFleet,
  deleteFleet,
  drainNodes,
  failNodes,
  play,
  recoverNodes,
  uncordonNodes,
} from '../../src/index.js';
import { api, membersOf, names, select } from '../support/api.js';
import { fakeNodes } from '../support/cli.js';
import { useCluster } from '../support/cluster.js';
import { saveAll } from '../support/files.js';
import { look, seen } from '../support/steps.js';
import { budget, deployment, podSpec } from '../support/workloads.js';

useCluster(['controllers', 'scheduler', 'run']);

const fleet = 'backdrop';
const node = (index) => `backdrop-node-00000${index}`;
const marksOf = ({ metadata, spec }) =>
  `${metadata.name.at(-1)}${'fake-nodes/failed' in metadata.annotations ? ' failed' : ''}${spec.unschedulable ? ' cordoned' : ''}`;
const stateNow = async () => ({
  nodes: (await membersOf(fleet)).map(marksOf),
  pods: (await membersOf(fleet, 'pods')).map(
    ({ metadata, spec, status }) => `${metadata.name} ${spec.nodeName} ${status.phase}`,
  ),
});

let backdrop;
beforeAll(async () => {
  backdrop = await defineFleet({
    name: fleet,
    nodes: [{ name: 'node', count: 6, zones: ['a', 'b', 'c', 'd', 'e', 'f'] }],
    pods: [{ name: 'bare', count: 6, placement: 'spread' }],
    manifests: [saveAll('web.yaml', deployment('web', 6))],
  });
  await createFleet(backdrop, { wait: true });
});

test('a play puts back the nodes and bare pods that it changed, also when a step fails', async () => {
  await failNodes({ fleet, node: node(3) });
  await api(`/api/v1/nodes/${node(4)}`, 'PATCH', { spec: { unschedulable: true } });
  const before = await stateNow();
  expect(before.nodes).toEqual(['0', '1', '2', '3 failed', '4 cordoned', '5']);

  const error = await play({
    steps: [
      { recover: { fleet } },
      { uncordon: { fleet } },
      {
        name: 'out',
        together: [
          { drain: { fleet, zone: 'a' } },
          { reclaim: { fleet, zone: 'b', notice: '1s' } },
          { wait: 'ready' },
        ],
      },
      look('web.json', 'pods -l app=web'),
      { fail: { fleet, group: 'node', zone: 'c' } },
      look('nodes.json', 'nodes'),
      look('pods.json', 'pods -l fake-nodes/group=bare'),
      { run: ['false'] },
      { drain: { fleet, zone: 'f' } },
    ],
  }).catch((thrown) => thrown);

  expect(error.message).toMatch(/"run false" failed[^.]*$/);
  expect(seen('nodes.json').map(marksOf)).toEqual(['0 cordoned', '2 failed', '3', '4', '5']);
  expect(seen('pods.json')).toHaveLength(4);
  // The wait was for the backdrop's Deployment, which the play did not make.
  const running = seen('web.json').filter(
    ({ metadata, status }) => !metadata.deletionTimestamp && status.phase === 'Running',
  );
  expect(running.filter(({ spec }) => ![node(0), node(1)].includes(spec.nodeName))).toHaveLength(6);
  await expect.poll(stateNow, { timeout: 15_000 }).toEqual(before);

  await recoverNodes({ fleet });
  expect(await uncordonNodes({ fleet })).toMatchObject({ nodes: [node(4)], updated: 1 });
  expect(await applyFleet(backdrop, { wait: true })).toMatchObject({ created: 0, updated: 0, unchanged: 13 });
});

test('a wrong choice, or a pod that could not be put back, is refused before the first write', async () => {
  const pod = {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: 'theirs' },
    spec: podSpec('1', { nodeName: node(5) }),
  };
  await api('/api/v1/namespaces/default/pods', 'POST', pod);
  onTestFinished(() => api('/api/v1/namespaces/default/pods/theirs?gracePeriodSeconds=0', 'DELETE'));
  const versions = async () => (await membersOf(fleet)).map(({ metadata }) => metadata.annotations);
  const before = await versions();
  for (const [choice, problem] of [
    [{ fleet: 'backdorp', count: 1 }, 'there is no fleet "backdorp" with nodes. The cluster has: backdrop'],
    [{ fleet, group: 'nodes' }, 'Did you mean "node"?'],
    [{ fleet, count: 7 }, 'asks for 7 of the matching nodes, and the earlier steps leave 6'],
    [{ fleet, zone: 'f' }, 'could not be put back: default/theirs'],
  ]) {
    const steps = [{ fail: { fleet, zone: 'a' } }, { drain: choice }];
    const playing = play({ fleet: { name: 'guest', nodes: [{ name: 'n' }] }, steps });
    await expect(playing).rejects.toMatchObject({
      name: 'InputError',
      message: expect.stringContaining(problem),
    });
  }
  expect([await versions(), await membersOf('guest')]).toEqual([before, []]);
});

test('pods that wait do not get the room of a bare pod, and the play fails if one has, or a node was deleted', async () => {
  const tight = await defineFleet({
    name: 'tight',
    nodes: [{ name: 'node', capacity: { cpu: 2 } }],
    pods: [{ name: 'bare', placement: 'spread', requests: { cpu: 2 } }],
  });
  await createFleet(tight, { wait: true });
  const onTight = {
    nodeSelector: { 'fake-nodes/fleet': 'tight' },
    tolerations: [{ key: 'kwok.x-k8s.io/node', operator: 'Exists' }],
  };
  const path = '/apis/apps/v1/namespaces/default/deployments';
  await api(path, 'POST', deployment('rival', 1, podSpec('2', onTight)));
  onTestFinished(() => Promise.all([api(`${path}/rival`, 'DELETE'), deleteFleet('tight')]));
  const phases = async () => (await membersOf('tight', 'pods')).map(({ status }) => status.phase);
  const all = { fleet: 'tight', percent: 100 };

  await play({ steps: [{ drain: all }] });
  await expect.poll(phases).toEqual(['Running']);
  const steps = [{ drain: all }, { uncordon: all }, { wait: { ready: ['default/rival'] } }];
  await expect(play({ steps })).rejects.toThrow('other pods have taken the room of its bare pods');
  expect([await phases(), (await membersOf('tight')).map(marksOf)]).toEqual([[], ['0']]);
  const deleted = [{ fail: all }, { run: ['kubectl', 'delete', 'node', 'tight-node-000000'] }];
  await expect(play({ steps: deleted })).rejects.toThrow(
    'tight-node-000000 failed: something else has deleted it',
  );
});

test('with keep, a play leaves the fleet as its steps did', async () => {
  await play({ steps: [{ fail: { fleet, percent: 50 } }] }, { keep: true });
  expect((await recoverNodes({ fleet })).updated).toBe(3);
});

test('drainNodes evicts the pods of its nodes, and fails while a budget holds one', async () => {
  await applyFleet(backdrop, { wait: true });
  const podsOn = async (name) => (await api(`/api/v1/pods?fieldSelector=spec.nodeName=${name}`)).items;
  const { length } = await podsOn(node(5));
  expect(await drainNodes({ fleet, zone: 'f' })).toMatchObject({
    nodes: [node(5)],
    updated: 1,
    evicted: length,
  });
  expect([length > 0, await podsOn(node(5))]).toEqual([true, []]);

  await api('/apis/policy/v1/namespaces/default/poddisruptionbudgets', 'POST', budget('web', 0));
  const held = (await select('pods', 'app=web')).find(({ status }) => status.phase === 'Running');
  const error = await drainNodes({ node: held.spec.nodeName, timeoutMs: 1000 }).catch((thrown) => thrown);
  expect(error).toMatchObject({
    code: 'incomplete',
    message: expect.stringContaining('budget allows no eviction'),
    summary: { evicted: 1 },
  });
  expect(names(await podsOn(held.spec.nodeName))).toContain(held.metadata.name);
  expect((await uncordonNodes()).updated).toBe(2);
  await expect(uncordonNodes()).rejects.toThrow('schedulable already');
  await expect(drainNodes({ fleet })).rejects.toThrow('say which nodes');
});

test('status --watch prints a line for each change, until it is interrupted', async () => {
  const watching = fakeNodes(['status', '--watch', '-o', 'json']);
  onTestFinished(() => watching.kill());
  const lines = watching[Symbol.asyncIterator]();
  const failedInNext = async () => JSON.parse((await lines.next()).value).fleets[0].failed;
  expect(await failedInNext()).toBe(0);
  await failNodes({ fleet, node: node(0) });
  while ((await failedInNext()) !== 1);
  watching.kill('SIGINT');
  expect((await watching).exitCode).toBe(0);
});
