// While `run` is behind with its work, it says so on one node's lease, where any command on any machine can find it.
import type { Metadata } from '../../api/object.js';
import type { Fields } from '../../maps.js';

export const BEHIND_LABEL = 'fake-nodes/behind';
/** `run` writes its note again this often. A note that is three times as old is that of a `run` which has ended. */
export const BACKLOG_NOTE_MS = 5000;

/** `run` is behind when its work has waited this long. */
export const BEHIND_MS = 10_000;

/** How late a renewal must be for `run` to be behind. A short lease is half over by then. */
export function lateRenewalMs(leaseSeconds: number): number {
  return Math.min(BEHIND_MS, Math.max(1000, 250 * leaseSeconds));
}

/** The metadata that notes a backlog on a lease, or with no cause removes the note, as a merge patch. */
export function backlogNote(cause: string | undefined, now: number): Fields {
  return {
    labels: { [BEHIND_LABEL]: cause === undefined ? null : String(now) },
    annotations: { [BEHIND_LABEL]: cause ?? null },
  };
}

/** The cause that a lease's note gives, unless it has none or the note is old. */
export function backlogOf({ labels, annotations }: Metadata, now: number): string | undefined {
  return now - Number(labels?.[BEHIND_LABEL]) < 3 * BACKLOG_NOTE_MS ? annotations?.[BEHIND_LABEL] : undefined;
}
