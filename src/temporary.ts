// What must not outlive this process is recorded before it is made. If the process is killed, its guard removes it.
// If the guard is killed too, the next command does.
import { type ChildProcess, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { Socket } from 'node:net';
import { join, resolve } from 'node:path';
import { packageFile } from './package-files.js';
import { findProcess, identityOfProcess } from './processes.js';
import { stateFolder } from './state-folder.js';

/** A file or folder, a local cluster, a play's settings or a pause on a local cluster, a process group by the identity of its leader, or the processes that have a variable. */
export type Temporary =
  | { path: string }
  | { cluster: string }
  | { settingsOn: string }
  | { processGroup: string }
  | { processesWith: string };

/** Records `temporary` until the function that it gives is called. The caller removes it before that. */
export function recordTemporary(temporary: Temporary): () => void {
  const record = stateFolder('temporary', `${identityOfProcess()}.${randomUUID()}`);
  try {
    mkdirSync(stateFolder('temporary'), { recursive: true, mode: 0o700 });
    writeFileSync(record, JSON.stringify(temporary));
  } catch {
    // A home that is read-only or full must not cost the user a result that goes elsewhere.
    return () => undefined;
  }
  const guard = startGuard(['leftovers']);
  return () => {
    rmSync(record, { force: true });
    guard.kill('SIGKILL');
  };
}

/** Runs `work` with a new path that starts with `prefix`, and afterwards removes whatever is there. */
export async function withTemporaryPath<T>(prefix: string, work: (path: string) => Promise<T>): Promise<T> {
  const path = resolve(`${prefix}${randomUUID().slice(0, 8)}`);
  const forget = recordTemporary({ path });
  try {
    return await work(path);
  } finally {
    await rm(path, { recursive: true, force: true }).then(forget, () => undefined);
  }
}

/** As `withTemporaryPath`, with a folder there that only the user can read. */
export function withTemporaryFolder<T>(prefix: string, work: (folder: string) => Promise<T>): Promise<T> {
  return withTemporaryPath(prefix, async (folder) => {
    await mkdir(folder, { mode: 0o700 });
    return work(folder);
  });
}

/** Ends a detached child's process group if this process is killed before the child has exited. */
export function recordChild(child: ChildProcess): void {
  if (child.pid !== undefined)
    child.once('exit', recordTemporary({ processGroup: identityOfProcess(child.pid) }));
}

/** The paths of the records whose processes have ended. */
export function abandonedRecords(): string[] {
  const folder = stateFolder('temporary');
  return (existsSync(folder) ? readdirSync(folder) : [])
    .filter((name) => findProcess(name.replace(/\..*/, '')) === 'ended')
    .map((name) => join(folder, name));
}

/** Starts `cli/guard.ts`, which waits for the end of this process and then does the job that `args` name. */
export function startGuard(args: string[]): ChildProcess {
  const guard = spawn(
    process.execPath,
    [packageFile('dist', 'bin', 'guard.js'), identityOfProcess(), ...args],
    {
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
    },
  );
  // If the guard process cannot start, the next command removes the leftovers.
  guard.on('error', () => undefined).unref();
  if (guard.stdin instanceof Socket) guard.stdin.unref();
  return guard;
}
