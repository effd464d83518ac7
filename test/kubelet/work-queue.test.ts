import { expect, test } from 'vitest';
import { pause } from '../../src/clock.js';
import { WorkQueue } from '../../src/kubelet/work-queue.js';
import { fakeKubelet } from '../support/kubelet.js';

/** A queue of two workers, whose reconcile takes 10 ms and then gives what `outcome` does. */
function queueOf(outcome = () => undefined) {
  const { context, clock, stop } = fakeKubelet();
  const looks = [];
  const queue = new WorkQueue(context, 'testing', async (key) => {
    looks.push(`${key}@${Math.floor(clock.monotonic())}`);
    await pause(10, undefined, clock);
    return outcome(looks.length, clock);
  });
  return { queue, looks, clock, stop, context };
}

test('a key that waits is looked at once, and one that changes under way once more, never twice at a time', async () => {
  const { queue, looks, clock } = queueOf();
  for (const key of ['a', 'b', 'c', 'c']) queue.add(key);
  await clock.advance(5);
  for (const key of ['a', 'a', 'c']) queue.add(key);
  expect(queue.size).toBe(3);
  await clock.advance(1000);
  expect([looks, queue.size]).toEqual([['a@0', 'b@0', 'c@10', 'a@10'], 0]);
});

test('a key comes back at the time that it asks for, unless a change brings it sooner', async () => {
  const { queue, looks, clock } = queueOf((count, { now }) => (count < 3 ? now() + 990 : undefined));
  queue.add('a');
  await clock.advance(1500);
  queue.add('a');
  await clock.advance(60_000);
  expect(looks).toEqual(['a@0', 'a@1000', 'a@1500']);
});

test('a failure is counted, and tried again within four seconds', async () => {
  const { queue, looks, clock, context } = queueOf((count) =>
    count === 1 ? Promise.reject(new Error('no')) : undefined,
  );
  queue.add('a');
  await clock.advance(2009);
  expect([looks.length, context.activity.errors]).toEqual([1, 1]);
  await clock.advance(2001);
  expect(looks).toHaveLength(2);
});

test('at the end, work under way finishes, and the rest is dropped', async () => {
  const { queue, looks, clock, stop } = queueOf((_, { now }) => now() + 100);
  for (const key of ['a', 'b', 'c']) queue.add(key);
  await clock.advance(5);
  const stopping = stop().then(clock.monotonic);
  await clock.advance(1000);
  expect([await stopping, looks]).toEqual([10, ['a@0', 'b@0']]);
});
