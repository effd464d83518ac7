import { expect, test } from 'vitest';
import { Readiness } from '../../src/observe/readiness.js';
import { history, PENDING } from '../support/history.js';

const [NODE, POD, WEB] = [
  { kind: 'Node', key: 'n' },
  { kind: 'Pod', key: 'ns/p' },
  { kind: 'Deployment', key: 'ns/web' },
];
const causes = (readiness) => readiness.obstacles.map(({ cause }) => cause);

test('all must be ready at once, and each keeps the time at which it first was', () => {
  const readiness = new Readiness([NODE, POD]);
  const { node, pod } = history([readiness], false);
  expect(causes(readiness)).toEqual(Array(2).fill('not seen in the cluster'));
  node(1, 'n');
  pod(2, 'ns/p', PENDING);
  node(3, 'n', { obstacle: 'it is cordoned' });
  pod(4, 'ns/p', { phase: 'Running', pendingReason: undefined });
  expect([readiness.isDecided, causes(readiness)]).toEqual([false, ['it is cordoned']]);
  node(5, 'n', { obstacle: undefined });
  expect([readiness.isDecided, readiness.firstReadyAt(NODE), readiness.firstReadyAt(POD)]).toEqual([
    true,
    1,
    4,
  ]);
});

test('a namesake elsewhere does not count, nor does a pod that is gone again', () => {
  const readiness = new Readiness([POD]);
  const { pod } = history([readiness], false);
  pod(1, 'other/p');
  expect(readiness.isDecided).toBe(false);
  pod(2, 'ns/p');
  pod(3, 'ns/p', null);
  expect(causes(readiness)).toEqual(['not seen in the cluster']);
});

test('a failure for good ends the wait, as not ready', () => {
  const readiness = new Readiness([WEB, NODE]);
  history([readiness]).workload(1, 'ns/web', { obstacle: 'it has failed', hasFailed: true });
  expect([readiness.isDecided, readiness.obstacles.length]).toEqual([true, 2]);
});
