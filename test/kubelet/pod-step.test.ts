import { describe, expect, test } from 'vitest';
import { containerStatusesOf } from '../../src/api/status.js';
import { hasMovedOn } from '../../src/kubelet/pod/container-state.js';
import { compileLifecycle } from '../../src/kubelet/pod/lifecycle.js';
import { podStatus } from '../../src/kubelet/pod/pod-status.js';
import { nextPodStep } from '../../src/kubelet/pod/pod-step.js';
import { seededFraction } from '../../src/random.js';

const NETWORK = { hostIPs: ['192.0.2.1'], podIPs: ['248.0.0.1'] };
const podOf = (spec = {}, metadata = {}) => ({
  metadata: { name: 'p', uid: 'u', ...metadata },
  spec: { containers: [{ name: 'c', image: 'i' }], restartPolicy: 'Never', ...spec },
});
const OF_JOB = { ownerReferences: [{ kind: 'Job' }] };

/** Plays a pod's life on a pretend clock, and gives each state with its time. */
function play(pod, rules = [], steps = 4, { from = 0, ...admission } = {}) {
  const timingsOf = compileLifecycle({ rules });
  const runStates = [];
  for (let [now, since] = [from, from]; runStates.length < steps;) {
    const step = nextPodStep({ pod, timings: timingsOf(pod), since, now, ...admission });
    if (!step) break;
    if (step.type === 'wait') now = step.until;
    else if (step.type === 'remove') return [...runStates, `removed@${now}`];
    else {
      const before = { ...pod };
      pod.status = JSON.parse(JSON.stringify(podStatus(pod, step.containerState, NETWORK, now, admission)));
      if (hasMovedOn(before, pod)) since = now;
      runStates.push(`${step.containerState.unready?.length ? 'warming' : step.containerState.name}@${now}`);
    }
  }
  return runStates;
}

function started(...parts) {
  const pod = podOf(...parts);
  play(pod, [], 1);
  return pod;
}

const conditionIn = (pod, wanted) => pod.status.conditions.find(({ type }) => type === wanted);
const probed = (name, initialDelaySeconds) => ({ name, image: 'i', readinessProbe: { initialDelaySeconds } });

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
  [
    'a rule holds in its namespaces',
    podOf({}, { namespace: 'a' }),
    [
      { namespaces: ['b'], startDelay: '1s' },
      { namespaces: ['a'], runTime: '2s' },
    ],
    ['running@0', 'finished@2000'],
  ],
  [
    "Helm's test ends",
    podOf({}, { annotations: { 'helm.sh/hook': 'test' } }),
    [],
    ['running@0', 'finished@1000'],
  ],
  [
    'a pod is Ready some time after it runs',
    podOf(),
    [{ readyDelay: '2s', runTime: '5s' }],
    ['warming@0', 'running@2000', 'finished@5000'],
  ],
  [
    'a rule can leave the probes out',
    podOf({ containers: [probed('a', 7)] }),
    [{ readyDelay: '0s' }],
    ['running@0'],
  ],
  [
    'a readiness probe with no delay is tried at once',
    podOf({ containers: [probed('a', 0)] }),
    [],
    ['running@0'],
  ],
  [
    'a deadline ends a pod that runs',
    podOf({ activeDeadlineSeconds: 3, restartPolicy: 'Always' }),
    [],
    ['running@0', 'finished@4000'],
  ],
  [
    'and one that never starts',
    podOf({ activeDeadlineSeconds: 3 }),
    [{ startDelay: 'forever' }],
    ['creating@0', 'finished@4000'],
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
  const pod = podOf({
    initContainers: [
      { name: 'init', image: 'i' },
      { name: 'sidecar', image: 'i', restartPolicy: 'Always' },
    ],
  });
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

test.each([
  [{ readinessProbe: { initialDelaySeconds: 20 } }, 20, 30],
  [{ readinessProbe: { initialDelaySeconds: 20, periodSeconds: 2, successThreshold: 3 } }, 24, 26],
  [
    {
      startupProbe: { initialDelaySeconds: 30, periodSeconds: 1 },
      readinessProbe: { initialDelaySeconds: 5 },
    },
    30,
    31,
  ],
  [{ startupProbe: { periodSeconds: 5 } }, 0, 5],
])('by default a container with %j is ready after %d to %d s', (probes, least, most) => {
  const [first, last] = play(podOf({ containers: [{ name: 'c', image: 'i', ...probes }] }), []);
  const seconds = Number(last.replace('running@', '')) / 1000;
  expect([first, seconds > least && seconds <= most]).toEqual(['warming@0', true]);
});

test('a container has not started until its startup probe is due', () => {
  const pod = podOf({ containers: [{ name: 'c', image: 'i', startupProbe: { initialDelaySeconds: 3 } }] });
  const hasStarted = () => play(pod, [{ probes: true }], 1) && pod.status.containerStatuses[0].started;
  expect([hasStarted(), hasStarted()]).toEqual([false, true]);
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

test.each([
  ['Always', 30, 5000, 'Succeeded', 0],
  ['Never', 30, 5000, 'Failed', 143],
  ['Always', 2, 2000, 'Failed', 137],
])(
  'a deleted pod that restarts %s, with %i s of grace, gets a last phase and then goes',
  (restartPolicy, grace, time, phase, exitCode) => {
    const pod = started({ restartPolicy });
    Object.assign(pod.metadata, { deletionTimestamp: 'now', deletionGracePeriodSeconds: grace });
    expect(play(pod, [{ terminationDelay: '5s' }])).toEqual([`finished@${time}`, `removed@${time}`]);
    expect(pod.status).toMatchObject({ phase, containerStatuses: [{ state: { terminated: { exitCode } } }] });
  },
);

test('a pod that has ended before its deadline keeps its phase, however late it is looked at', () => {
  const pod = started({ activeDeadlineSeconds: 60 });
  const timings = compileLifecycle({ rules: [{ runTime: '1s' }] })(pod);
  expect(nextPodStep({ pod, timings, since: 0, now: 100_000 }).containerState).toEqual({
    name: 'finished',
    exit: timings.exit,
  });
});

test.each([
  ['1s', [0, 10, 20, 40, 80, 160, 300, 300]],
  ['11m', [0, 0, 0, 0, 0, 0, 0, 0]],
])('a container that crashes after %s pauses as under a kubelet', (runTime, pauses) => {
  const times = play(podOf({ restartPolicy: 'Always' }), [{ runTime }], 17).map(
    (state) => state.split('@')[1] / 1000,
  );
  expect(pauses.map((_, n) => times[2 * n + 2] - times[2 * n + 1])).toEqual(pauses);
});

test('after a long run the pauses start again from the shortest', () => {
  const pod = podOf({ restartPolicy: 'Always' });
  expect(play(pod, [{ runTime: '1s' }], 9).at(-1)).toBe('running@74000');
  expect(play(pod, [{ runTime: '11m' }], 2, { from: 74_000 })).toEqual(['backOff@734000', 'running@734000']);
  expect(play(pod, [{ runTime: '1s' }], 2, { from: 734_000 })).toEqual(['backOff@735000', 'running@745000']);
});

test('a new image restarts that container alone, which then has to get ready again', () => {
  const pod = started({ containers: [probed('a', 0), probed('b', 0)] });
  const [a, b] = pod.status.containerStatuses;
  pod.spec.containers[1].image = 'registry:5000/shop:2';
  expect(play(pod, [{ readyDelay: '2s' }], 4, { from: 9000 })).toEqual(['warming@9000', 'running@11000']);
  const [sameA, newB] = pod.status.containerStatuses;
  expect(sameA).toEqual(a);
  expect(newB).toMatchObject({
    restartCount: 1,
    imageID: expect.stringMatching(/^registry:5000\/shop@sha256:\w{64}$/),
    lastState: { terminated: { containerID: b.containerID } },
  });
  expect(newB.containerID).not.toBe(b.containerID);
});

test.each([
  ['NotRequired', 0],
  ['RestartContainer', 1],
])('a resize waits for room, and follows the policy %s', (restartPolicy, restartCount) => {
  const resizePolicy = [{ resourceName: 'cpu', restartPolicy }];
  const pod = started({
    containers: [{ name: 'c', image: 'i', resizePolicy, resources: { requests: { cpu: '1' } } }],
  });
  pod.spec.containers[0].resources = { requests: { cpu: '2' } };
  expect(play(pod, [], 4, { resizeRefusal: { reason: 'Deferred', message: '' } })).toHaveLength(1);
  expect(pod.status.containerStatuses).toMatchObject([{ restartCount: 0, allocatedResources: { cpu: '1' } }]);
  expect(conditionIn(pod, 'PodResizePending').reason).toBe('Deferred');
  expect(play(pod)).toHaveLength(1);
  expect(pod.status.containerStatuses).toMatchObject([
    { restartCount, resources: { requests: { cpu: '2' } } },
  ]);
  expect(conditionIn(pod, 'PodResizePending')).toBeUndefined();
});

test('a server that drops the newer fields does not cause writes for ever', () => {
  const pod = started(
    { containers: [{ name: 'c', image: 'i', resources: { requests: { cpu: '1' } } }] },
    { generation: 2 },
  );
  delete pod.status.observedGeneration;
  delete pod.status.containerStatuses[0].resources;
  expect(play(pod)).toEqual([]);
});

test('whatever is done to a pod, its reports come to an end, and count each new container once', () => {
  const changes = [
    (pod, n) => (pod.spec.containers[n % 2].image += 'x'),
    (pod) => (pod.spec.initContainers[0].image += 'x'),
    (pod) => (pod.spec.initContainers[1].image += 'x'),
    (pod, n) => (pod.spec.containers[0].resources = { requests: { cpu: String(n) } }),
    (pod, n) => (pod.spec.ephemeralContainers ??= []).push({ name: `debug-${n}`, image: 'i' }),
    (pod) => (conditionIn(pod, 'Ready').status = 'False'),
  ];
  for (let seed = 0; seed < 100; seed++) {
    const initContainers = [
      { name: 'init', image: 'i' },
      { ...probed('sidecar', 1), restartPolicy: 'Always' },
    ];
    const pod = started({ initContainers, containers: [probed('a', 2), probed('b', 0)] }, { generation: 1 });
    for (let n = 0; n < 8; n++) {
      changes[Math.floor(seededFraction(seed, n) * changes.length)](pod, n);
      pod.metadata.generation++;
      expect(play(pod, [], 9).length).toBeLessThanOrEqual(
        1 + pod.spec.containers.length + (pod.spec.initContainers?.length ?? 0),
      );
    }
    expect([conditionIn(pod, 'Ready').status, pod.status.observedGeneration]).toEqual(['True', 9]);
    for (const { image, restartCount } of containerStatusesOf(pod))
      expect(restartCount).toBe(image.length - 1);
  }
});

describe('draws', () => {
  const courses = (seed) => {
    const timingsOf = compileLifecycle({ seed, rules: [{ runTime: '1s..2s', failure: { share: '10%' } }] });
    return Array.from({ length: 2000 }, (_, n) => timingsOf(podOf({}, { name: `p${n}` }))).map(
      ({ runTime, exit }) => ({ runTime, exit }),
    );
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
