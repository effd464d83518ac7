import { randomUUID } from 'node:crypto';
import { rmSync, statSync } from 'node:fs';
import { mkdir, readdir, rm, utimes, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pollUntil } from '../clock.js';
import { ClusterError } from '../errors.js';
import { findProcess, identityOfProcess } from '../processes.js';
import { clusterFolder } from './paths.js';

export interface LockOptions {
  signal?: AbortSignal;
  /** Called once, if the wait is long enough to be noticed. */
  onWait?: () => void;
}

const CLAIM = '.lock.';
const RETRY_MS = 100;
const QUIET_ATTEMPTS = 10;
/** A holder on another machine, whose process cannot be looked at, counts as dead after this long in silence. */
const LAPSE_MS = 10_000;

/**
 * Runs `action` while no other process does so for the same path, which need not exist. The lock lasts as long as its
 * process. The usual lock files lapse after a time instead, and so are taken from a process that is only suspended.
 */
export async function withLock<T>(
  path: string,
  action: () => Promise<T>,
  { signal, onWait }: LockOptions = {},
): Promise<T> {
  // An empty file beside the path can be made on a full disk too, where a cluster must still go down.
  const claim = `${path}${CLAIM}${identityOfProcess()}.${randomUUID()}`;
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  const intervalMs = (attempts: number): number => {
    if (attempts === QUIET_ATTEMPTS) onWait?.();
    return RETRY_MS * (0.5 + Math.random());
  };
  if (!(await pollUntil(() => tryLock(path, claim), { intervalMs, signal })))
    throw new ClusterError('interrupted while waiting for another command to finish');
  const renew = (): void => void utimes(claim, new Date(), new Date()).catch(() => undefined);
  const renewal = setInterval(renew, LAPSE_MS / 4).unref();
  try {
    return await action();
  } finally {
    clearInterval(renewal);
    await rm(claim, { force: true });
  }
}

/** As `withLock`, for all that starts or stops a local cluster's processes. */
export function withClusterLock<T>(
  name: string,
  { signal, onProgress }: { signal?: AbortSignal; onProgress?: (message: string) => void },
  action: () => Promise<T>,
): Promise<T> {
  const onWait = (): void =>
    onProgress?.(`Waiting for another command that works on the local cluster "${name}"`);
  return withLock(clusterFolder(name), action, { signal, onWait });
}

/** Tries to take the lock. Each process writes its claim before it looks for others, so of two at once at least one gives way. */
async function tryLock(path: string, claim: string): Promise<boolean> {
  await writeFile(claim, '');
  const rivals = (await readdir(dirname(path)))
    .map((name) => join(dirname(path), name))
    .filter((other) => other !== claim && other.startsWith(path + CLAIM));
  if (!rivals.some(isHeld)) return true;
  await rm(claim);
  return false;
}

/** Whether the process of this claim is alive. The claim of one that has ended is removed. */
function isHeld(claim: string): boolean {
  const holder = findProcess(claim.split('.').at(-2) ?? '');
  const silentMs = Date.now() - (statSync(claim, { throwIfNoEntry: false })?.mtimeMs ?? 0);
  const isAlive = holder === 'unknown' ? silentMs < LAPSE_MS : holder !== 'ended';
  if (!isAlive) rmSync(claim, { force: true });
  return isAlive;
}
