// Fits a local cluster to the nodes that a command adds or deletes. On any other cluster these functions do nothing.
import { NODES, PODS } from '../api/resource.js';
import { unless } from '../kube/http/api-error.js';
import type { Client } from '../kube/http/client.js';
import { connectTo } from '../kube/http/connection.js';
import { countObjects, listPage } from '../kube/list.js';
import { formatCount, type Warn } from '../message.js';
import { findProcess } from '../processes.js';
import { enabledComponents, isPaused, PAUSABLE } from './components/components.js';
import { kubeconfigOf } from './paths.js';
import { describeSize, isWorthPausing, LARGE_CLUSTER_NODES } from './size.js';
import { type ClusterState, simulatedClusterAt } from './state.js';

export interface AdaptOptions {
  /** Is told what was changed. Default: `onWarning`. */
  onNotice?: (line: string) => void;
  onWarning?: Warn;
}

/** Gives the cluster the settings of a large one, if it will be that with `adding` more nodes. No other process takes them back while this one lives. */
export async function adaptToGrowth(client: Client, adding: number, options: AdaptOptions): Promise<void> {
  const cluster = simulatedClusterAt(client.connection.target);
  if (cluster && ((await countObjects(client, NODES)) ?? 0) + adding > LARGE_CLUSTER_NODES)
    await setLarge(cluster, true, options);
}

/** Gives a large cluster its usual settings again, if few nodes are left and no other command may add more. */
export async function adaptToShrinking(client: Client, options: AdaptOptions): Promise<void> {
  const cluster = simulatedClusterAt(client.connection.target);
  if (!cluster?.isLarge || isPaused(cluster) || hasOthersPlay(cluster)) return;
  if (((await countObjects(client, NODES)) ?? Infinity) <= LARGE_CLUSTER_NODES)
    await setLarge(cluster, false, options);
}

/** Fits a running cluster to the nodes that it has, which others than fake-nodes may have added or deleted. */
export function adaptToPresentSize(cluster: ClusterState, options: AdaptOptions): Promise<void> {
  return connectTo({ kubeconfig: kubeconfigOf(cluster) })((connection) =>
    cluster.isLarge ? adaptToShrinking({ connection }, options) : adaptToGrowth({ connection }, 0, options),
  );
}

/**
 * Stops the scheduler and the controller manager, if that pays for a change of so many objects and no pod waits for them.
 * Returns the function that starts them again, if it stopped them.
 */
export async function pauseControllersFor(
  client: Client,
  change: { adding: number } | { deleting: number },
  { onWarning, onNotice = onWarning }: AdaptOptions,
): Promise<(() => Promise<void>) | undefined> {
  const [adding, changing] = 'adding' in change ? [change.adding, change.adding] : [0, change.deleting];
  const cluster = isWorthPausing(changing, 0) && simulatedClusterAt(client.connection.target);
  if (!cluster) return undefined;
  const [nodes = 0, pods = 0] = await Promise.all(
    [NODES, PODS].map((resource) => countObjects(client, resource)),
  );
  const total = adding + nodes + pods;
  if (!isWorthPausing(changing, total)) return undefined;
  const pausing = enabledComponents(cluster.settings).filter((component) => PAUSABLE.includes(component));
  if (pausing.length === 0 || hasOthersPlay(cluster) || (await hasUnscheduledPod(client))) return undefined;
  onNotice?.(
    `Pausing ${pausing.join(' and ')} while ${formatCount(changing)} ${adding ? 'nodes are written' : 'objects are deleted'}.`,
  );
  return (await import('./cluster.js')).pauseControllers(cluster.name);
}

async function setLarge(
  { name, isLarge: wasLarge = false }: ClusterState,
  isLarge: boolean,
  { onWarning, onNotice = onWarning }: AdaptOptions,
): Promise<void> {
  const cluster = await (await import('./cluster.js')).clusterSetLarge(name, isLarge);
  if (cluster.isLarge !== wasLarge) onNotice?.(describeSize(cluster));
}

async function hasUnscheduledPod(client: Client): Promise<boolean> {
  const query = { fieldSelector: 'spec.nodeName=', metadataOnly: true, fromCache: true };
  return Boolean((await unless([403], listPage(client, PODS, query, 1)))?.items?.length);
}

/** Whether another process has a play under way, whose figures a pause or a restart would spoil. */
function hasOthersPlay({ plays = {} }: ClusterState): boolean {
  return Object.values(plays).some(
    ({ process: player }) => player && ![process.pid, 'ended'].includes(findProcess(player)),
  );
}
