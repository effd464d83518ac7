import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { resolve } from 'node:path';
import { createInterface } from 'node:readline';
import which from 'which';
import { pause } from '../clock.js';
import { ClusterError, codeOf, InputError } from '../errors.js';
import { quote } from '../message.js';
import { signalGroup } from '../processes.js';
import { recordChild } from '../temporary.js';

export interface CommandOptions {
  env: NodeJS.ProcessEnv;
  /** Where it runs. Default: here. */
  folder?: string;
  takesInput?: boolean;
  /** Ends the command, and all that it has started. */
  signal: AbortSignal;
  onOutput?: (line: string) => void;
  /** Gets the pid, which is also that of the command's process group. */
  onSpawn?: (pid: number | undefined) => void;
}

/** A command that ended by itself, and not well. */
export class CommandError extends ClusterError {
  /** Its exit code, or the name of the signal that ended it. */
  readonly ending: number | string;

  constructor(program: string, ending: number | string) {
    super(
      `${program} ${typeof ending === 'string' ? `was ended by ${ending}` : `failed with exit code ${ending}`}`,
    );
    this.ending = ending;
  }
}

const GRACE_MS = 5000;

/** How long to read a command's output after it exits. A child that it left running may hold the pipe open for good. */
const DRAIN_MS = 500;

export function checkProgram([program = '']: string[], folder = '.'): void {
  if (which.sync(program.includes('/') ? resolve(folder, program) : program, { nothrow: true })) return;
  const advice = /\s/.test(program) ? ' No shell reads it, so give the program and each argument apart' : '';
  throw new InputError(`found no program ${quote(program)} that can be run.${advice}`);
}

/** Runs a command of the user's, with no shell. It fails unless the command succeeds, or the signal ends it. */
export async function runCommand([program = '', ...args]: string[], options: CommandOptions): Promise<void> {
  const { env, folder: cwd, takesInput, signal, onOutput } = options;
  if (signal.aborted) return;
  // The command gets a process group of its own, so that its children can be ended with it.
  const child = spawn(program, args, {
    env,
    cwd,
    detached: true,
    stdio: [takesInput ? 'inherit' : 'ignore', 'pipe', 'pipe'],
  });
  recordChild(child);
  options.onSpawn?.(child.pid);
  const streams = [child.stdout, child.stderr];
  for (const input of streams) createInterface({ input }).on('line', (line) => onOutput?.(line));
  const closed = new AbortController();
  child.on('close', () => closed.abort());
  const end = (): void => {
    signalGroup(child.pid, 'SIGTERM');
    void pause(GRACE_MS, closed.signal).then(() => signalGroup(child.pid, 'SIGKILL'));
  };
  signal.addEventListener('abort', end);
  try {
    const [code, killer] = (await once(child, 'exit').catch((error: unknown) => {
      throw new ClusterError(`cannot run ${program} (${String(codeOf(error))})`, { cause: error });
    })) as [number | null, string | null];
    const wasEnded = signal.aborted as boolean;
    await pause(wasEnded ? GRACE_MS : DRAIN_MS, closed.signal);
    if (code !== 0 && !wasEnded) throw new CommandError(program, killer ?? code ?? 1);
  } finally {
    signal.removeEventListener('abort', end);
    for (const stream of streams) stream.destroy();
  }
}
