// Who holds a node's lease, and when that holder counts as gone. Holders renew at a quarter of the duration.
import type { V1Lease } from '@kubernetes/client-node';
import type { LiveOf } from '../../api/wire.js';
import { PRODUCT } from '../../fleet/labels.js';

export type LiveLease = LiveOf<V1Lease> & { metadata: { managedFields?: { manager?: string }[] } };

/** Whether some `run` wrote this lease last. It holds a lease in the node's name, and leaves no other's managed fields. */
export function isOfRun({ metadata: { name, managedFields = [] }, spec }: LiveLease): boolean {
  return spec?.holderIdentity === name && managedFields.every(({ manager }) => manager === PRODUCT);
}

/** The time until a holder that is at work will have renewed the lease, but no longer than ours of `ownSeconds` allows. */
export function msUntilRenewed(lease: LiveLease, ownSeconds: number, now: number): number {
  const durationMs = 1000 * Math.min(ownSeconds, lease.spec?.leaseDurationSeconds ?? 0);
  return Math.max(0, 0.26 * durationMs + Math.min(2000, durationMs / 8) - ageMs(lease, now));
}

/** The time until its holder has missed a renewal by far, while the node is still Ready. */
export function msUntilAbandoned(lease: LiveLease, now: number): number {
  return Math.max(0, 500 * (lease.spec?.leaseDurationSeconds ?? 0) - ageMs(lease, now));
}

function ageMs({ spec }: LiveLease, now: number): number {
  return Math.max(0, now - (Date.parse(spec?.renewTime ?? '') || 0));
}
