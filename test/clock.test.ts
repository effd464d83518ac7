import { expect, test } from 'vitest';
import { pollUntil } from '../src/clock.js';
import { fakeClock } from './support/clock.js';

async function poll(options, doneAt, meanwhile = () => undefined) {
  const [clock, looks] = [fakeClock(), []];
  const polling = pollUntil(() => looks.push(clock.monotonic()) && clock.monotonic() >= doneAt, {
    ...options,
    clock,
  });
  await clock.advance(150);
  meanwhile();
  await clock.advance(10_000);
  return [await polling, looks];
}

test.each([
  ['at once', { intervalMs: 100 }, 0, [true, [0]]],
  ['until it is done', { intervalMs: 100 }, 150, [true, [0, 100, 200]]],
  ['a last time when the time is up', { intervalMs: 100, timeoutMs: 130 }, 500, [false, [0, 100, 130]]],
  ['ever more slowly', { intervalMs: (looks) => 10 ** looks }, 500, [true, [0, 10, 110, 1110]]],
])('it looks %s', async (_, options, doneAt, result) => expect(await poll(options, doneAt)).toEqual(result));

test('a signal ends the pause, and the polling after one more look', async () => {
  const stopper = new AbortController();
  expect(await poll({ intervalMs: 100, signal: stopper.signal }, 500, () => stopper.abort())).toEqual([
    false,
    [0, 100, 150],
  ]);
});
