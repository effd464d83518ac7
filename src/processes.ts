// Looks at the processes of this machine. Slim Linux images have no ps, so on Linux this reads /proc.
import { execFileSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import { tryOr } from './errors.js';

const IS_LINUX = process.platform === 'linux';

/** Is set for a daemon that we started. It names the file descriptor on which the daemon says that it is at work. */
export const READY_VARIABLE = 'FAKE_NODES_READY_FD';

/** Identifies a process although pids are reused, as `MACHINE-PID-START`. The text is safe in a file's name. */
export function identityOfProcess(pid = process.pid): string {
  return `${machine()}-${pid}-${startOf(pid)}`;
}

/** The pid of the process with this identity. A process of another machine or container is `unknown`. */
export function findProcess(identity: string): number | 'ended' | 'unknown' {
  const [where, pid, start] = identity.split('-');
  if (where !== machine()) return 'unknown';
  return start && startOf(Number(pid)) === start ? Number(pid) : 'ended';
}

/** The command line of a process, or an empty string if there is no such process. */
export function commandLineOf(pid: number): string {
  return tryOr('', () =>
    IS_LINUX ? readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' ') : ps('args', pid),
  ).trim();
}

/** The resident memory of a process on Linux, and 0 elsewhere. */
export function residentBytesOf(pid: number): number {
  const status = tryOr('', () => readFileSync(`/proc/${pid}/status`, 'utf8'));
  return 1024 * Number(/^VmRSS:\s+(\d+)/m.exec(status)?.[1] ?? 0);
}

export function allPids(): number[] {
  return (IS_LINUX ? readdirSync('/proc') : ps('pid').split('\n')).map(Number).filter((pid) => pid > 0);
}

/** On Linux a process has no command line for a moment as it starts, and well before it has closed its sockets. */
export function isStartingOrExiting(pid: number): boolean {
  const status = tryOr('', () => readFileSync(`/proc/${pid}/status`, 'utf8'));
  return status !== '' && commandLineOf(pid) === '' && !/^State:\s+Z.*^Threads:\s+1$/ms.test(status);
}

/** Signals a process that was started detached, and all that it has started. */
export function signalGroup(leader: number | undefined, signal: NodeJS.Signals): void {
  try {
    if (leader !== undefined) process.kill(-leader, signal);
  } catch {
    // None of the group is left.
  }
}

/** On Linux, kills every process whose environment has this `NAME=value`. That finds a child which has left its parent's process group. */
export function killProcessesWith(variable: string): void {
  for (const pid of IS_LINUX ? allPids() : [])
    tryOr(
      false,
      () =>
        readFileSync(`/proc/${pid}/environ`, 'utf8').split('\0').includes(variable) &&
        process.kill(pid, 'SIGKILL'),
    );
}

/** When a process started, in letters and digits. Empty if it has ended, whether or not it was reaped. */
function startOf(pid: number): string {
  return tryOr('', () => {
    if (process.platform === 'win32') return String(process.kill(pid, 0));
    if (!IS_LINUX) return ps('lstart', pid).replace(/\W/g, '');
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
    const [state, ...fields] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    return state === 'Z' ? '' : (fields[18] ?? '');
  });
}

function machine(): string {
  return hash('sha256', hostname() + tryOr('', () => readlinkSync('/proc/self/ns/pid'))).slice(0, 8);
}

function ps(column: string, pid?: number): string {
  const which = pid === undefined ? ['-A'] : ['-p', String(pid)];
  // Every reader of a start time must see the same text.
  const env = { ...process.env, LC_ALL: 'C', TZ: 'UTC' };
  return execFileSync('ps', ['-ww', '-o', `${column}=`, ...which], { encoding: 'utf8', stdio: 'pipe', env });
}
