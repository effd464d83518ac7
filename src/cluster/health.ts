// Finds the components of a cluster that have stopped or do not keep up with their work.
import { LEASE_NAMESPACE, LEASES, NODES } from '../api/resource.js';
import { unlessError } from '../errors.js';
import { backlogOf, BEHIND_LABEL } from '../fleet/node/backlog.js';
import { loadTarget, type Target } from '../kube/config/kubeconfig.js';
import { ApiError, unless } from '../kube/http/api-error.js';
import { type Client, withoutRetries } from '../kube/http/client.js';
import { Connection, connectTo } from '../kube/http/connection.js';
import { countObjects, listMetadata } from '../kube/list.js';
import { formatCount } from '../message.js';
import { type Component, COMPONENTS } from './components/components.js';
import { healthUrl } from './components/flags.js';
import { componentsOf } from './overview.js';
import { kubeconfigOf } from './paths.js';
import { LARGE_CLUSTER_NODES } from './size.js';
import { clusterCommand, type ClusterState, isKind, localClusterAt } from './state.js';

/** A component that does not keep up. */
export interface ComponentTrouble {
  component: string;
  /** What is wrong, as words that follow the component's name. */
  cause: string;
}

export const STOPPED = 'is not running';

/** A server that keeps up answers a health check in milliseconds. */
const PROBE_MS = 3000;
/** A controller works through a shorter queue within seconds. */
const LONG_QUEUE = 1000;
/** The metric of a controller manager that has yet to look at its nodes for the first time. */
const NO_PASS_YET = /^node_collector_update_all_nodes_health_duration_seconds_count 0$/m;

/**
 * What is behind in this cluster now. Any cluster tells of `run`, and a local one of its servers too.
 * `among` are the local components to ask. Default: all.
 */
export async function findTroubles(
  connection: Connection,
  among?: readonly Component[],
): Promise<ComponentTrouble[]> {
  const cluster = localClusterAt(connection.target);
  const troubles = cluster ? await probeComponents(cluster, among) : [];
  if (troubles.some(({ component }) => ['etcd', 'kube-apiserver', 'run'].includes(component)))
    return troubles;
  troubles.push(...((await unlessError(ApiError, readKubeletBacklog(withoutRetries(connection)))) ?? []));
  const mayHaveOutgrown = cluster && !cluster.isLarge && !isKind(cluster.settings) && troubles.length > 0;
  return mayHaveOutgrown ? [...troubles, ...(await findOutgrownSettings(connection, cluster))] : troubles;
}

/** A cluster adapts to the nodes that fake-nodes adds, but not by itself to those of kubectl or an autoscaler. */
async function findOutgrownSettings(
  connection: Connection,
  { name }: ClusterState,
): Promise<ComponentTrouble[]> {
  const nodes = (await unlessError(ApiError, countObjects(withoutRetries(connection), NODES))) ?? 0;
  const cause = `has ${formatCount(nodes)} nodes, but still has the settings for a small cluster. To adapt it, run "${clusterCommand('up', name)}"`;
  return nodes > LARGE_CLUSTER_NODES ? [{ component: 'the local cluster', cause }] : [];
}

/** What is behind among the running components of a local cluster. */
export async function findTroublesOfRunning(cluster: ClusterState): Promise<ComponentTrouble[]> {
  const running = componentsOf(cluster).flatMap(({ name, running: isUp }) => (isUp ? name : []));
  if (!running.includes('kube-apiserver')) return [];
  return connectTo({ kubeconfig: kubeconfigOf(cluster) })((connection) => findTroubles(connection, running));
}

/** The components that are running or paused now, if the cluster is a local one. */
export function liveComponentsAt(target: Target): Component[] {
  const cluster = localClusterAt(target);
  return cluster
    ? componentsOf(cluster).flatMap(({ name, running, paused }) => (running || paused ? name : []))
    : [];
}

/** Asks each of these components of a local cluster how it is. */
export async function probeComponents(
  cluster: ClusterState,
  among: readonly Component[] = COMPONENTS,
): Promise<ComponentTrouble[]> {
  const admin = await loadTarget({ kubeconfig: kubeconfigOf(cluster) });
  const asked = componentsOf(cluster).filter(({ name }) => name !== 'prometheus' && among.includes(name));
  const troubles = await Promise.all(
    asked.map(async ({ name: component, running, paused }) => {
      const stopped = paused ? 'is paused while another command adds or deletes many nodes' : STOPPED;
      const cause = running ? await probe(component, cluster, admin) : stopped;
      return cause === undefined ? [] : { component, cause };
    }),
  );
  return troubles.flat();
}

/** What a `run` that is behind has noted on a lease. A user who may not list leases learns nothing. */
export async function readKubeletBacklog(client: Client): Promise<ComponentTrouble[]> {
  const query = { namespace: LEASE_NAMESPACE, labelSelector: BEHIND_LABEL, fromCache: true };
  const leases = await unless([403], listMetadata(client, LEASES, query));
  const [cause] = leases?.flatMap((lease) => backlogOf(lease, Date.now()) ?? []) ?? [];
  return cause === undefined ? [] : [{ component: 'run', cause }];
}

export function describeComponentTrouble({ component, cause }: ComponentTrouble): string {
  return `${component} ${cause}`;
}

async function probe(
  component: Component,
  cluster: ClusterState,
  admin: Target,
): Promise<string | undefined> {
  if (cluster.kind && component !== 'run' && component !== 'kube-apiserver') {
    const { isStaticPodReady } = await import('./runtime/kind/real-node.js');
    const connection = new Connection(admin, { requestTimeoutMs: PROBE_MS });
    const isReady = await isStaticPodReady(connection, cluster.kind, component).finally(() =>
      connection.close(),
    );
    return isReady ? undefined : "is not ready in kind's node";
  }
  const url = healthUrl(component, cluster);
  const path =
    { 'kube-controller-manager': '/metrics', 'kube-scheduler': '/readyz' }[component as string] ??
    url.pathname;
  const connection = new Connection(
    { ...admin, server: new URL(url.origin) },
    { requestTimeoutMs: PROBE_MS },
  );
  const { reply } = await connection
    .attempt({ method: 'GET', path, accept: '*/*' })
    .finally(() => connection.close());
  if (!reply) return `did not answer within ${PROBE_MS / 1000} s`;
  const text = Buffer.concat(reply.chunks).toString();
  // An older scheduler has no /readyz, and answers 404.
  const isReading = component === 'kube-scheduler' ? reply.status >= 500 : NO_PASS_YET.test(text);
  // A small cluster is read in a moment.
  if (isReading) return cluster.isLarge ? 'is still reading the cluster' : undefined;
  return reply.status >= 500 ? 'fails its health check' : backlogInMetrics(text);
}

/** What the controller manager's Prometheus metrics show it to be behind with. */
export function backlogInMetrics(metrics: string): string | undefined {
  const queues = [...metrics.matchAll(/^workqueue_depth\{name="(.*?)"\} (\S+)$/gm)];
  const [longest] = queues
    .map(([, name = '', depth]) => ({ name, depth: Number(depth) }))
    .sort((a, b) => b.depth - a.depth);
  return longest && longest.depth >= LONG_QUEUE
    ? `is behind: ${formatCount(longest.depth)} items wait in its queue "${longest.name}"`
    : undefined;
}
