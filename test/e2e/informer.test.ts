import { describe, expect, onTestFinished, test } from 'vitest';
import { NODES } from '../../src/api/resource.js';
import { Connection } from '../../src/kube/http/connection.js';
import { patch } from '../../src/kube/operations.js';
import { Informer } from '../../src/kube/watch/informer.js';
import { api } from '../support/api.js';
import { kubectl } from '../support/cli.js';
import { useCluster } from '../support/cluster.js';
import { startProxy } from '../support/proxy.js';

useCluster();

const addNode = (name, labels, status) =>
  api('/api/v1/nodes', 'POST', { metadata: { name, labels }, status });
const errorEvent = (code) => `${JSON.stringify({ type: 'ERROR', object: { code, message: 'no' } })}\n`;

async function clientOf(kubeconfig) {
  const [connection, stopper] = [await Connection.open({ kubeconfig }), new AbortController()];
  onTestFinished(() => {
    stopper.abort();
    return connection.close();
  });
  return { connection, signal: stopper.signal };
}

/** Follows the nodes labelled `set`. `answer` may stand in for the nth watch. */
async function follow(set, answer = () => false, options = {}) {
  const requests = [];
  const { kubeconfig } = await startProxy(async ({ url, response, pass }) => {
    const type = url.includes('watch=true') ? 'watch' : 'list';
    const nth = requests.filter((request) => request.type === type).length;
    requests.push({ type, at: performance.now() });
    if (type === 'list' || !(await answer(response, nth))) await pass();
  });
  const informer = await Informer.list(await clientOf(kubeconfig), NODES, {
    query: { labelSelector: `set=${set}` },
    keep: ({ metadata }) => metadata.labels.rack ?? 'none',
    ...options,
  });
  const told = { changes: [], gaps: 0, troubles: [] };
  informer.subscribe({
    onChange: ({ key, before, now, isInitial }) =>
      told.changes.push(`${key} ${before} ${now}${isInitial ? ' initial' : ''}`),
    onGap: () => told.gaps++,
    onTrouble: ({ status }) => told.troubles.push(status),
  });
  return {
    informer,
    told,
    requests,
    following: informer.follow(),
    types: () => requests.map(({ type }) => type),
  };
}

test('one list and one watch serve every handler and index', async () => {
  await addNode('a1', { set: 'a', rack: 'x' });
  const { informer, told, types } = await follow('a');
  const inRack = informer.index((rack) => rack);
  await addNode('a2', { set: 'a', rack: 'x' });
  await api('/api/v1/nodes/a1', 'PATCH', { metadata: { labels: { rack: 'y' } } });
  await api('/api/v1/nodes/a2', 'DELETE');
  await expect
    .poll(() => told.changes)
    .toEqual(['a1 undefined x initial', 'a2 undefined x', 'a1 x y', 'a2 x undefined']);
  expect([[...inRack('x')], [...inRack('y')], types(), informer.outOfTouchSince]).toEqual([
    [],
    ['a1'],
    ['list', 'watch'],
    undefined,
  ]);
});

test('after 410 it lists again, catches up with what it missed, and owns up to the gap', async () => {
  await addNode('b2', { set: 'b' });
  const { told, types } = await follow('b', async (response, nth) => {
    if (nth > 0) return false;
    await addNode('b1', { set: 'b' });
    await api('/api/v1/nodes/b2', 'DELETE');
    return response.end(errorEvent(410));
  });
  await expect.poll(types).toEqual(['list', 'watch', 'list', 'watch']);
  await expect.poll(() => told.gaps).toBeGreaterThan(0);
  expect(told).toMatchObject({
    changes: ['b2 undefined none initial', 'b2 none undefined', 'b1 undefined none'],
    troubles: [],
  });
});

test('a quiet watch whose version has grown too old has missed nothing, so there is no gap', async () => {
  await addNode('quiet', { set: 'quiet' });
  const { told, types, informer } = await follow(
    'quiet',
    (response, nth) => nth === 0 && response.end(errorEvent(410)),
  );
  await expect
    .poll(() => [types(), informer.outOfTouchSince])
    .toEqual([['list', 'watch', 'list', 'watch'], undefined]);
  expect(told).toMatchObject({ gaps: 0, troubles: [] });
});

test.each([
  ['429 as an event', 'c', (response) => response.end(errorEvent(429))],
  [
    '429 as a reply',
    'd',
    (response) => response.writeHead(429, { 'retry-after': 1 }).end('Too many requests'),
  ],
])('after %s it waits, and goes on with no list', async (_, set, refuse) => {
  const { informer, requests, types } = await follow(set, (response, nth) => nth === 0 && refuse(response));
  await addNode(`${set}1`, { set });
  await expect.poll(() => informer.cache.size).toBe(1);
  expect(types()).toEqual(['list', 'watch', 'watch']);
  expect(requests[2].at - requests[0].at).toBeGreaterThan(790);
});

test('other errors are told, and each makes it wait longer before it lists again', async () => {
  const { told, requests } = await follow('e', (response, nth) => nth < 2 && response.end(errorEvent(500)));
  await expect.poll(() => requests.length).toBe(6);
  const [first, second, third] = requests.filter(({ type }) => type === 'list').map(({ at }) => at);
  expect(second - first).toBeGreaterThan(790);
  expect(third - first).toBeGreaterThan(790 + 1600);
  expect(told.troubles).toEqual([500, 500]);
});

test('a forbidden watch is a failure, unless it may poll', async () => {
  const forbid = (response) => response.writeHead(403).end();
  await expect((await follow('f', forbid)).following).rejects.toMatchObject({ status: 403 });
  const { informer } = await follow('f', forbid, { mayPoll: true });
  await addNode('f1', { set: 'f' });
  await expect.poll(() => informer.cache.size).toBe(1);
});

describe('a patch holds only for the object as it was seen', () => {
  const added = { type: 'New', status: 'True' };
  test.each([
    ['merge', { status: { conditions: [added] } }, ['New']],
    ['strategic', { status: { conditions: [added] } }, ['New', 'Old']],
    ['json', [{ op: 'add', path: '/status/conditions/-', value: added }], ['New', 'Old']],
  ])('%s', async (type, body, conditions) => {
    const { metadata } = await addNode(type, {}, { conditions: [{ type: 'Old', status: 'True' }] });
    const client = await clientOf();
    await patch(client, NODES, metadata, { type, body }, 'status');
    await expect(patch(client, NODES, metadata, { type, body }, 'status')).rejects.toMatchObject({
      status: 409,
    });
    expect((await api(`/api/v1/nodes/${type}`)).status.conditions.map((each) => each.type).sort()).toEqual(
      conditions,
    );
  });
});

test('the local cluster serves a watch that names no version, as clients in other languages send', async () => {
  for (const query of ['', '&resourceVersion=0&allowWatchBookmarks=true'])
    expect(await kubectl(`get --raw /api/v1/namespaces?watch=true&timeoutSeconds=1${query}`)).toMatch(
      /^\{"type":"ADDED"/,
    );
});
