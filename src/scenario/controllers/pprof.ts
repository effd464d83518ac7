// Saves the profiles of a Go program.

import { addAbortListener } from 'node:events';
import { mkdir } from 'node:fs/promises';
import type { ClientRequest } from 'node:http';
import { dirname, join } from 'node:path';
import { Readable } from 'node:stream';
import { pause } from '../../clock.js';
import { ClusterError } from '../../errors.js';
import { type OutputFormat, writeOutput } from '../../output-file.js';
import { httpGet } from '../../record/usage/http-get.js';
import type { PlannedController } from './plan.js';

type Profiler = NonNullable<PlannedController['pprof']>;

const PROFILE: OutputFormat = {
  name: 'a profile',
  matches: (start) => start[0] === 0x1f && start[1] === 0x8b,
};
const LONGEST_SECONDS = 24 * 3600;
const RETRY_MS = 50;
/** The time that a program gets to end a profile and send it. */
const SENDING_MS = 30_000;

export function profileUrl(base: URL, name: string): URL {
  return new URL(name, base.href.replace(/\/?$/, '/'));
}

export async function saveHeapProfile({ url, folder }: Profiler, name: string): Promise<void> {
  await save(join(folder, `${name}.heap.pprof`), await httpGet(profileUrl(url, 'heap?gc=1'), SENDING_MS));
}

/** Profiles the CPU until the signal fires. If the program restarts meanwhile, the profile is that of the new process. */
export async function saveCpuProfile(
  { url, folder }: Profiler,
  name: string,
  signal: AbortSignal,
): Promise<void> {
  // Go's profiler wants the duration beforehand. But when the client closes its half of the connection, it stops and replies.
  const endWithSignal = (request: ClientRequest): void => {
    const listener = addAbortListener(signal, () => {
      request.setTimeout(SENDING_MS, () => request.destroy()).socket?.end();
    });
    request.once('close', () => listener[Symbol.dispose]());
  };
  for (;;) {
    const isLast = signal.aborted;
    try {
      const profile = await httpGet(
        profileUrl(url, `profile?seconds=${LONGEST_SECONDS}`),
        1000 * LONGEST_SECONDS,
        endWithSignal,
      );
      if (signal.aborted) {
        await save(join(folder, `${name}.cpu.pprof`), profile);
        return;
      }
    } catch (error) {
      if (isLast || !(error instanceof ClusterError)) throw error;
    }
    await pause(RETRY_MS, signal);
  }
}

async function save(file: string, profile: Buffer): Promise<void> {
  if (!PROFILE.matches(profile)) throw new ClusterError('the reply is not a Go pprof profile');
  await mkdir(dirname(file), { recursive: true });
  await writeOutput(file, PROFILE, Readable.from(profile));
}
