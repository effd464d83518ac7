// A fleet that is ready now is of no use if its cluster cannot keep it so.
import { NODES } from '../api/resource.js';
import { pollUntil } from '../clock.js';
import type { Component } from '../cluster/components/components.js';
import { type ComponentTrouble, probeComponents, readKubeletBacklog, STOPPED } from '../cluster/health.js';
import { simulatedClusterAt } from '../cluster/state.js';
import { type BuiltFleet, hasNodes, mostNodesOf } from '../fleet/fleet.js';
import { lateRenewalMs } from '../fleet/node/backlog.js';
import type { Client } from '../kube/http/client.js';
import { countObjects } from '../kube/list.js';
import { leaseSecondsOfFleet } from '../observe/leases.js';

/** Up to this many lease renewals a second, even two cores keep up. It is 5,000 nodes with the usual leases of 40 s. */
const SAFE_RENEWALS_PER_SECOND = 500;
/** Fewer nodes than this need no look at their leases. */
const FEW_NODES = 1000;
/** A component that restarts for new settings is back within this many checks. */
const RESTART_CHECKS = 5;
const CHECK_MS = 500;

/**
 * Waits until the cluster keeps up with the fleet, a component has stopped for good, or the signal fires.
 * `alive` are the local components that should be running. `onTroubles` gets what each check has found.
 */
export async function waitUntilKeepingUp(
  client: Client,
  fleet: BuiltFleet,
  alive: Component[],
  onTroubles: (troubles: ComponentTrouble[]) => void,
): Promise<void> {
  const { connection, signal } = client;
  const trialMs = await renewalTrialMs(client, fleet);
  const trialEnd = performance.now() + trialMs;

  let checksWithStopped = 0;

  const isDecided = async (): Promise<boolean> => {
    const cluster = simulatedClusterAt(connection.target);
    // In a small cluster, a server's backlog passes by itself and costs no node its readiness.
    const asked = alive.filter((component) => component === 'run' || cluster?.isLarge);
    let troubles = cluster && asked.length > 0 ? await probeComponents(cluster, asked) : [];
    if (troubles.length === 0 && hasNodes(fleet)) troubles = await readKubeletBacklog(client);
    if (troubles.length === 0 && performance.now() < trialEnd)
      troubles = [{ component: 'run', cause: 'has not yet shown that it can renew so many leases in time' }];
    onTroubles(troubles);
    checksWithStopped = troubles.some(({ cause }) => cause === STOPPED) ? checksWithStopped + 1 : 0;
    return troubles.length === 0 || checksWithStopped > RESTART_CHECKS;
  };
  await pollUntil(isDecided, { intervalMs: CHECK_MS, signal });
}

/** How long the kubelet must be watched to know that it renews this fleet's leases in time. It is 0 where there is no doubt. */
async function renewalTrialMs(client: Client, { name, groups }: BuiltFleet): Promise<number> {
  const own = mostNodesOf(groups);
  // One kubelet serves all the fleets of a local cluster.
  const nodes =
    (own > 0 && simulatedClusterAt(client.connection.target) && (await countObjects(client, NODES))) || own;
  const seconds = nodes < FEW_NODES ? undefined : await leaseSecondsOfFleet(client, name);
  // A kubelet that is too slow to keep its nodes Ready is late by this much within twice the time.
  return seconds && (4 * nodes) / seconds > SAFE_RENEWALS_PER_SECOND ? 2 * lateRenewalMs(seconds) + 1000 : 0;
}
