import { readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { withLock } from '../../src/cluster/lock.js';
import { fakeNodes, output, said } from '../support/cli.js';
import { inHome, save } from '../support/files.js';
import { processesWith } from '../support/processes.js';

test('a wait for a lock is told of, and a signal ends it', async () => {
  const [path, stopper, action] = [inHome('locked'), new AbortController(), vi.fn(async () => 'done')];
  const options = { signal: stopper.signal, onWait: () => stopper.abort() };
  await withLock(path, () =>
    expect(withLock(path, action, options)).rejects.toThrow('interrupted while waiting'),
  );
  expect(action).not.toHaveBeenCalled();
  expect(await withLock(path, action)).toBe('done');
});

test('a lock stays with a process that is suspended for long, and not with one that is killed', async () => {
  // The command holds the lock while it waits for an etcd that never answers.
  const options = { etcdBinary: save('etcd', '#!/bin/sh\nwhile sleep 0.1; do :; done', 0o755) };
  for (const name of ['kubeApiserver', 'kubeControllerManager', 'kubeScheduler', 'kubectl'])
    options[`${name}Binary`] = options.etcdBinary;
  const holder = fakeNodes([
    'cluster',
    'up',
    '-f',
    save('slow.json', { kind: 'KwokctlConfiguration', options }),
  ]);
  await said(holder, /Starting/);
  holder.kill('SIGSTOP');
  try {
    const folder = inHome('.fake-nodes/clusters');
    for (const name of readdirSync(folder)) utimesSync(join(folder, name), 0, 0);
    const stopper = new AbortController();
    const waiting = withLock(join(folder, 'default'), async () => 'taken', {
      signal: stopper.signal,
      onWait: () => stopper.abort(),
    });
    await expect(waiting).rejects.toThrow('interrupted while waiting');
  } finally {
    holder.kill('SIGKILL');
    await holder;
  }
  expect(await output('cluster down')).toContain('is gone');
  expect(processesWith(options.etcdBinary)).toEqual([]);
});

test('no two hold a lock at once', async () => {
  let [inside, most] = [0, 0];
  const visit = async () => {
    most = Math.max(most, ++inside);
    await setImmediate();
    inside--;
  };
  await Promise.all(Array.from({ length: 10 }, () => withLock(inHome('busy'), visit)));
  expect(most).toBe(1);
});
