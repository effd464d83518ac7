import { expect, test } from 'vitest';
import { Backoff, recoveryFrom } from '../../src/kube/watch/recovery.js';

test.each([
  ['a watch that ran its course', { events: 0, lastedMs: 300_000 }, false, false],
  ['one that ended early after events', { events: 3, lastedMs: 10 }, false, false],
  ['one that ended at once with nothing', { events: 0, lastedMs: 10 }, true, true],
  ['an expired version', { status: 410, events: 5, lastedMs: 5000 }, true, false],
  [
    'one that expired right after its list',
    { status: 410, events: 0, lastedMs: 10, hasListed: true },
    true,
    true,
  ],
  ['throttling', { status: 429, events: 0, lastedMs: 10 }, false, true],
  ['a server that is away', { status: 0, events: 0, lastedMs: 60_000 }, false, true],
  ['any other error', { status: 500, events: 0, lastedMs: 10 }, true, true],
])('after %s', (_, ending, relist, backOff) => expect(recoveryFrom(ending)).toEqual({ relist, backOff }));

test('back-off doubles up to 30 s, with jitter on top, and starts over after two quiet minutes', () => {
  const backoff = new Backoff();
  const delays = Array.from({ length: 8 }, (_, second) => backoff.next(second * 1000, 0));
  expect(delays).toEqual([800, 1600, 3200, 6400, 12_800, 25_600, 30_000, 30_000]);
  expect(backoff.next(100_000, 1)).toBe(60_000);
  expect(backoff.next(221_000, 0.5)).toBe(1200);
});
