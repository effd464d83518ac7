// Whether anything plays the kubelet, be it `run` or kwok, shows in the leases of the nodes.
import type { V1Lease } from '@kubernetes/client-node';
import type { LiveMetadata } from '../api/object.js';
import { LEASE_NAMESPACE, LEASES } from '../api/resource.js';
import type { Wire } from '../api/wire.js';
import { ApiError } from '../kube/http/api-error.js';
import type { Connection } from '../kube/http/connection.js';
import { list } from '../kube/list.js';
import { pause } from '../tasks.js';

type Lease = Pick<Wire<V1Lease>, 'spec'> & { metadata: LiveMetadata };

/** For jitter, a busy server, and clocks that differ. */
const SLACK_MS = 5000;

/** A lease is renewed at a quarter of its duration, so a missed renewal shows long before it expires. */
export function isLeaseFresh({ spec }: Pick<Lease, 'spec'>, now: number): boolean {
  const { renewTime = '', leaseDurationSeconds = 0 } = spec ?? {};
  return now - Date.parse(renewTime) < (leaseDurationSeconds * 1000) / 4 + SLACK_MS;
}

/** The nodes whose leases are being renewed: all, or of `only`. Nothing, if that cannot be told. */
export async function nodesWithFreshLeases(
  connection: Connection,
  only?: string,
): Promise<Set<string> | undefined> {
  // It is only for a hint, so it gets no retries.
  const client = { connection, signal: AbortSignal.abort() };
  const query = { namespace: LEASE_NAMESPACE, fieldSelector: only && `metadata.name=${only}` };
  const now = Date.now();
  try {
    const pick = (lease: Lease): string | undefined =>
      isLeaseFresh(lease, now) ? lease.metadata.name : undefined;
    return new Set((await list(client, LEASES, query, pick)).items);
  } catch (error) {
    if (error instanceof ApiError) return undefined;
    throw error;
  }
}

/** Whether this node's lease is renewed, or comes to be within `timeoutMs`. Nothing, if that cannot be told. */
export async function isKeptAlive(
  connection: Connection,
  node: string,
  timeoutMs: number,
): Promise<boolean | undefined> {
  const deadline = performance.now() + timeoutMs;
  for (;;) {
    const isAlive = (await nodesWithFreshLeases(connection, node))?.has(node);
    if (isAlive !== false || performance.now() >= deadline) return isAlive;
    await pause(50);
  }
}

/** Whether the lease of any node whose name starts so is being renewed. Nothing, if that cannot be told. */
export async function hasFreshLease(connection: Connection, prefix: string): Promise<boolean | undefined> {
  const freshLeases = await nodesWithFreshLeases(connection);
  return freshLeases && [...freshLeases].some((node) => node.startsWith(prefix));
}
