import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { TextMap } from '../api/object.js';
import { ClusterError, codeOf } from '../errors.js';
import { filterEntries } from '../maps.js';
import { packageFile } from '../package-files.js';

/** A process that outlives the command that started it. Its arguments name a folder of ours, and so identify it. */
export interface Daemon {
  pid: number;
  args: string[];
}

export interface Launch {
  command: string;
  args: string[];
  env?: TextMap;
}

export function launchSelf(args: string[]): Launch {
  return { command: process.execPath, args: [packageFile('dist', 'bin', 'fake-nodes.js'), ...args] };
}

export async function startDaemon({ command, args, env }: Launch, logFile: string): Promise<Daemon> {
  // These would act as flags that nobody meant for the daemon.
  const inherited = filterEntries(process.env, (name) => !/^(ETCD_|FAKE_NODES_(?!HOME$))/.test(name));
  const log = openSync(logFile, 'a', 0o600);
  try {
    const child = spawn(command, args, {
      detached: true,
      stdio: ['ignore', log, log],
      env: { ...inherited, ...env },
    });
    await once(child, 'spawn');
    child.unref();
    return { pid: Number(child.pid), args };
  } catch (error) {
    throw new ClusterError(`cannot run ${command} (${String(codeOf(error))})`, { cause: error });
  } finally {
    closeSync(log);
  }
}

/** Process ids are reused, so the command line must match too. */
export function isRunning(daemon: Daemon | undefined): daemon is Daemon {
  return (
    daemon !== undefined && daemon.args.length > 0 && commandLine(daemon.pid).includes(daemon.args.join(' '))
  );
}

/** Asks the process to end, and after `graceMs` makes it. A process that is not really this daemon is left alone. */
export async function stopDaemon(daemon: Daemon | undefined, graceMs: number): Promise<void> {
  for (const [signal, waitMs] of [
    ['SIGTERM', graceMs],
    ['SIGKILL', 10_000],
  ] as const) {
    if (!isRunning(daemon)) return;
    try {
      process.kill(daemon.pid, signal);
    } catch (error) {
      if (codeOf(error) !== 'ESRCH') throw error;
    }
    const deadline = performance.now() + waitMs;
    while (performance.now() < deadline && isRunning(daemon)) await sleep(20);
  }
  if (isRunning(daemon)) throw new ClusterError(`process ${daemon.pid} does not end`);
}

export function logTail(logFile: string, lines: number): string {
  return readFileSync(logFile, 'utf8').trimEnd().split('\n').slice(-lines).join('\n');
}

function commandLine(pid: number): string {
  try {
    // Slim Linux images have no ps.
    if (process.platform === 'linux')
      return readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' ');
    return execFileSync('ps', ['-ww', '-o', 'args=', '-p', String(pid)], { encoding: 'utf8', stdio: 'pipe' });
  } catch {
    return '';
  }
}
