import { expect, test } from 'vitest';
import { Pacer, Throttle } from '../../src/write/engine/pacing.js';

const dueTimes = (pacer, times) => times.map((now) => pacer.take(now));

test('turns follow the clock, so late timers do not lower the rate', () => {
  expect(dueTimes(new Pacer(100, false), [0, 0, 23, 34, 41])).toEqual([0, 10, 20, 30, 40]);
});

test('after a stall, a ceiling makes no burst and an open loop keeps its schedule', () => {
  expect(dueTimes(new Pacer(100, false), [0, 1000, 1000, 1000, 1000])).toEqual([0, 980, 990, 1000, 1010]);
  expect(dueTimes(new Pacer(100, true), [0, 1000, 1000])).toEqual([0, 10, 20]);
});

test('concurrency halves once for each wave of 429s, and comes back when they stop', () => {
  const throttle = new Throttle(64);
  for (let n = 0; n < 30; n++) throttle.observe(true, 0, 10 + n);
  expect(throttle.concurrency).toBe(32);
  throttle.observe(true, 50, 60);
  throttle.observe(false, 70, 80);
  expect(throttle.concurrency).toBe(16);
  for (let now = 1000; now < 20_000; now += 500) throttle.observe(false, now, now);
  expect(throttle.concurrency).toBe(64);
});
