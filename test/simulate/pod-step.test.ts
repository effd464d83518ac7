import { describe, expect, test } from 'vitest';
import { compileLifecycle } from '../../src/simulate/lifecycle.js';
import { podStatus } from '../../src/simulate/pod-status.js';
import { nextPodStep } from '../../src/simulate/pod-step.js';

const NETWORK = { hostIPs: ['192.0.2.1'], podIPs: ['248.0.0.1'] };
const podOf = (spec = {}, metadata = {}) => ({
  metadata: { name: 'p', uid: 'u', ...metadata },
  spec: { containers: [{ name: 'c', image: 'i' }], restartPolicy: 'Never', ...spec },
});
const OF_JOB = { ownerReferences: [{ kind: 'Job' }] };

/** Plays a pod's life on a pretend clock, and gives each state with its time. */
function play(pod, rules = [], steps = 4) {
  const courseOf = compileLifecycle({ rules });
  const runStates = [];
  for (let [now, since] = [0, 0]; runStates.length < steps;) {
    const step = nextPodStep(pod, courseOf(pod), since, now);
    if (!step) break;
    if (step.type === 'wait') now = step.until;
    else if (step.type === 'remove') return [...runStates, `removed@${now}`];
    else {
      pod.status = podStatus(pod, step.runState, NETWORK, now);
      runStates.push(`${step.runState.name}@${(since = now)}`);
    }
  }
  return runStates;
}

test.each([
  ['a plain pod runs for ever', podOf(), [], ['running@0']],
  ["a Job's pod succeeds after a second", podOf({}, OF_JOB), [], ['running@0', 'finished@1000']],
  [
    'a rule sets the delays',
    podOf(),
    [{ startDelay: '2s', runTime: '3s' }],
    ['creating@0', 'running@2000', 'finished@5000'],
  ],
  [
    'the first matching rule holds',
    podOf({}, OF_JOB),
    [{ selector: 'a=b', runTime: '1m' }, { runTime: 'forever' }],
    ['running@0'],
  ],
  [
    "kwok's annotation beats a rule",
    podOf({}, { annotations: { 'pod-complete.stage.kwok.x-k8s.io/delay': '7s' } }),
    [{ runTime: '1s' }],
    ['running@0', 'finished@7000'],
  ],
  [
    "kwok's annotation does not end a pod that would restart",
    podOf({ restartPolicy: 'Always' }, { annotations: { 'pod-complete.stage.kwok.x-k8s.io/delay': '7s' } }),
    [],
    ['running@0'],
  ],
  ['a pod may never start', podOf(), [{ startDelay: 'forever' }], ['creating@0']],
  [
    'restarts back off',
    podOf({ restartPolicy: 'Always' }),
    [{ runTime: '1s' }],
    ['running@0', 'backOff@1000', 'running@1000', 'backOff@2000'],
  ],
])('%s', (_, pod, rules, runStates) => expect(play(pod, rules)).toEqual(runStates));

test('a failure has its exit code and reason, and ends the sidecar too', () => {
  const pod = podOf({ initContainers: [{ name: 'init' }, { name: 'sidecar', restartPolicy: 'Always' }] });
  const rules = [{ failure: { share: '100%', exitCode: 137, reason: 'OOMKilled' } }];
  play(pod, rules, 1);
  expect(pod.status.initContainerStatuses.map(({ state }) => Object.keys(state)[0])).toEqual([
    'terminated',
    'running',
  ]);
  play(pod, rules);
  expect(pod.status).toMatchObject({
    phase: 'Failed',
    containerStatuses: [{ state: { terminated: { exitCode: 137, reason: 'OOMKilled' } } }],
    initContainerStatuses: [{}, { state: { terminated: { exitCode: 0 } } }],
  });
});

test('a readiness gate holds Ready back until someone opens it', () => {
  const pod = podOf({ readinessGates: [{ conditionType: 'lb' }] });
  const ready = () => pod.status.conditions.find(({ type }) => type === 'Ready').status;
  play(pod);
  expect(ready()).toBe('False');
  pod.status.conditions.push({ type: 'lb', status: 'True' });
  play(pod);
  expect(ready()).toBe('True');
});

test('a deleted pod goes after its termination delay, or its grace period if that is less', () => {
  for (const [grace, time] of [
    [30, 5000],
    [2, 2000],
  ]) {
    const pod = podOf();
    play(pod);
    Object.assign(pod.metadata, { deletionTimestamp: 'now', deletionGracePeriodSeconds: grace });
    expect(play(pod, [{ terminationDelay: '5s' }])).toEqual([`removed@${time}`]);
  }
});

describe('draws', () => {
  const courses = (seed) => {
    const courseOf = compileLifecycle({ seed, rules: [{ runTime: '1s..2s', failure: { share: '10%' } }] });
    return Array.from({ length: 2000 }, (_, n) => courseOf(podOf({}, { name: `p${n}` })));
  };
  test('keep to their range and share', () => {
    expect(courses(1).every(({ runTime }) => runTime >= 1000 && runTime <= 2000)).toBe(true);
    expect(courses(1).filter(({ exit }) => exit.exitCode).length / 2000).toBeCloseTo(0.1, 1);
  });
  test('follow the seed', () => {
    expect(courses(1)).toEqual(courses(1));
    expect(courses(1)).not.toEqual(courses(2));
  });
});
