import { expect, test } from 'vitest';
import { podState } from '../../src/observe/pod-state.js';
import { Readiness } from '../../src/observe/readiness.js';
import { WaitConditions } from '../../src/scenario/wait-conditions.js';
import { history, PENDING } from '../support/history.js';

const [NODE, POD, WEB] = [
  { kind: 'Node', key: 'n' },
  { kind: 'Pod', key: 'ns/p' },
  { kind: 'Deployment', key: 'ns/web' },
];
const causes = (readiness) => readiness.obstacles.map(({ cause }) => cause);

test('all must be ready at once, and each has the time at which it became so', () => {
  const readiness = new Readiness([NODE, POD]);
  const { node, pod } = history([readiness], false);
  expect(causes(readiness)).toEqual(Array(2).fill('not seen in the cluster'));
  node(1, 'n');
  pod(2, 'ns/p', PENDING);
  node(3, 'n', { obstacle: 'it is cordoned' });
  pod(4, 'ns/p', { phase: 'Running', obstacle: undefined });
  expect([readiness.isDecided, causes(readiness)]).toEqual([false, ['it is cordoned']]);
  node(5, 'n', { obstacle: undefined });
  expect([readiness.isDecided, readiness.readyAt(NODE), readiness.readyAt(POD)]).toEqual([true, 5, 4]);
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

test('for a benchmark once is enough, but a DaemonSet is timed by its last pod', () => {
  const daemons = { kind: 'DaemonSet', key: 'ns/d' };
  const readiness = new Readiness([POD, daemons], { isOnceEnough: true });
  const { pod, daemonSet } = history([readiness], false);
  pod(1, 'ns/p');
  pod(2, 'ns/p', null);
  daemonSet(3, 'ns/d', { wanted: 0, ready: 0 });
  expect([...readiness.idleDaemonSets]).toEqual(['ns/d']);
  daemonSet(4, 'ns/d', { wanted: 2, ready: 2 });
  expect([readiness.isDecided, readiness.readyAt(POD), readiness.readyAt(daemons)]).toEqual([true, 1, 4]);
  expect(readiness.idleDaemonSets.size).toBe(0);
});

test('a Job that the cluster removes stays what it was, and one that expires may have come and gone', () => {
  const jobs = ['done', 'failed', 'expired', 'lost'].map((key) => ({
    kind: 'Job',
    key,
    expires: key !== 'lost',
  }));
  const readiness = new Readiness(jobs);
  const { job } = history([readiness]);
  job(0, 'done');
  job(0, 'failed', { obstacle: 'it has failed' });
  readiness.excuseExpired();
  for (const key of ['done', 'failed']) job(1, key, null);
  expect(readiness.obstacles.map(({ key, cause }) => `${key}: ${cause}`)).toEqual([
    'failed: it has failed',
    'lost: not seen in the cluster',
  ]);
});

const container = (more) => ({ restartCount: 0, ready: false, state: { running: {} }, ...more });

test.each([
  ['is pending', { phase: 'Pending' }, 'Pending: bound to a node, but not started'],
  [
    'has yet to pass its probe',
    { phase: 'Running', containerStatuses: [container()] },
    'its containers have started, but are not ready',
  ],
  ['is ready', { phase: 'Running', containerStatuses: [container({ ready: true })] }, undefined],
  [
    'crashes on purpose',
    { phase: 'Running', containerStatuses: [container({ restartCount: 1 })] },
    undefined,
  ],
  ['has failed', { phase: 'Failed' }, undefined],
  ['was rejected', { phase: 'Failed', reason: 'OutOfcpu' }, 'its node has no room for it (OutOfcpu)'],
])('a pod that %s holds up --wait and a scenario alike', (_, status, cause) => {
  const [readiness, conditions] = [new Readiness([POD]), new WaitConditions([])];
  const { node, pod } = history([readiness, conditions]);
  node(0, 'n');
  pod(1, 'ns/p', podState({ metadata: {}, spec: { nodeName: 'n', containers: [] }, status }));
  const ofScenario = conditions.obstaclesTo('ready', [], { since: 0, now: 1 });
  expect([causes(readiness)[0], ofScenario[0]?.cause]).toEqual([cause, cause]);
});
