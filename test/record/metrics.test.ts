// Times are milliseconds. A recording starts at 1,000, and what happens at 0 was there before.
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { workloadId } from '../../src/api/resource.js';
import { Recorder } from '../../src/record/recorder.js';
import { DOWN, history, PENDING } from '../support/history.js';

const OPTIONS = { by: [], seesNodes: true, tellsDisruptions: true };
const cores = (cpu, more = {}) => ({ cpu, memory: 0, gpu: 0, pods: 1, ...more });
const RUNNING = { phase: 'Running', isReady: true, pendingReason: undefined };
const ended = (phase) => ({ phase, isReady: false, requests: undefined });
// The histogram has three digits.
const about = (seconds) => expect.closeTo(seconds, 2);

function recording({ filter = {}, before = () => {}, ...options } = {}) {
  const recorder = new Recorder(filter);
  const told = history([recorder]);
  told.node(0, 'a', { allocatable: cores(10, { pods: 10 }) });
  before(told);
  const open = (at) => {
    const meter = recorder.open(at, { ...OPTIONS, ...options });
    return (end) => recorder.close(meter, end);
  };
  const close = open(1000);
  return { ...told, recorder, open, close, end: (at) => close(at).metrics };
}

describe('pods', () => {
  test('a recording in which nothing happened has no figure that it did not measure', () => {
    const none = { count: 0, never: 0, p50: null, p90: null, p99: null, max: null };
    expect(recording({ before: ({ pod }) => pod(0, 'x/old', { nodeName: 'a' }) }).end(3000)).toMatchObject({
      seconds: 2,
      pods: {
        created: 0,
        scheduled: 0,
        ready: 0,
        succeeded: 0,
        failed: 0,
        preempted: 0,
        evicted: 0,
        pending: 0,
      },
      scheduleSeconds: none,
      startSeconds: none,
      scheduledPerSecond: { mean: null, peak: null },
      makespanSeconds: null,
    });
  });

  test('ten pods that wait 0.1 s to 1 s, and two that never get a node', () => {
    const { pod, close, recorder } = recording();
    for (let n = 1; n <= 12; n++) pod(2000, `x/p${n}`, PENDING);
    for (let n = 1; n <= 10; n++) pod(2000 + 100 * n, `x/p${n}`, { nodeName: 'a' });
    for (let n = 1; n <= 9; n++) pod(3500, `x/p${n}`, RUNNING);
    pod(3600, 'x/p11', null);
    const { metrics, distributions, series } = close(4000);
    expect(metrics).toMatchObject({
      pods: { created: 12, scheduled: 10, ready: 9, pending: 1 },
      scheduleSeconds: {
        count: 10,
        never: 2,
        p50: about(0.5),
        p90: about(0.9),
        p99: about(1),
        max: about(1),
      },
      startSeconds: { count: 9, never: 3, p50: about(1.5) },
      scheduledPerSecond: { mean: 10, peak: 10 },
    });
    expect(distributions.scheduleSeconds).toEqual(
      Array.from({ length: 10 }, (_, n) => [about((n + 1) / 10), about((n + 1) / 12)]),
    );
    expect(series.pending.slice(-3)).toEqual([
      [2, 2],
      [2.6, 1],
      [3, 1],
    ]);
    expect(recorder.pendingReasons()).toEqual([{ reason: 'no room', count: 1, first: 'x/p12' }]);
  });

  test('the peak rate is that of the fullest second, wherever it starts', () => {
    const { pod, end } = recording();
    const bindings = [2900, 2950, 3050, 3100, 12_000];
    for (const n of bindings.keys()) pod(2000, `x/p${n}`, PENDING);
    for (const [n, at] of bindings.entries()) pod(at, `x/p${n}`, { nodeName: 'a' });
    expect(end(20_000).scheduledPerSecond).toEqual({ mean: 0.5, peak: 4 });
  });

  test('a pod that is made with its node did not wait for one', () => {
    const { pod, end } = recording();
    pod(2000, 'x/p', { ...PENDING, nodeName: 'a' });
    pod(2300, 'x/p', RUNNING);
    expect(end(3000)).toMatchObject({
      pods: { scheduled: 1 },
      scheduleSeconds: { count: 0, never: 0, max: null },
      startSeconds: { count: 1, max: about(0.3) },
      scheduledPerSecond: { mean: null },
    });
  });

  test('a pod counts once, however its readiness or its node comes and goes', () => {
    const { pod, node, end } = recording({
      before: (told) => told.pod(0, 'x/old', { nodeName: 'a', isReady: false }),
    });
    pod(2000, 'x/p', { ...PENDING, nodeName: 'a' });
    for (const key of ['x/p', 'x/old']) pod(2100, key, RUNNING);
    node(2200, 'a', DOWN);
    node(2300, 'a', { isReady: true });
    expect(end(3000)).toMatchObject({ pods: { created: 1, ready: 1 }, startSeconds: { count: 1, never: 0 } });
  });

  test('a namesake is a new pod', () => {
    const { pod, end } = recording();
    pod(2000, 'x/p', PENDING);
    pod(2500, 'x/p', { uid: 'second' });
    pod(2600, 'x/p', { nodeName: 'a' });
    expect(end(3000)).toMatchObject({
      pods: { created: 2 },
      scheduleSeconds: { count: 1, never: 1, max: about(0.1) },
    });
  });

  test('each way to end is told apart, by class, namespace and label', () => {
    const fates = [
      ['x/won', ended('Succeeded')],
      ['x/lost', ended('Failed')],
      ['y/victim', { disruption: 'PreemptionByScheduler', priorityClass: 'low' }],
      ['y/drained', { disruption: 'EvictionByEvictionAPI', labels: { team: 'red' } }],
      ['y/tainted', { disruption: 'DeletionByTaintManager' }],
      ['y/deleted', { isTerminating: true, ...ended('Succeeded') }],
    ];
    const play = (options) => {
      const { pod, end } = recording({
        ...options,
        before: (told) => fates.forEach(([key]) => told.pod(0, key, { nodeName: 'a' })),
      });
      for (const [key, fate] of fates) pod(2000, key, fate);
      for (const [key] of fates) pod(2100, key, { isTerminating: true });
      return end(3000);
    };
    const { pods, by } = play({ by: ['team', 'constructor'] });
    expect(pods).toMatchObject({ succeeded: 1, failed: 1, preempted: 1, evicted: 2 });
    expect(by).toMatchObject({
      priorityClass: { low: { pods: { preempted: 1, evicted: 0 } }, '(none)': { pods: { preempted: 0 } } },
      namespace: { x: { pods: { succeeded: 1, evicted: 0 } }, y: { pods: { succeeded: 0, evicted: 2 } } },
      team: { red: { pods: { evicted: 1 } } },
    });
    expect(Object.keys(by.constructor)).toEqual(['(none)']);
    expect(play({ tellsDisruptions: false }).pods).toMatchObject({ preempted: null, evicted: null });
  });

  test('the makespan has a value only when every Job has ended', () => {
    const makespan = (isFinished) => {
      const { pod, job, end } = recording();
      job(1500, 'x/j', { wanted: 2 });
      pod(2000, 'x/p1', { nodeName: 'a' });
      pod(2500, 'x/p2', { nodeName: 'a' });
      pod(4000, 'x/p1', ended('Succeeded'));
      pod(7000, 'x/p2', ended('Failed'));
      job(7100, 'x/j', { isFinished });
      return end(9000).makespanSeconds;
    };
    expect([makespan(true), makespan(false)]).toEqual([5, null]);
  });

  test('pods wait alike, whatever the number of nodes that lacked each thing', () => {
    const { pod, recorder } = recording();
    pod(2000, 'x/a', {
      ...PENDING,
      pendingReason: '0/9 nodes are available: 2 Insufficient memory, 7 Insufficient cpu',
    });
    pod(2000, 'x/b', {
      ...PENDING,
      pendingReason: '0/8 nodes are available: 1 Insufficient cpu, 7 Insufficient memory',
    });
    expect(recorder.pendingReasons()).toEqual([
      { reason: 'Insufficient cpu, Insufficient memory', count: 2, first: 'x/a' },
    ]);
  });

  test('a label with endless values is cut off, and no pod is lost by that', () => {
    const { pod, end } = recording({ by: ['id'] });
    for (let n = 0; n < 1200; n++) pod(2000, `x/p${n}`, { labels: { id: `v${n}` } });
    const { id } = end(3000).by;
    expect([Object.keys(id).length, id['(others)'].pods.created]).toEqual([1001, 200]);
  });
});

describe('nodes', () => {
  test('allocation is weighed by time, and is of Ready nodes only', () => {
    const { pod, node, end } = recording({
      before: (told) => told.pod(0, 'x/p', { nodeName: 'a', requests: cores(5) }),
    });
    // 5 of 10 for a second, 5 of 20 for two, 15 of 20 for one, and 10 of 10 for one.
    node(2000, 'b', { allocatable: cores(10, { pods: 10, 'example.com/fpga': 4 }) });
    pod(4000, 'x/q', { nodeName: 'b', requests: cores(10, { 'example.com/fpga': 1 }) });
    node(5000, 'a', DOWN);
    const { allocation, nodes } = end(6000);
    expect(allocation.cpu).toEqual({ mean: (0.5 + 2 * 0.25 + 0.75 + 1) / 5, peak: 1, end: 1 });
    expect(allocation['example.com/fpga']).toEqual({ mean: 0.125, peak: 0.25, end: 0.25 });
    expect(Object.keys(allocation)).toEqual(['cpu', 'example.com/fpga', 'pods']);
    expect(nodes).toEqual({ start: 1, end: 2, peak: 2, used: 2, nodeSeconds: 5 + 4, added: 1, removed: 0 });
  });

  test("a DaemonSet's pod, a finished pod and an orphan use no node; with no node there is no allocation", () => {
    const { pod, node, end, open } = recording();
    pod(2000, 'x/agent', { nodeName: 'a', requests: cores(1), owner: { kind: 'DaemonSet' } });
    pod(2000, 'x/done', { nodeName: 'a', ...ended('Succeeded') });
    pod(2000, 'x/orphan', { nodeName: 'gone', requests: cores(4) });
    expect(open(2000)(2500).metrics).toMatchObject({ nodes: { used: 0 }, allocation: { cpu: { end: 0.1 } } });
    node(3000, 'a', null);
    expect(end(9000).allocation.cpu).toEqual({ mean: 0.05, peak: 0.1, end: null });
  });

  test('after any history, the running sums are those of a count from scratch', () => {
    const name = fc.constantFrom('a', 'b', 'c');
    const change = fc.oneof(
      fc.tuple(
        fc.constant('node'),
        name,
        fc.option(
          fc.record({ isReady: fc.boolean(), allocatable: fc.integer({ min: 1, max: 9 }).map(cores) }),
        ),
      ),
      fc.tuple(
        fc.constant('pod'),
        fc.nat(7).map((n) => `x/p${n}`),
        fc.option(
          fc.record({
            nodeName: fc.option(name, { nil: undefined }),
            requests: fc.nat(30).map((n) => cores(n / 10)),
          }),
        ),
      ),
    );
    fc.assert(
      fc.property(fc.array(change, { maxLength: 60, size: 'max' }), (changes) => {
        const told = recording();
        for (const [n, [type, key, state]] of changes.entries()) told[type](2000 + n, key, state);
        const live = (type) =>
          [...told.states].flatMap(([key, state]) => (state && key.startsWith(type) ? state : []));
        const [nodes, pods] = [live('node'), live('pod')];
        const ready = nodes.filter(({ isReady }) => isReady);
        const room = ready.reduce((sum, { allocatable }) => sum + allocatable.cpu, 0);
        const taken = pods
          .filter(({ nodeName }) => ready.some(({ uid }) => uid === nodeName))
          .reduce((sum, { requests }) => sum + requests.cpu, 0);
        expect(told.end(3000)).toMatchObject({
          allocation: { cpu: { end: room > 0 ? expect.closeTo(taken / room, 3) : null } },
          nodes: {
            end: nodes.length,
            used: nodes.filter(({ uid }) => pods.some(({ nodeName }) => nodeName === uid)).length,
          },
          pods: { pending: pods.filter(({ nodeName }) => !nodeName).length },
        });
      }),
      { numRuns: 50 },
    );
  });
});

describe('workloads', () => {
  const web = (more) => ({ workload: 'Deployment x/web', nodeName: 'a', ...more });
  const whole = ({ workload, pod, node }) => {
    node(0, 'b');
    workload(0, 'x/web', { wanted: 3 });
    pod(0, 'x/w1', web());
    pod(0, 'x/w2', web({ nodeName: 'b' }));
    pod(0, 'x/w3', web({ nodeName: 'b' }));
  };

  test('pods on a node that is gone are not ready, whatever they say', () => {
    const { node, pod, close } = recording({ before: whole });
    node(2000, 'b', null);
    pod(5000, 'x/w4', web());
    pod(6500, 'x/w5', web());
    pod(8000, 'x/w1', { isTerminating: true });
    const { metrics, series } = close(9000);
    expect(metrics.workloads).toEqual({ 'x/web': { wanted: 3, minReady: 1, secondsBelow: 4.5 + 1 } });
    expect(series.readyReplicas['x/web']).toEqual([
      [0, 3],
      [1, 2],
      [1, 1],
      [4, 2],
      [5.5, 3],
      [7, 2],
      [8, 2],
    ]);
  });

  test('one that is scaled up from 0 is short until its pods are ready', () => {
    const { workload, pod, end } = recording({ before: (told) => told.workload(0, 'x/web', { wanted: 0 }) });
    workload(2000, 'x/web', { wanted: 1 });
    pod(5000, 'x/w1', web());
    expect(end(9000).workloads).toEqual({ 'x/web': { wanted: 1, minReady: 0, secondsBelow: 3 } });
  });

  test('neither its start nor its deletion is a shortfall, and one that was never whole has no figure', () => {
    const { workload, pod, end } = recording();
    workload(2000, 'x/web', { wanted: 2 });
    workload(2000, 'x/stuck', { wanted: 1 });
    workload(2000, 'x/idle', { wanted: 0 });
    pod(3000, 'x/w1', web());
    pod(4000, 'x/w2', web());
    workload(5000, 'x/web', null);
    pod(5100, 'x/w1', null);
    expect(end(9000).workloads).toEqual({
      'x/idle': { wanted: 0, minReady: 0, secondsBelow: 0 },
      'x/stuck': { wanted: 1, minReady: 0, secondsBelow: null },
      'x/web': { wanted: 2, minReady: 2, secondsBelow: 0 },
    });
  });

  test('a step has its own span, and knows what came before it', () => {
    const { pod, open, end } = recording({ before: whole });
    pod(2000, 'x/w1', null);
    pod(2000, 'x/w4', web({ ...PENDING, nodeName: undefined }));
    const close = open(3000);
    pod(3500, 'x/w4', web(RUNNING));
    const step = close(4000).metrics;
    pod(5000, 'x/w2', null);
    expect(step).toMatchObject({
      seconds: 1,
      pods: { created: 0, scheduled: 1 },
      scheduleSeconds: { max: about(1.5) },
      workloads: { 'x/web': { minReady: 2, secondsBelow: 0.5 } },
    });
    expect(end(6000).workloads['x/web'].secondsBelow).toBe(1.5 + 1);
  });

  test('a namespace and a selector narrow the pods, and the workloads to theirs', () => {
    const { pod, workload, job, end } = recording({
      filter: { namespace: 'x', selector: 'app=web' },
      before: whole,
    });
    const [labels, requests] = [{ app: 'web' }, cores(1)];
    workload(2000, 'x/db', { wanted: 1 });
    job(2000, 'x/other', { wanted: 1 });
    pod(2000, 'x/db1', { ...PENDING, workload: 'Deployment x/db' });
    pod(2000, 'xy/web', { ...PENDING, labels });
    pod(2000, 'x/w1', { labels, requests });
    pod(2000, 'x/task', { labels, requests, nodeName: 'a' });
    pod(3000, 'x/task', ended('Succeeded'));
    const { workloads, ...metrics } = end(4000);
    expect(workloads).toEqual({ 'x/web': { wanted: 3, minReady: 3, secondsBelow: 0 } });
    expect(metrics).toMatchObject({
      pods: { created: 1, pending: 0 },
      makespanSeconds: 1,
      allocation: { cpu: { end: 0.1 } },
    });
  });
});

test('a scheduler that stops deciding is noticed, but not one that is busy, has said no, or never had an old pod', () => {
  const silentAt = (at, story) => {
    const told = recording({ before: ({ pod }) => pod(0, 'x/stale', PENDING) });
    told.pod(1100, 'x/first', PENDING);
    told.pod(1200, 'x/first', { nodeName: 'a' });
    story(told);
    return told.recorder.cluster.timelines.isSchedulerSilent(at);
  };
  const late = ({ pod }) => pod(2000, 'x/late', PENDING);
  expect([silentAt(9000, () => {}), silentAt(4900, late), silentAt(5100, late)]).toEqual([
    false,
    false,
    true,
  ]);
  const refused = ({ pod }) =>
    [PENDING, { isUnschedulable: true }].forEach((change) => pod(2000, 'x/late', change));
  const busy = (told) => [
    late(told),
    told.pod(2000, 'x/next', PENDING),
    told.pod(8000, 'x/next', { nodeName: 'a' }),
  ];
  expect([silentAt(9000, refused), silentAt(9000, busy)]).toEqual([false, false]);
});

test('a meter that is resumed adds up its spans, and knows nothing of the time between them', () => {
  const { pod, node, workload, recorder } = recording({
    before: (told) => {
      told.workload(0, 'x/web', { wanted: 1 });
      told.pod(0, 'x/web-1', { nodeName: 'a', workload: workloadId('Deployment', 'x/web') });
    },
  });
  const wait = (name, from, to) => {
    pod(from, name, PENDING);
    pod(to, name, { nodeName: 'a', ...RUNNING });
  };
  const meter = recorder.open(1000, OPTIONS);
  wait('x/first', 1000, 2000);
  pod(2500, 'x/web-1', null);
  recorder.close(meter, 3000);
  wait('x/between', 4000, 9000);
  workload(9000, 'x/web', null);
  node(9000, 'b');
  recorder.resume(meter, 10_000);
  wait('x/second', 10_000, 13_000);
  expect(recorder.close(meter, 14_000).metrics).toMatchObject({
    seconds: 2 + 4,
    pods: { created: 2, scheduled: 2 },
    scheduleSeconds: { count: 2, p50: about(1), max: about(3) },
    nodes: { start: 1, end: 2, nodeSeconds: 1 * 2 + 2 * 4 },
    workloads: { 'x/web': { secondsBelow: 0.5 } },
  });
});

describe('nodes and their cost', () => {
  const priced = (price) => recording({ before: ({ node }) => node(0, 'a', { price }) });

  test('a node costs from when it comes until it goes, and has started once it is schedulable', () => {
    const { node, end } = priced(0.1);
    const HOUR = 3_600_000;
    node(1000 + HOUR, 'b', { price: 0.2, obstacle: 'not ready' });
    node(4000 + HOUR, 'b', { obstacle: undefined });
    node(5000 + HOUR, 'b', { obstacle: 'it is cordoned' });
    node(1000 + 2 * HOUR, 'c', { price: 0.4, obstacle: 'not ready' });
    node(1000 + 3 * HOUR, 'c', null);
    node(1000 + 3 * HOUR, 'b', null);
    expect(end(1000 + 4 * HOUR)).toMatchObject({
      nodes: { added: 2, removed: 2 },
      nodeStartSeconds: { count: 1, never: 1, max: about(3) },
      cost: { perHour: { mean: 0.3, peak: 0.7, end: 0.1 }, total: 1.2 },
    });
  });

  test('there is no cost if a node had no price at any time, and no start where no node came', () => {
    const { node, open, end } = priced(1);
    node(2000, 'b');
    node(2001, 'b', null);
    const later = open(3000);
    expect(later(3000 + 3600).metrics).toMatchObject({
      cost: { total: 0.001 },
      nodeStartSeconds: { count: 0, max: null },
    });
    expect(end(9000).cost).toEqual({ perHour: { mean: null, peak: null, end: null }, total: null });
  });
});

test('a Job that was in a queue before the recording counts from its creation', () => {
  const heldSince = new Date(Date.now() - 60_000).toISOString();
  const { job, end } = recording({ before: (told) => told.job(0, 'x/old', { heldSince }) });
  job(2000, 'x/old', { heldSince: undefined });
  expect(end(3000).queueSeconds.max).toBeGreaterThanOrEqual(61.9);
});

test('a queue holds a Job until it is first let go, and a pod until its gates are gone', () => {
  const { job, pod, end } = recording({ by: ['team'] });
  job(1000, 'x/held', { heldSince: '', labels: { team: 'a' } });
  job(1000, 'x/free', { heldSince: undefined });
  job(1000, 'x/stuck', { heldSince: '', labels: { team: 'b' } });
  job(1000, 'y/dropped', { heldSince: '' });
  pod(2000, 'y/gated', { ...PENDING, heldSince: '' });
  job(3000, 'y/dropped', null);
  pod(3000, 'y/gated', { heldSince: undefined });
  job(34_000, 'x/held', { heldSince: undefined });
  job(35_000, 'x/held', { heldSince: '' });
  const { queueSeconds, by } = end(40_000);
  expect(queueSeconds).toMatchObject({ count: 2, never: 2, p50: about(1), max: expect.closeTo(33, 1) });
  expect(
    [by.team.a, by.team.b, by.namespace.y].map(({ queueSeconds: { count, never } }) => [count, never]),
  ).toEqual([
    [1, 0],
    [0, 1],
    [1, 1],
  ]);
});
