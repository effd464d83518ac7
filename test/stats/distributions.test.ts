// Each distribution is drawn as a user would draw it, and compared with its textbook quantiles.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseSpan } from '../../src/config/lifecycle-schema.js';
import { compileLifecycle } from '../../src/kubelet/pod/lifecycle.js';
import { arrivalTimes } from '../../src/scenario/steps/scale.js';
import { zipf } from '../../src/stats/distributions.js';
import { compileTemplate } from '../../src/template/template.js';
import { objectsOf } from '../support/fleets.js';

const DRAWS = 10_000;
const times = (draw) => Array.from({ length: DRAWS }, (_, n) => draw(n));

function drawn(expression) {
  const template = compileTemplate(`x: {{${expression}}}`, 't');
  return times((n) => template({}, String(n)).x);
}

/** The share of values up to each quantile must be within four standard errors of its own. */
function expectQuantiles(values, quantiles) {
  for (const [share, quantile] of quantiles) {
    const found = values.filter((value) => value <= quantile).length / values.length;
    const error = Math.sqrt((share * (1 - share)) / values.length);
    expect(Math.abs(found - share), `the share up to ${quantile}`).toBeLessThanOrEqual(4 * error + 1e-9);
  }
}

const NORMAL = [
  [0.01, -2.3263],
  [0.1, -1.2816],
  [0.5, 0],
  [0.9, 1.2816],
  [0.99, 2.3263],
];
const ofLogNormal = (median, sigma) => NORMAL.map(([share, z]) => [share, median * Math.exp(sigma * z)]);
const ofExponential = (mean) => [
  [0.1, 0.10536 * mean],
  [0.5, 0.69315 * mean],
  [0.9, 2.3026 * mean],
  [0.99, 4.6052 * mean],
];

test('weighted follows its weights, and never gives a choice that has none', () => {
  const values = drawn('weighted 1 80 2 0 3 15 4 5');
  expectQuantiles(values, [
    [0.8, 1],
    [0.95, 3],
    [1, 4],
  ]);
  expect(values).not.toContain(2);
});

test.each([
  [100, 1],
  [100, 1.8],
  [10, 0.5],
  [5, 0],
  [1, 2],
  [50, 6],
  [100_000, 1.0000001],
])('zipf %d %d gives k in proportion to 1 / k^s', (n, s) => {
  const weights = Array.from({ length: n }, (_, k) => (k + 1) ** -s);
  const upTo = (k) => weights.slice(0, k).reduce((sum, weight) => sum + weight, 0);
  const ks = [0, 1, 2, 3, 10, Math.ceil(n / 2), n - 1, n];
  expectQuantiles(
    drawn(`zipf ${n} ${s}`),
    ks.map((k) => [upTo(k) / upTo(n), k]),
  );
});

test('zipf gives a whole number from 1 to n, whatever its parameters', () => {
  const s = fc.oneof(
    fc.double({ min: 0, max: 3, noNaN: true }),
    fc.double({ min: 0, max: 1e9, noNaN: true }),
  );
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 2 ** 31 - 1 }), s, fc.string(), (n, skew, key) => {
      const k = zipf(n, skew)(key);
      expect(Number.isInteger(k) && k >= 1 && k <= n).toBe(true);
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test('logNormal and exponential have their quantiles', () => {
  expectQuantiles(drawn('logNormal 30 1.5'), ofLogNormal(30, 1.5));
  expectQuantiles(drawn('exponential 120'), ofExponential(120));
  expect(new Set(drawn('round (logNormal 2.6 0)'))).toEqual(new Set([3]));
});

test('so have the times of a lifecycle, which are drawn apart from each other', () => {
  const timingsOf = compileLifecycle({
    rules: [{ startDelay: 'logNormal(30s, 1)', runTime: 'Exponential (2m)' }],
  });
  const timings = times((n) => timingsOf({ metadata: { name: `pod-${n}`, namespace: 'a' } }));
  expectQuantiles(
    timings.map(({ startDelay }) => startDelay),
    ofLogNormal(30_000, 1),
  );
  expectQuantiles(
    timings.filter(({ startDelay }) => startDelay > 30_000).map(({ runTime }) => runTime),
    ofExponential(120_000),
  );
  const longest = Math.max(...times((n) => parseSpan('logNormal(1d, 10)')(String(n))));
  expect(longest).toBe(24 * 86_400_000);
});

test('arrivals are evenly spaced, or have exponential gaps', () => {
  const gapsOf = (arrivals) => {
    const [due, all] = [arrivalTimes({ rate: 50, arrivals }, 'key'), [0]];
    return times((n) => all[all.push(due.next().value) - 1] - all[n]);
  };
  expect(new Set(gapsOf(undefined))).toEqual(new Set([20]));
  expectQuantiles(gapsOf('poisson'), ofExponential(20));
});

test('a value depends on the seed and the index, and not on the count, the shard or the other groups', async () => {
  const labels = {
    a: '{{weighted "s" 1 "l" 1}}',
    b: '{{zipf 99 1}}',
    c: '{{logNormal 9 1}}',
    d: '{{exponential 9}}',
  };
  const valuesOf = async ({ count, seed = 1, before = [] }, options) =>
    new Map(
      (await objectsOf({ seed, nodes: [...before, { name: 'n', count, labels }] }, options))
        .filter(({ metadata }) => metadata.labels.a)
        .map(({ metadata }) => [metadata.name, Object.keys(labels).map((key) => metadata.labels[key])]),
    );
  const all = await valuesOf({ count: 40 });
  const part = await valuesOf({ count: 25, before: [{ name: 'other', count: 3 }] }, { shard: '1/2' });
  expect(part.size).toBeGreaterThan(5);
  for (const [name, values] of part) expect(values).toEqual(all.get(name));
  expect(await valuesOf({ count: 40, seed: 2 })).not.toEqual(all);
  // Configs that users have stored must keep giving the same objects.
  expect(all.get('fake-n-000007')).toMatchInlineSnapshot(`
    [
      "l",
      "35",
      "11.6739",
      "5.1368",
    ]
  `);
});

test.each([
  ['weighted "a" 0 "b" 0', 'the weights add up to zero'],
  ['weighted "a" 2 "b" -1', 'a weight must be 0 or more'],
  ['weighted "a" 2 "b"', 'give a weight after each value'],
  ['weighted 80 "small"', 'expected a number, but got "small"'],
  ['zipf 0 1', 'n must be 1 or more'],
  ['zipf 2.5 1', 'expected a whole number'],
  ['zipf 10 -1', 's must be 0 or more'],
  ['logNormal 0 1', 'the median must be above 0'],
  ['logNormal 1 11', 'sigma must be from 0 to 10'],
  ['exponential -1', 'the mean must be above 0'],
])('{{%s}} is refused', (expression, problem) => expect(() => drawn(expression)).toThrow(problem));

test.each([
  ['logNormal(30s', 'put it in quotes'],
  ['logNormal(30s)', 'expected a time such as'],
  ['logNormal(30, 1)', 'expected a duration'],
  ['exponential(0s)', 'the mean must be above 0'],
  ['normal(1s, 1)', 'expected a time such as'],
])('the time %s is refused', (span, problem) => expect(() => parseSpan(span)).toThrow(problem));
