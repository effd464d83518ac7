import { expect, test } from 'vitest';
import { failureAnnotations } from '../../src/fleet/node/failure.js';
import { LeaseController } from '../../src/kubelet/node/lease-controller.js';
import { fakeKubelet } from '../support/kubelet.js';

const node = (name, annotations = {}) => ({
  metadata: {
    name,
    uid: name,
    annotations,
    labels: { 'app.kubernetes.io/managed-by': 'fake-nodes', 'fake-nodes/fleet': name[0] },
  },
});

/** A controller in front of leases that refuse a write of an old version, as the API server's do. */
async function start(isTaken = () => false, maySkip = false) {
  const leases = new Map();
  let version = 0;
  const store = (name, spec) =>
    leases.set(name, { metadata: { name, resourceVersion: String(++version) }, spec }).get(name);
  const kubelet = fakeKubelet(({ method, path, body }) => {
    const name = method === 'POST' ? body.metadata.name : /leases\/([^?]+)/.exec(path)?.[1];
    if (method === 'GET') return name ? (leases.get(name) ?? 404) : { metadata: {}, items: [] };
    return body.metadata.resourceVersion === leases.get(name)?.metadata.resourceVersion
      ? store(name, body.spec)
      : 409;
  });
  await LeaseController.start(kubelet.context, { isTaken, maySkip });
  const renewalsOf = (name) =>
    kubelet.writes().flatMap(({ body, at }) => (body.spec.holderIdentity === name ? at : []));
  return { ...kubelet, nodes: kubelet.context.nodes, store, renewalsOf };
}

test('the first node of each fleet gets its lease at once, whatever its name, and all four times in 40 s', async () => {
  const { nodes, clock, renewalsOf } = await start();
  for (const name of ['a7', 'a8', 'b3']) nodes.put(node(name));
  await clock.advance(0);
  expect(['a7', 'a8', 'b3'].map(renewalsOf)).toEqual([[0], [], [0]]);
  await clock.advance(60_000);
  const times = renewalsOf('a8');
  expect(times[0]).toBeLessThanOrEqual(10_500);
  expect(times.length).toBeGreaterThanOrEqual(5);
  for (const [index, at] of times.slice(1).entries())
    expect(Math.abs(at - times[index] - 10_250)).toBeLessThanOrEqual(750);
});

test('a node that dies or is deleted is renewed no more', async () => {
  const { nodes, clock, writes } = await start();
  for (const name of ['a', 'b']) nodes.put(node(name));
  await clock.advance(1000);
  nodes.put(node('a', failureAnnotations({ until: Infinity, mode: 'unreachable', detectAt: Infinity })));
  nodes.drop('b');
  await clock.advance(120_000);
  expect(writes().map(({ at }) => at)).toEqual([0, 0]);
});

test('a node whose lease another renews is hidden, until that has stopped for half the duration', async () => {
  const { nodes, clock, store, renewalsOf } = await start();
  nodes.put(node('a'));
  await clock.advance(5000);
  store('a', {
    holderIdentity: 'kwok',
    leaseDurationSeconds: 40,
    renewTime: new Date(clock.now()).toISOString(),
  });
  await clock.advance(19_500);
  expect([[...nodes.hidden.keys()], renewalsOf('a').length]).toEqual([['a'], 2]);
  await clock.advance(1000);
  expect([[...nodes.cache.keys()], renewalsOf('a').length]).toEqual([['a'], 3]);
});

test('a node of an earlier kubelet on this machine is hidden at once, and taken over when that ends', async () => {
  let isRunning = true;
  const { nodes, clock, writes } = await start(() => isRunning);
  nodes.put(node('a'));
  expect(nodes.cache.size).toBe(0);
  await clock.advance(60_000);
  expect(writes()).toEqual([]);
  isRunning = false;
  await clock.advance(3500);
  expect([nodes.cache.size, writes().length]).toEqual([1, 1]);
});

test.each([
  [
    'a busy local cluster gets every other renewal',
    { maySkip: true, changes: 100, count: 1000 },
    18_000,
    21_000,
  ],
  ['a quiet one gets all', { maySkip: true, changes: 0, count: 1000 }, 9000, 11_000],
  ['one with few nodes gets all', { maySkip: true, changes: 100, count: 50 }, 9000, 11_000],
  ['any other cluster gets all', { maySkip: false, changes: 100, count: 1000 }, 9000, 11_000],
])('%s', async (_, { maySkip, changes, count }, least, most) => {
  const { nodes, clock, context, renewalsOf } = await start(undefined, maySkip);
  for (let n = 0; n < count; n++) nodes.put(node(`a${n}`));
  for (let tick = 0; tick < 100; tick++) {
    context.activity.changes += changes;
    await clock.advance(500);
  }
  const gapsOf = (name) =>
    renewalsOf(name)
      .slice(1)
      .map((at, index) => at - renewalsOf(name)[index]);
  const gaps = ['a1', 'a20', 'a49'].flatMap(gapsOf);
  expect(gaps.length).toBeGreaterThanOrEqual(3);
  expect(Math.min(...gaps)).toBeGreaterThanOrEqual(least);
  expect(Math.max(...gaps)).toBeLessThanOrEqual(most);
  expect(Math.max(...gapsOf('a0'))).toBeLessThanOrEqual(11_000);
});

test('in a busy cluster, the lease of a failed node lasts until its failure is to be detected', async () => {
  const { nodes, clock, context, renewalsOf } = await start(undefined, true);
  const annotations = failureAnnotations({
    until: Infinity,
    mode: 'unreachable',
    detectAt: clock.now() + 70_000,
  });
  for (let n = 0; n < 1000; n++) nodes.put(node(`a${n}`, annotations));
  for (let tick = 0; tick < 140; tick++) {
    context.activity.changes += 100;
    await clock.advance(500);
  }
  const last = Array.from({ length: 50 }, (_, n) => renewalsOf(`a${n}`).at(-1));
  expect(Math.min(...last) + 40_000).toBeGreaterThanOrEqual(69_000);
  expect(Math.max(...last)).toBeLessThanOrEqual(50_000);
});
