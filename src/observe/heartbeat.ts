import type { V1Lease } from '@kubernetes/client-node';
import type { Wire } from '../api/object.js';
import { LEASE_NAMESPACE, LEASES } from '../api/resource.js';
import { ApiError } from '../kube/api-error.js';
import { pause } from '../kube/client.js';
import type { Connection } from '../kube/connection.js';
import { get } from '../kube/operations.js';

/** Whether something renews this node's lease, be it `run` or kwok. Nothing, if that cannot be told. */
export async function isKeptAlive(
  connection: Connection,
  node: string,
  patienceMs: number,
): Promise<boolean | undefined> {
  const deadline = performance.now() + patienceMs;
  // It is only for a hint, so it gets no retries.
  const client = { connection, signal: AbortSignal.abort() };
  try {
    for (;;) {
      const lease = await get<Wire<V1Lease>>(client, LEASES, { name: node, namespace: LEASE_NAMESPACE });
      const { renewTime = '', leaseDurationSeconds = 0 } = lease?.spec ?? {};
      if (Date.parse(renewTime) + leaseDurationSeconds * 1000 > Date.now()) return true;
      if (performance.now() >= deadline) return false;
      await pause(50);
    }
  } catch (error) {
    if (error instanceof ApiError) return undefined;
    throw error;
  }
}
