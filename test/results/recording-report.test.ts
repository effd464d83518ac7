import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { report } from '../../src/index.js';
import { deepMerge } from '../../src/maps.js';
import { command, json, output } from '../support/cli.js';
import { inHome, inProject, save } from '../support/files.js';

const FILE = inProject('test/fixtures/recording-1.json');
const SAVED = JSON.parse(readFileSync(FILE, 'utf8'));

const run = (label, metrics, more = {}) => deepMerge(SAVED, { label, metrics, expectations: [], ...more });
const using = (label, ...counts) => counts.map((used) => run(label, { nodes: { used } }));
const figure = async (recordings, path) =>
  (await report(recordings)).figures.find((each) => each.path === path);

describe('a comparison', () => {
  test.each([
    [[10, 11, 12], [20, 21, 22], 'better', 'a'],
    [[9, 9], [8, 8], 'better', 'b'],
    [[10, 11, 30], [20, 21, 22], 'within spread', undefined],
    [[10, 14], [15, 19], 'within spread', undefined],
    [[10], [99, 99], 'one run', undefined],
    [[7, 7], [7, 7], 'same', undefined],
  ])('of %j and %j nodes in use is: %s %s', async (a, b, outcome, winner) => {
    const found = await figure([...using('a', ...a), ...using('b', ...b)], 'nodes.used');
    expect([found.outcome, found.winner]).toEqual([outcome, winner]);
  });

  test('names no winner where the spread covers the difference, and says so', async () => {
    const { verdict, text } = await report([...using('a', 10, 30, 11), ...using('b', 20, 21, 22)]);
    expect(verdict).toBe('No winner: every difference is smaller than the variation between runs.');
    expect(text).toMatch(/nodes.used +11 \(10 to 30\) +21 \(20 to 22\) +\(within spread\)/);
  });

  test('leads with the figure that the scenario has an expectation on', async () => {
    const expectations = [{ expectation: 'makespanSeconds < 100', found: 0, met: true }];
    const runs = [1, 2].map((n) =>
      run(`side${n}`, { nodes: { used: n }, makespanSeconds: 10 * n }, { expectations }),
    );
    expect((await report(runs)).verdict).toMatch(/^makespanSeconds is 10 s with side1/);
  });

  test('needs a winner to be clear of every other side', async () => {
    expect(
      (await figure([...using('a', 1, 2), ...using('b', 2, 3), ...using('c', 9, 9)], 'nodes.used')).winner,
    ).toBeUndefined();
  });

  test('leaves out a run that ended early', async () => {
    const { verdict, text } = await report([
      ...using('a', 5, 5),
      ...using('b', 9, 9),
      run('b', { nodes: { used: 0 } }, { stopped: 'no room' }),
    ]);
    expect(verdict).toBe('a is better on nodes.used.');
    expect(text).toContain('b, run 3: ended early, and is left out: no room');
  });

  test('does not reward short waits that come from leaving pods out', async () => {
    const waiting = (label, p99, never) => [1, 2].map(() => run(label, { scheduleSeconds: { p99, never } }));
    const winner = async (never) =>
      (await figure([...waiting('a', 1, never), ...waiting('b', 9, 0)], 'scheduleSeconds.p99')).winner;
    expect([await winner(0), await winner(40)]).toEqual(['a', undefined]);
  });
});

describe('report', () => {
  test('reads a stored recording whole, and refuses one from a later release', async () => {
    expect(await json(['report', FILE])).toEqual(SAVED);
    expect(await command(['report', save('later.json', { ...SAVED, version: 2 })])).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining('newer'),
    });
  });

  test('keeps the runs of different files apart, and shows benchmarks too', async () => {
    const files = [save('before.json', using('a', 9, 9)), save('after.json', using('a', 5, 5))];
    expect(await output(['report', ...files])).toContain('after.json: a is better on nodes.used');
    const benchmark = inProject('test/fixtures/v1/bench.json');
    expect(await output(['report', benchmark])).toBe(await output(['bench', 'report', benchmark]));
    expect((await command(['report', benchmark, FILE])).exitCode).toBe(2);
  });

  test.each([
    ['pods.pending == 0', 0, ''],
    ['workloads.shop/web.minReady>=22', 0, ''],
    ['steps.loss.nodes.end < 8', 3, '(found 8)'],
    ['makespanSeconds < 1000', 3, '(found no value)'],
    ['allocation.nvidia.com/gpu.end >= 0', 3, '(found no value)'],
    ['by.namespace.a.b.scheduleSeconds.p99 < 1', 3, '(found no value)'],
    ['pods.pendng == 0', 2, 'Did you mean "pods.pending"?'],
    ['allocation.cpus.mean > 0', 2, 'Did you mean "allocation.cpu.mean"?'],
    ['workloads.web.minReady > 0', 2, 'workloads.NAMESPACE/NAME.minReady'],
    ['scheduleSeconds.p95 < 1', 2, 'Did you mean'],
    ['steps.los.seconds < 1', 2, 'Did you mean "loss"?'],
    ['by.team.red.pods.pending < 1', 2, 'must be asked for'],
    ['pods < 1', 2, 'pods.created'],
    ['pods.pending = 0', 2, 'expected PATH OP VALUE'],
    ['seconds < 5s', 3, 'found 5.144'],
  ])('--expect %j gives %d', async (expectation, exitCode, message) => {
    expect(await command(['report', FILE, '--expect', expectation])).toMatchObject({
      exitCode,
      stderr: expect.stringContaining(message),
    });
  });

  test('the page has the verdict first, needs nothing else, and keeps text as text', async () => {
    const name = '</script><img src=x>';
    await output(['report', save('odd.json', [run(name, {}), run('plain', {})]), '--html', 'page.html']);
    const page = readFileSync(inHome('page.html'), 'utf8');
    const charts = JSON.parse(/id="data">(.*?)<\/script>/s.exec(page)[1]);
    expect(page).not.toMatch(/<(img|link|script src)/);
    expect(page).toMatch(/class="verdict".*No winner.*id="charts".*<table>/s);
    expect(charts.map(({ title }) => title)).toEqual([
      'Pods pending',
      'Allocation: cpu',
      'Allocation: memory',
      'Ready replicas: shop/web',
      'Nodes',
      'Wait for a node',
      'Wait until ready',
    ]);
    expect(charts[0]).toMatchObject({
      series: [name, 'plain'].map((label) => ({ label, points: SAVED.series.pending })),
      marks: [{ label: 'loss' }, { label: 'wait ready' }],
    });
  });
});

test.each([
  [9, /at worst 6 of 9\. /],
  [7, /at worst 6 of 9, and ended with only 7\. /],
])('a workload that ends with %i of 9 pods', async (last, verdict) => {
  const workloads = { 'a/b': { wanted: 9, minReady: 6, secondsBelow: 3 } };
  const readyReplicas = {
    'a/b': [
      [0, 9],
      [1, 6],
      [4, last],
    ],
  };
  const recording = {
    ...SAVED,
    metrics: { ...SAVED.metrics, workloads },
    series: { ...SAVED.series, readyReplicas },
  };
  expect((await report([recording])).verdict).toMatch(verdict);
});

test('the steps have a column for lag only if one of them keeps a timetable', async () => {
  const step = { what: 'wait 1s', from: 0, to: 1 };
  const timed = { ...step, lagSeconds: { p50: 1, p99: 2, max: 2 } };
  expect((await report([{ ...SAVED, steps: [step] }])).text).toMatch(/^STEP +AT +TOOK$/m);
  expect((await report([{ ...SAVED, steps: [step, timed] }])).text).toMatch(
    /^STEP +AT +TOOK +CHANGES +LAG$/m,
  );
});
