import { expect, test } from 'vitest';
import { DisplacedPods } from '../../src/outage/displaced-pods.js';
import { DOWN, history, PENDING } from '../support/history.js';

const of = (kind) => ({ owner: { kind, uid: kind } });
const RUNS = { phase: 'Running', isReady: true, nodeName: 'good' };
const NONE = { replaced: 0, unplaced: 0, stranded: 0, returned: 0, waiting: 0 };

/** These pods are on the node "bad", which fails at 1,000 ms. */
function outage(pods) {
  const displacedPods = new DisplacedPods(['bad']);
  const told = history([displacedPods]);
  for (const name of ['good', 'bad']) told.node(0, name);
  for (const [key, pod] of Object.entries(pods)) told.pod(0, key, { nodeName: 'bad', ...pod });
  displacedPods.failedAt = 1000;
  told.node(1000, 'bad', DOWN);
  return { ...told, displacedPods };
}

test('each pod of the node is counted once, by what became of it', () => {
  const { pod, displacedPods } = outage({
    ...{ a: of('ReplicaSet'), b: of('ReplicaSet'), c: of('ReplicaSet'), d: of('ReplicaSet') },
    ...{
      bare: {},
      set: of('StatefulSet'),
      daemon: of('DaemonSet'),
      done: { ...of('Job'), phase: 'Succeeded' },
    },
    elsewhere: { ...of('ReplicaSet'), nodeName: 'good' },
  });
  for (const key of ['a', 'b', 'c']) {
    pod(2000, key, { isTerminating: true });
    pod(2000, `new-${key}`, { ...of('ReplicaSet'), ...PENDING });
  }
  pod(3000, 'new-a', RUNS);
  pod(5000, 'new-b', RUNS);
  pod(5000, 'new-c', { isUnschedulable: true });
  expect(displacedPods.report()).toEqual({
    ...{ displaced: 6, replaced: 2, unplaced: 1, stranded: 2, returned: 0, waiting: 1 },
    seconds: { p50: 2, p99: 4, all: 4 },
  });
  expect(displacedPods.isSettled(60_000)).toBe(false);
});

test("a Job's ordinary next pods are no replacements while its displaced ones stay", () => {
  const { pod, displacedPods } = outage({ stuck: of('Job') });
  pod(2000, 'next', { ...of('Job'), ...RUNS });
  pod(3000, 'next', { phase: 'Succeeded' });
  pod(3000, 'later', { ...of('Job'), ...PENDING });
  expect(displacedPods.anyAwaitsEviction).toBe(true);
  pod(4000, 'stuck', { isTerminating: true });
  expect(displacedPods.anyAwaitsEviction).toBe(false);
  pod(5000, 'later', RUNS);
  expect(displacedPods.report()).toMatchObject({ ...NONE, displaced: 1, waiting: 1 });
  pod(9000, 'again', { ...of('Job'), ...RUNS });
  expect(displacedPods.report()).toMatchObject({ ...NONE, replaced: 1, seconds: { all: 8 } });
});

test('a replacement that is lost before it runs leaves the place open, and a refusal has to stand for a while', () => {
  const { pod, displacedPods } = outage({ a: of('ReplicaSet') });
  pod(2000, 'a', null);
  pod(2000, 'first', { ...of('ReplicaSet'), ...PENDING, nodeName: 'bad' });
  pod(3000, 'first', null);
  pod(3000, 'second', { ...of('ReplicaSet'), ...PENDING, isUnschedulable: true });
  expect(displacedPods.report()).toMatchObject({ ...NONE, displaced: 1, unplaced: 1 });
  expect([displacedPods.isSettled(4000), displacedPods.isSettled(7000)]).toEqual([false, true]);
});

test('a pod has returned only when its node is back', () => {
  const { node, pod, displacedPods } = outage({ a: of('ReplicaSet') });
  pod(2000, 'a', { isReady: false });
  node(3000, 'bad', { isReady: true, isFailed: false });
  expect(displacedPods.report()).toMatchObject({ ...NONE, waiting: 1 });
  pod(4000, 'a', { isReady: true });
  expect(displacedPods.report()).toMatchObject({ ...NONE, displaced: 1, returned: 1 });
});

test('a pod that is bound as the node fails is displaced, and one that finishes then is not', () => {
  const { pod, displacedPods } = outage({ finishing: of('Job') });
  pod(1001, 'finishing', { phase: 'Succeeded' });
  pod(1001, 'late', { ...PENDING, nodeName: 'bad' });
  expect(displacedPods.report()).toMatchObject({ ...NONE, displaced: 1, stranded: 1 });
});

test('the pods of a Job that has failed are stranded, whether it is heard of before their eviction or after', () => {
  const { pod, job, displacedPods } = outage({ a: of('Job'), b: of('Job') });
  pod(2000, 'a', { isTerminating: true });
  job(2001, 'Job', { hasFailed: true });
  pod(2002, 'b', { isTerminating: true });
  expect(displacedPods.report()).toMatchObject({ ...NONE, displaced: 2, stranded: 2 });
});
