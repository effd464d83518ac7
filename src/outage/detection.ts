import type { LiveNode } from '../api/object.js';
import { LEASES, LEASE_NAMESPACE } from '../api/resource.js';
import { hasChosenLeases } from '../cluster/size.js';
import { localClusterAt } from '../cluster/state.js';
import type { FailureMode } from '../config/failure-mode.js';
import { InputError } from '../errors.js';
import type { Target } from '../kube/config/kubeconfig.js';
import { unless } from '../kube/http/api-error.js';
import type { Client } from '../kube/http/client.js';
import { list } from '../kube/list.js';
import { message, option } from '../message.js';
import { type LiveLease, isOfRun, isLeaseFresh } from '../observe/leases.js';

// How and when Kubernetes learns that nodes have failed.

/** The default of the controller manager's `--node-monitor-grace-period`. */
const GRACE_PERIOD_MS = 50_000;

/** With no option, a failure is that of a machine which dies, and takes as long to show. */
export interface DetectionOptions {
  /** `unreachable` (the default) is a machine that dies. With `not-ready`, its kubelet reports the trouble at once. */
  mode?: FailureMode;
  /** The time until Kubernetes sees the failure. Default: as in production, about 50 s. */
  detectMs?: number;
  /** Start the eviction on all the nodes at once. By default Kubernetes takes one node of a zone every 10 s. */
  taintAtOnce?: boolean;
}

/** The time after which we write the failure into the nodes' status. Infinity where the controller manager does that. */
export function detectionDelayMs(target: Target, { mode, detectMs }: DetectionOptions): number {
  if (detectMs !== undefined) return detectMs;
  if (mode === 'not-ready') return 0;
  // To save work, a local cluster has long leases, and its controller manager waits as long.
  const settings = localClusterAt(target)?.settings;
  return !settings || hasChosenLeases(settings) ? Infinity : GRACE_PERIOD_MS;
}

/** Refuses nodes that would not fall silent, because a kubelet other than `run` renews their leases. */
export async function requireOwnLeases(client: Client, nodes: LiveNode[]): Promise<void> {
  const names = new Set(nodes.map(({ metadata }) => metadata.name));
  const pick = (lease: LiveLease): string | undefined =>
    names.has(lease.metadata.name) && !isOfRun(lease) && isLeaseFresh(lease, Date.now())
      ? lease.metadata.name
      : undefined;
  const [held] = (await unless([403], list(client, LEASES, { namespace: LEASE_NAMESPACE }, pick))) ?? [];
  if (held !== undefined)
    throw new InputError(
      `something other than fake-nodes renews the lease of ${held}, so it would not fall silent`,
      { fix: message`To write the failure into its status at once, pass ${option('detectMs', 0)}` },
    );
}
