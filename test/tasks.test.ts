import { once } from 'node:events';
import { expect, test } from 'vitest';
import { withTasks } from '../src/tasks.js';

test('tasks end with the main function, and are waited for', async () => {
  const order = [];
  const result = await withTasks(undefined, async ({ signal, start }) => {
    start(once(signal, 'abort').then(() => void order.push('task')));
    return 7;
  });
  expect([result, order]).toEqual([7, ['task']]);
});

test('a task that fails ends the main function, and its error beats what follows from it', async () => {
  const work = withTasks(undefined, async ({ signal, start }) => {
    start(Promise.reject(new Error('cause')));
    await once(signal, 'abort');
    throw new Error('effect');
  });
  await expect(work).rejects.toThrow('cause');
});
