// How a local cluster's settings follow its number of nodes. These functions only decide.
import prettyMs from 'pretty-ms';
import { formatCount } from '../message.js';
import { extraArgsOf, type Server } from './components/components.js';
import type { ClusterSettings, ClusterState } from './state.js';
/** A cluster with more nodes than this is large. At this size the usual leases need 200 renewals a second. */
export const LARGE_CLUSTER_NODES = 10_000;

/** Renewing every 50 s in place of 10 leaves the API server of a small machine free for other work. */
const LEASE_SECONDS = 200;
/** With this lease, 100,000 nodes need 19 renewals a second. */
const LARGE_LEASE_SECONDS = 6 * 3600;

type Sized = Pick<ClusterState, 'settings' | 'isLarge'>;

/** The duration of node leases, which is also the controller manager's grace period. */
export function leaseSecondsOf({ settings, isLarge }: Sized): number {
  const own = isLarge && !hasChosenLeases(settings) ? LARGE_LEASE_SECONDS : LEASE_SECONDS;
  return settings.kwok.nodeLeaseDurationSeconds ?? own;
}

/** Whether the user has set the leases or the grace period, which must then stay as they are. */
export function hasChosenLeases(settings: ClusterSettings): boolean {
  return (
    settings.kwok.nodeLeaseDurationSeconds !== undefined ||
    extraArgsOf(settings, 'kube-controller-manager').some(({ key }) => key === 'node-monitor-grace-period')
  );
}

/**
 * The `GOGC` of a server whose garbage collector is worth slowing: by how many percent its heap may grow between two collections.
 * The scheduler makes garbage for each node that it tries, and the controller manager copies every node every five seconds.
 */
export function gcPercentOf(server: Server, { isLarge }: Sized): string | undefined {
  // In a large cluster the scheduler's heap is too big to be let grow so.
  if (server === 'kube-scheduler') return isLarge ? undefined : '400';
  return isLarge && server === 'kube-controller-manager' ? '150' : undefined;
}

/**
 * Whether to stop the scheduler and the controller manager while `changing` of `total` nodes and pods are added or deleted.
 * For each such node both go through all the other nodes, which soon costs more than reading the cluster anew.
 */
export function isWorthPausing(changing: number, total: number): boolean {
  return changing > LARGE_CLUSTER_NODES && changing >= total / 4;
}

/** Says what has changed in a cluster that has just become large, or has stopped being so. */
export function describeSize(cluster: ClusterState): string {
  const limit = formatCount(LARGE_CLUSTER_NODES);
  if (!cluster.isLarge)
    return `The local cluster "${cluster.name}" has its usual settings again, since it has no more than ${limit} nodes.`;
  const duration = prettyMs(1000 * leaseSecondsOf(cluster), { verbose: true });
  const leases = hasChosenLeases(cluster.settings)
    ? `node leases stay at ${duration} because of your settings`
    : `node leases last ${duration}`;
  return `The local cluster "${cluster.name}" has adapted to more than ${limit} nodes: ${leases}, and the controller manager takes more memory to save CPU.`;
}
