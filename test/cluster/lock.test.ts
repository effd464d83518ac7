import { expect, test, vi } from 'vitest';
import { withLock } from '../../src/cluster/lock.js';
import { inHome } from '../support/files.js';

test('a wait for a lock is told of, and a signal ends it', async () => {
  const [path, stopper, action] = [inHome('locked'), new AbortController(), vi.fn(async () => 'done')];
  const options = { signal: stopper.signal, onWait: () => stopper.abort() };
  await withLock(path, () =>
    expect(withLock(path, action, options)).rejects.toThrow('interrupted while waiting'),
  );
  expect(action).not.toHaveBeenCalled();
  expect(await withLock(path, action)).toBe('done');
});
