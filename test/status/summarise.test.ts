import { expect, test } from 'vitest';
import { pendingReason } from '../../src/api/status.js';
import { ClusterSnapshot } from '../../src/observe/cluster-snapshot.js';
import { isLeaseFresh } from '../../src/observe/leases.js';
import { summarise } from '../../src/status/summarise.js';
import { DOWN, history, PENDING } from '../support/history.js';

const ONE = { cpu: 1, memory: 0, gpu: 0, pods: 1 };

function statusOf(nodes, pods = {}, freshLeases = undefined) {
  const snapshot = new ClusterSnapshot();
  const { node, pod } = history([snapshot]);
  for (const [name, state] of Object.entries(nodes)) node(0, name, { fleet: 'f', ...state });
  for (const [key, state] of Object.entries(pods)) pod(0, key, { requests: ONE, ...state });
  return summarise(snapshot, freshLeases && new Set(freshLeases), undefined);
}

test('pods that wait for a node count for the fleets that they could be meant for', () => {
  const held = { ...PENDING, toleratesFakeTaint: false, pendingReason: '2 node(s) had untolerated taint(s)' };
  const { fleets, pending } = statusOf(
    { a: {}, b: { fleet: 'g' } },
    { held, chooser: { ...PENDING, wantsFleet: 'g' }, stranger: { ...PENDING, toleratesFakeTaint: false } },
  );
  expect(fleets.map(({ pods }) => pods)).toEqual([{ Pending: 1 }, { Pending: 2 }]);
  expect(pending).toMatchObject([
    { first: 'held', lackToleration: 1 },
    { first: 'chooser', lackToleration: 0 },
  ]);
});

test('a node with only DaemonSet pods, or finished ones, is empty', () => {
  const { fleets } = statusOf(
    { a: {}, b: {}, c: {} },
    {
      daemon: { nodeName: 'a', owner: { kind: 'DaemonSet' } },
      done: { nodeName: 'b', requests: undefined },
      web: { nodeName: 'c' },
    },
  );
  expect(fleets).toMatchObject([{ empty: 2, resources: { pods: { requested: 2 } } }]);
});

test.each([
  [{ a: {}, b: {} }, ['b'], true],
  [{ a: {}, b: {} }, ['other'], false],
  [{ a: DOWN }, [], undefined],
  [{ a: {} }, undefined, undefined],
])('kept alive: %j with leases %j', (nodes, freshLeases, keptAlive) =>
  expect(statusOf(nodes, {}, freshLeases).fleets[0].keptAlive).toBe(keptAlive),
);

test('a lease that has missed a renewal is not beating, although it has not expired', () => {
  const lease = { spec: { renewTime: new Date(0).toISOString(), leaseDurationSeconds: 200 } };
  expect([isLeaseFresh(lease, 53_000), isLeaseFresh(lease, 60_000), isLeaseFresh({}, 0)]).toEqual([
    true,
    false,
    false,
  ]);
});

test('one reason reads the same however the scheduler ends it', () => {
  const reasons = [
    '',
    '.',
    '. preemption: 0/1 nodes are available.',
    '. no new claims to deallocate, preemption: no.',
  ].map((end) =>
    pendingReason({
      status: { conditions: [{ type: 'PodScheduled', message: `1 Insufficient nvidia.com/gpu${end}` }] },
    }),
  );
  expect(new Set(reasons)).toEqual(new Set(['1 Insufficient nvidia.com/gpu']));
});
