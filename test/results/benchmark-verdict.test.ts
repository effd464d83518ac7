import { expect, test } from 'vitest';
import { findBottleneck } from '../../src/results/benchmark/verdict.js';
import { pointOf } from '../support/results.js';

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
