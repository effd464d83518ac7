import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { Socket } from 'node:net';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import * as z from 'zod';
import type { TextMap } from '../../api/object.js';
import { pollUntil } from '../../clock.js';
import { ClusterError, codeOf } from '../../errors.js';
import { filterEntries } from '../../maps.js';
import { packageFile } from '../../package-files.js';
import { READY_VARIABLE, allPids, commandLineOf, isStartingOrExiting } from '../../processes.js';

export const daemonSchema = z.object({ pid: z.number(), args: z.array(z.string()) });

/**
 * A process that outlives the command that started it. Its arguments name a folder of ours, and so identify it.
 * The pid is 0 in the record that is written before it starts.
 */
export type Daemon = z.output<typeof daemonSchema>;

export interface Launch {
  command: string;
  args: string[];
  env?: TextMap;
  cwd?: string;
}

export interface Started {
  daemon: Daemon;
  /** Present for `launchSelf`. True once the process has called `announceReady`, and false if it ends before that. */
  ready?: Promise<boolean>;
}

export function launchSelf(args: string[]): Launch {
  const script = packageFile('dist', 'bin', 'fake-nodes.js');
  return { command: process.execPath, args: [script, ...args], env: { [READY_VARIABLE]: '3' } };
}

/** Starts a daemon. `record` stores it, and is called before the start too, so that no process runs unrecorded. */
export async function startDaemon(
  launch: Launch,
  logFile: string,
  record: (daemon: Daemon) => void,
): Promise<Started> {
  record({ pid: 0, args: launch.args });
  const started = await spawnDaemon(launch, logFile);
  await pollUntil(() => !isStartingOrExiting(started.daemon.pid), { intervalMs: 1 });
  record(started.daemon);
  return started;
}

async function spawnDaemon({ command, args, env, cwd }: Launch, logFile: string): Promise<Started> {
  // These variables would act as flags that nobody meant for the daemon.
  const inherited = filterEntries(process.env, (name) => !/^(ETCD_|FAKE_NODES_(?!HOME$))/.test(name));
  const log = openSync(logFile, 'a', 0o600);
  try {
    const child = spawn(command, args, {
      cwd,
      detached: true,
      stdio: ['ignore', log, log, ...(env?.[READY_VARIABLE] ? (['pipe'] as const) : [])],
      env: { ...inherited, ...env },
    });
    await once(child, 'spawn');
    child.unref();
    const pipe = child.stdio[3];
    return {
      daemon: { pid: Number(child.pid), args },
      ready: pipe instanceof Readable ? text(pipe).then(Boolean, () => false) : undefined,
    };
  } catch (error) {
    throw new ClusterError(`cannot run ${command} (${String(codeOf(error))})`, { cause: error });
  } finally {
    closeSync(log);
  }
}

/** Tells the process that started this one as a daemon, if one did, that the work has begun. */
export function announceReady(): void {
  const descriptor = Number(process.env[READY_VARIABLE]);
  // The parent may have been killed, which is no reason to stop.
  if (descriptor) new Socket({ fd: descriptor, readable: false }).on('error', () => undefined).end('ready');
}

/** The daemon's pid, if it is running. Pids are reused, so the command line must match too. */
export function pidOf(daemon: Daemon | undefined): number | undefined {
  if (!daemon?.args.length) return undefined;
  const args = daemon.args.join(' ').trim();
  return (daemon.pid ? [daemon.pid] : allPids()).find((pid) => commandLineOf(pid).includes(args));
}

export function isRunning(daemon: Daemon | undefined): daemon is Daemon {
  return pidOf(daemon) !== undefined;
}

/** Asks the process to end, and after `graceMs` makes it. A process that is not really this daemon is left alone. */
export async function stopDaemon(daemon: Daemon | undefined, graceMs: number): Promise<void> {
  for (const [signal, timeoutMs] of Object.entries({ SIGTERM: graceMs, SIGKILL: 10_000 })) {
    const pid = pidOf(daemon);
    if (pid === undefined) return;
    try {
      process.kill(pid, signal);
    } catch (error) {
      if (codeOf(error) !== 'ESRCH') throw error;
    }
    await pollUntil(() => !isRunning(daemon) && !isStartingOrExiting(pid), { intervalMs: 20, timeoutMs });
  }
  if (isRunning(daemon)) throw new ClusterError(`process ${daemon.pid} does not end`);
}

export function logTail(logFile: string, lines: number): string {
  return readFileSync(logFile, 'utf8').trimEnd().split('\n').slice(-lines).join('\n');
}
