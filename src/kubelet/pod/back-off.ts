// A kubelet restarts at once the first time, then after 10 s, doubling up to five minutes.

import type { LiveMetadata } from '../../api/object.js';
import type { ContainerStatus } from '../../api/status.js';

const FIRST_MS = 10_000;
const LONGEST_MS = 300_000;
/** A container that has run for so long starts afresh. */
const RESET_MS = 600_000;

export const CRASH_LOOP = 'CrashLoopBackOff';

/** The back-off of a container that exits now. The previous one is worked out from the status, so none is stored. */
export function nextBackOffMs(status: ContainerStatus | undefined, now: number): number {
  const startedAt = Date.parse(status?.state?.running?.startedAt ?? '');
  const lastMs = startedAt - Date.parse(status?.lastState?.terminated?.finishedAt ?? '');
  if (!status || Number.isNaN(lastMs) || now - startedAt > RESET_MS) return 0;
  // The times are whole seconds, and a restart may have been late.
  const doublings = Math.floor(Math.log2((lastMs + 1000) / FIRST_MS)) + 1;
  return Math.min(FIRST_MS * 2 ** Math.max(0, Math.min(doublings, status.restartCount - 1)), LONGEST_MS);
}

export function describeBackOff(
  delayMs: number,
  container: string,
  { name, namespace = '', uid }: LiveMetadata,
): string {
  const minutes = Math.floor(delayMs / 60_000);
  const pause = `${minutes > 0 ? `${minutes}m` : ''}${(delayMs % 60_000) / 1000}s`;
  return `back-off ${pause} restarting failed container=${container} pod=${name}_${namespace}(${uid})`;
}

/** The back-off that a container is in, as its status says. */
export function backOffMsOf(status: ContainerStatus | undefined): number {
  const [, minutes = 0, seconds = 0] =
    /^back-off (?:(\d+)m)?(\d+)s/.exec(status?.state?.waiting?.message ?? '') ?? [];
  return 1000 * (60 * Number(minutes) + Number(seconds));
}
