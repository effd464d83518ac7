// Node leases show whether anything acts as the kubelet, be it `run` or kwok, and which one holds a node.
import type { V1Lease } from '@kubernetes/client-node';
import type { LiveMetadata, LiveOf, Wire } from '../api/object.js';
import { LEASE_NAMESPACE, LEASES, NODES } from '../api/resource.js';
import { pollUntil } from '../clock.js';
import { unlessError } from '../errors.js';
import { fleetSelector, PRODUCT } from '../fleet/labels.js';
import { ApiError, unless } from '../kube/http/api-error.js';
import { type Client, withoutRetries } from '../kube/http/client.js';
import type { Connection } from '../kube/http/connection.js';
import { list, listMetadata, listPage } from '../kube/list.js';

type Lease = Pick<Wire<V1Lease>, 'spec'> & { metadata: LiveMetadata };

/** The allowance for jitter, a busy server, and clocks that differ. */
const SLACK_MS = 5000;

/** A lease is renewed at a quarter of its duration, so a missed renewal shows long before it expires. */
export function isLeaseFresh({ spec }: Pick<Lease, 'spec'>, now: number): boolean {
  const { renewTime = '', leaseDurationSeconds = 0 } = spec ?? {};
  return now - Date.parse(renewTime) < (leaseDurationSeconds * 1000) / 4 + SLACK_MS;
}

/** The nodes whose leases are being renewed. Undefined if the cluster will not tell. */
export async function nodesWithFreshLeases(connection: Connection): Promise<Set<string> | undefined> {
  const now = Date.now();
  const pick = (lease: Lease): string | undefined =>
    isLeaseFresh(lease, now) ? lease.metadata.name : undefined;
  const listing = list(withoutRetries(connection), LEASES, { namespace: LEASE_NAMESPACE }, pick);
  const fresh = await unlessError(ApiError, listing);
  return fresh && new Set(fresh);
}

/** Whether some kubelet renews a lease of this fleet's nodes, or comes to within `timeoutMs`. Undefined if the cluster will not tell. */
export async function hasKubelet(
  connection: Connection,
  fleet: string,
  timeoutMs = 0,
): Promise<boolean | undefined> {
  let answer: boolean | undefined;
  const look = async (): Promise<boolean | undefined> => {
    // Our own leases carry the fleet's label, which spares a list of all. kwok's are known only by their names.
    const query = { namespace: LEASE_NAMESPACE, labelSelector: fleetSelector(fleet) };
    const own = await unlessError(ApiError, listPage<Lease>(withoutRetries(connection), LEASES, query, 20));
    if (own?.items?.some((lease) => isLeaseFresh(lease, Date.now()))) return true;
    const all = await nodesWithFreshLeases(connection);
    if (!all) return undefined;
    if (![...all].some((node) => node.startsWith(`${fleet}-`))) return false;
    // A real node, or one of another fleet, may have a name that starts the same.
    const listing = listMetadata(withoutRetries(connection), NODES, { labelSelector: fleetSelector(fleet) });
    return (await unlessError(ApiError, listing))?.some(({ name }) => all.has(name));
  };
  await pollUntil(async () => (answer = await look()) !== false, { intervalMs: 50, timeoutMs });
  return answer;
}

/** The duration of a lease that `run` holds for this fleet. Undefined if there is none, or the user may not list leases. */
export async function leaseSecondsOfFleet(client: Client, fleet: string): Promise<number | undefined> {
  const query = { namespace: LEASE_NAMESPACE, labelSelector: fleetSelector(fleet) };
  const page = await unless([403], listPage<Lease>(client, LEASES, query, 1));
  return page?.items?.[0]?.spec?.leaseDurationSeconds;
}

// The functions below tell who holds a lease, and when that holder counts as gone. Holders renew at a quarter of the duration.

export type LiveLease = LiveOf<V1Lease> & { metadata: { managedFields?: { manager?: string }[] } };

/** Whether some `run` wrote this lease last. It holds a lease in the node's name, and leaves no other's managed fields. */
export function isOfRun({ metadata: { name, managedFields = [] }, spec }: LiveLease): boolean {
  return spec?.holderIdentity === name && managedFields.every(({ manager }) => manager === PRODUCT);
}

/** The time until a live holder will have renewed the lease, capped by what our own duration of `ownSeconds` allows. */
export function msUntilRenewed(lease: LiveLease, ownSeconds: number, now: number): number {
  const durationMs = 1000 * Math.min(ownSeconds, lease.spec?.leaseDurationSeconds ?? 0);
  return Math.max(0, 0.26 * durationMs + Math.min(2000, durationMs / 8) - ageMs(lease, now));
}

/** The time until the lease's holder has clearly missed a renewal, which is before the node turns NotReady. */
export function msUntilAbandoned(lease: LiveLease, now: number): number {
  return Math.max(0, 500 * (lease.spec?.leaseDurationSeconds ?? 0) - ageMs(lease, now));
}

function ageMs({ spec }: LiveLease, now: number): number {
  return Math.max(0, now - (Date.parse(spec?.renewTime ?? '') || 0));
}
