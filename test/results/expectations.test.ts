import { existsSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { parseExpectation } from '../../src/config/expectation.js';
import { report } from '../../src/index.js';
import { command, json } from '../support/cli.js';
import { inHome, inProject, save } from '../support/files.js';

const [RECORDING, BENCH] = ['recording-1.json', 'v1/bench.json'].map((name) =>
  JSON.parse(readFileSync(inProject('test/fixtures', name), 'utf8')),
);

/** A benchmark of one point, with these medians. */
function benchOf({ perSecond = 1000, createMs = 50, readyMs, rate = null }) {
  const [point] = BENCH.points;
  const spread = (median) => ({ median, min: median, max: median });
  const phase = (name, ms) => ({
    ...{ ...point.summary[0], phase: name, perSecond: spread(perSecond) },
    latencyMs: { p50: spread(ms / 2), p90: spread(ms), p99: spread(ms), max: spread(ms) },
  });
  const summary = [phase('create', createMs), ...(readyMs ? [phase('ready', readyMs)] : [])];
  return {
    ...BENCH,
    settings: { ...BENCH.settings, wait: Boolean(readyMs) },
    points: [{ ...point, rate, summary }],
  };
}

const recordingOf = (p99, more = {}) => ({
  ...{ ...RECORDING, expectations: [], ...more },
  metrics: { ...RECORDING.metrics, startSeconds: { ...RECORDING.metrics.startSeconds, p99 } },
});

/** The exit code of `report`, and the expectations that were missed. */
async function judged(result, flags, baseline) {
  const files = [
    save('now.json', result),
    ...(baseline ? ['--baseline', save('before.json', baseline)] : []),
  ];
  const { exitCode, stdout } = await command(['report', ...files, ...flags, '-o', 'json']);
  const { expectations = [], error } = JSON.parse(stdout);
  return [
    exitCode,
    error?.message ?? expectations.flatMap(({ expectation, met }) => (met ? [] : expectation)),
  ];
}

test.each([
  ['startSeconds.p99 <= 500ms', 0.5, 0.501],
  ['seconds <= 5m', 300, 301],
  ['nodes.nodeSeconds <= 1h', 3600, 3601],
  ['allocation.cpu.end <= 80%', 0.8, 0.81],
  ['pods.created <= 5k', 5000, 5001],
  ['pods.created <= 512Mi', 536870912, 536870913],
  ['seconds <= baseline', 0.7, 0.701],
  ['seconds <= baseline + 10%', 0.77, 0.771],
  ['seconds<=baseline+50ms', 0.75, 0.751],
  ['createdPerSecond >= baseline - 0.2', 0.5, 0.49],
])('%s holds for %d and not for %d, with a baseline of 0.7', (text, good, bad) => {
  const { holds } = parseExpectation(text);
  expect([holds(good, 0.7), holds(bad, 0.7)]).toEqual([true, false]);
});

test.each([
  'pods.pending < 5s',
  'pods.pending < 5m',
  'seconds < 10%',
  'seconds < 1Mi',
  'seconds < baseline * 2',
])('%s is refused', (text) => expect(() => parseExpectation(text)).toThrow('but got'));

describe('a benchmark', () => {
  test.each([
    ['--min-rate 850 --max-p99 50ms', {}, undefined, []],
    [
      '--min-rate 851 --max-p99 49ms',
      {},
      undefined,
      ['createSeconds.p99 <= 49ms', 'createdPerSecond >= 851'],
    ],
    ['--max-p99 1s', { readyMs: 10_000 }, undefined, ['readySeconds.p99 <= 1000ms']],
    ['--expect createSeconds.p50<25ms', {}, undefined, ['createSeconds.p50 < 25ms']],
    ['', {}, { perSecond: 944 }, []],
    ['', {}, { perSecond: 945 }, ['createdPerSecond >= baseline - 10%']],
    ['--tolerance 15%', {}, {}, []],
    ['--tolerance 15%', { readyMs: 10_000 }, { readyMs: 300 }, ['readySeconds.p99 <= baseline + 15%']],
    ['--tolerance 15%', { rate: 850 }, { rate: 850, createMs: 40 }, ['createSeconds.p99 <= baseline + 15%']],
    ['--expect createSeconds.p99<=baseline', {}, {}, []],
  ])('of 850 a second with "%s", %j, against %j, misses %j', async (flags, now, before, missed) => {
    const result = await judged(
      benchOf({ perSecond: 850, ...now }),
      flags.split(' ').filter(Boolean),
      before && benchOf(before),
    );
    expect(result).toEqual([missed.length > 0 ? 3 : 0, missed]);
  });

  test.each([
    [[], benchOf({ rate: 5 }), 'the baseline has no run with'],
    [[], RECORDING, 'the baseline is a recording, which cannot be compared with a benchmark'],
    [['--expect=readySeconds.p99<1'], undefined, 'measured only with --wait'],
    [['--expect=createPerSecond>1'], undefined, 'Did you mean "createdPerSecond"?'],
    [['--expect=createdPerSecond>baseline'], undefined, 'needs --baseline'],
    [['--expect=createdPerSecond>baseline', '--tolerance=5'], benchOf({}), '--tolerance has no effect'],
  ])('refuses what could judge nothing: %j %#', async (flags, baseline, message) =>
    expect(await judged(benchOf({}), flags, baseline)).toEqual([2, expect.stringContaining(message)]),
  );
});

describe('a recording', () => {
  const SLOWER = [3, ['startSeconds.p99 <= baseline + 10%']];

  test.each([
    ['is as good as itself', 1, recordingOf(1), [0, []]],
    ['misses a baseline that was faster', 1.11, recordingOf(1), SLOWER],
    ['misses one that had a figure which it lacks', null, recordingOf(1), SLOWER],
    ['is held to the median of several runs', 2.21, [1, 2, 9].map((p99) => recordingOf(p99)), SLOWER],
    [
      'is held to the runs of its own label',
      5,
      [recordingOf(1, { label: 'b' }), recordingOf(5, { label: 'a' })],
      [0, []],
    ],
    [
      'is not compared with a run that ended early',
      1,
      recordingOf(1, { stopped: 'x' }),
      [2, 'the baseline has no run that finished'],
    ],
    [
      'is not compared with one that saw no pod',
      1,
      recordingOf(1, { unmeasured: 'no-pods' }),
      [2, 'the baseline has measured nothing to compare with'],
    ],
  ])('%s', async (_, p99, baseline, result) =>
    expect(await judged(recordingOf(p99, { label: 'a' }), [], baseline)).toEqual(result),
  );
});

describe('Markdown and JUnit', () => {
  const hostile = recordingOf(2, { label: 'a|b <i>"&\u0001\n' });
  const options = { expect: ['pods.failed == 0', 'startSeconds.p99 < baseline'], baseline: recordingOf(1) };

  test('hold each expectation, and a label stays text', async () => {
    const { markdown, junit, passed } = await report(hostile, options);
    expect(passed).toBe(false);
    expect(markdown).toContain('| a\\|b \\<i\\>"\\&   | Expectation |');
    expect(markdown).toContain(
      '| Met | pods.failed == 0 | 0 |  |\n| **Missed** | startSeconds.p99 \\< baseline | 2 | 1 |',
    );
    expect(junit).toContain(
      '<testsuite name="a|b &lt;i&gt;&quot;&amp;  " tests="3" failures="1" errors="0">',
    );
    expect(junit.match(/<failure .*?>/g)).toEqual([
      '<failure message="Missed: startSeconds.p99 &lt; baseline (found 2, baseline 1)"/>',
    ]);
  });

  test('do not pass a run that ended early', async () => {
    const { markdown, junit, passed } = await report({ ...benchOf({}), stopped: 'the cluster is gone' });
    expect([passed, markdown, junit]).toEqual([
      false,
      expect.stringContaining('ended early:** the cluster is gone'),
      expect.stringContaining('<error message="the cluster is gone"/>'),
    ]);
  });

  test('are the same from the command and the library, and replace only their like', async () => {
    const args = ['report', save('run.json', recordingOf(2, { label: 'a' })), '--expect=pods.failed==0'];
    const [markdown, junit] = ['pr.md', 'junit.xml'].map((name) => inHome(name));
    for (let times = 0; times < 2; times++) await json([...args, '--markdown', markdown, '--junit', junit]);
    const made = await report(recordingOf(2, { label: 'a' }), { expect: 'pods.failed==0' });
    expect([markdown, junit].map((file) => readFileSync(file, 'utf8'))).toEqual([made.markdown, made.junit]);
    const refused = await command([
      ...args,
      '--junit',
      inHome('new.xml'),
      '--markdown',
      save('README.md', '# Mine'),
    ]);
    expect([refused.exitCode, existsSync(inHome('new.xml'))]).toEqual([2, false]);
  });
});

test('a share with its % forgotten is refused, since it would always hold', () => {
  expect(() => parseExpectation('allocation.cpu.peak < 80')).toThrow('Write 80% or 0.8');
});

test("a benchmark's verdict leads with its missed expectations", async () => {
  const { verdict } = await report(benchOf({}), {
    expect: ['createdPerSecond > 2000', 'createdPerSecond > 1'],
  });
  expect(verdict).toMatch(/^Missed 1 of 2 expectations\. /);
});

test('what a saved run missed is shown, and is no error of a report that judges nothing', async () => {
  const expectations = [{ expectation: 'pods.pending == 0', found: 3, met: false }];
  const file = save('missed.json', recordingOf(1, { expectations }));
  const { exitCode, stdout, stderr } = await command(['report', file]);
  expect([exitCode, stderr]).toEqual([0, '']);
  expect(stdout).toContain('Missed: pods.pending == 0 (found 3)');
  expect((await command(['report', file, '-ojson'])).stdout).toContain('"met": false');
});
