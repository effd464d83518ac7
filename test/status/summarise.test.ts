import { expect, test } from 'vitest';
import { pendingReason } from '../../src/api/conditions.js';
import { Census } from '../../src/observe/cluster-snapshot.js';
import { isBeating } from '../../src/observe/leases.js';
import { summarise } from '../../src/status/summarise.js';
import { DOWN, history, PENDING } from '../support/history.js';

const ONE = { cpu: 1, memory: 0, gpu: 0, pods: 1 };

function statusOf(nodes, pods = {}, beating = undefined) {
  const census = new Census();
  const { node, pod } = history([census]);
  for (const [name, state] of Object.entries(nodes)) node(0, name, { fleet: 'f', ...state });
  for (const [key, state] of Object.entries(pods)) pod(0, key, { requests: ONE, ...state });
  return summarise(census, beating && new Set(beating), undefined);
}

test('pods that wait for a node count for the fleets that they could be meant for', () => {
  const held = { ...PENDING, passesFence: false, pendingReason: '2 node(s) had untolerated taint(s)' };
  const { fleets, pending } = statusOf(
    { a: {}, b: { fleet: 'g' } },
    { held, chooser: { ...PENDING, wantsFleet: 'g' }, stranger: { ...PENDING, passesFence: false } },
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
])('kept alive: %j with leases %j', (nodes, beating, keptAlive) =>
  expect(statusOf(nodes, {}, beating).fleets[0].keptAlive).toBe(keptAlive),
);

test('a lease that has missed a renewal is not beating, although it has not expired', () => {
  const lease = { spec: { renewTime: new Date(0).toISOString(), leaseDurationSeconds: 200 } };
  expect([isBeating(lease, 53_000), isBeating(lease, 60_000), isBeating({}, 0)]).toEqual([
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
