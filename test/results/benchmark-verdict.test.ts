import { expect, test } from 'vitest';
import { missedGates } from '../../src/results/benchmark/gates.js';
import { findBottleneck } from '../../src/results/benchmark/verdict.js';
import { pointOf, resultOf } from '../support/results.js';

const sweep = (...speeds) => speeds.map((speed, n) => pointOf(speed, { concurrency: 4 ** (n + 1) }));

test.each([
  ['server', sweep(300, 950, 1000), 'stops rising at concurrency 16'],
  ['concurrency', sweep(100, 400, 1000), 'still rising'],
  ['rate', [pointOf(200, { rate: 200 })], 'the rate asked for'],
  ['server', [pointOf(500, { rate: 900 })], 'the server'],
  ['throttling', [pointOf(200, { throttled: 20 })], 'throttling'],
  ['client', [pointOf(900, { clientCpu: 0.98 })], "client's CPU"],
  ['errors', [pointOf(200, { errors: 50 })], 'failed'],
])('the limit was %s', (limit, points, text) =>
  expect(findBottleneck(points)).toMatchObject({ limit, text: expect.stringContaining(text) }),
);

test.each([
  [{ minRate: 850, maxP99Ms: 11 }, 0],
  [{ minRate: 851, maxP99Ms: 9 }, 2],
  [{ baseline: resultOf([pointOf(1000)]) }, 1],
  [{ baseline: resultOf([pointOf(1000)]), tolerance: 0.2 }, 0],
])('gates %#', (gates, misses) => expect(missedGates(resultOf([pointOf(850)]), gates)).toHaveLength(misses));

test('a baseline with other settings is refused, not passed', () => {
  const baseline = resultOf([pointOf(100, { concurrency: 4 })]);
  expect(() => missedGates(resultOf([pointOf(1)]), { baseline })).toThrow('the baseline has no run');
});
