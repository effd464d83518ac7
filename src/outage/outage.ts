import type { LiveNode } from '../api/object.js';
import { JOBS, NODES, PODS } from '../api/resource.js';
import { ClusterError, INTERRUPTED } from '../errors.js';
import { fleetOf, isFakeNode } from '../fleet/labels.js';
import { retryOnConflict } from '../kube/conflict.js';
import type { Client } from '../kube/http/client.js';
import type { Connect, Connection } from '../kube/http/connection.js';
import { patch } from '../kube/operations.js';
import { failurePatch, healthyStatus, recoveryPatch } from '../kubelet/node/node-status.js';
import type { Fields } from '../maps.js';
import { formatCount, plural } from '../message.js';
import { hasKubelet } from '../observe/leases.js';
import { observe, warnOfGaps } from '../observe/observe.js';
import { describeShortfall } from '../write/engine/tally.js';
import { type Task, type WriteOptions, Writer } from '../write/engine/writer.js';
import { detectionDelayMs, type DetectionOptions, requireOwnLeases } from './detection.js';
import { DisplacedPods, type OutageSummary } from './displaced-pods.js';
import { checkSelection, DELETED_BY_CLOUD, type Selection, selectNodes } from './selection.js';

export { drainFakeNodes, uncordonFakeNodes } from './drain-nodes.js';

export interface FailureOptions extends Selection, DetectionOptions, WriteOptions {
  /** Have the kubelet recover the nodes after this long. Default: they stay down until they are recovered. */
  forMs?: number;
  /** Wait until the cluster has dealt with the nodes' pods, and tell what became of them. */
  wait?: boolean;
  /** How long to wait. Default: ten minutes, and ten seconds for each node. */
  timeoutMs?: number;
  /** Called when so many nodes are down, and the wait begins. */
  onWaiting?: (nodes: number) => void;
  /** Gets a line that says how far the wait is, every second. */
  onStatus?: (line: string) => void;
}

/** Pods stay on a dead node for five minutes by default. */
const DEFAULT_TIMEOUT_MS = 10 * 60_000;
/** By default the controller manager taints one dead node of a zone in this time. */
const EVICTION_INTERVAL_MS = 10_000;

const EVICTION_TIMERS =
  'By default Kubernetes notices a dead node after 50 s, taints one node of a zone every 10 s, and evicts its pods 300 s later. ' +
  'It slows down or stops when most nodes of a zone, or all of the cluster, are down';

/** Marks fake nodes as failed, upon which `run` stops acting as their kubelet. */
export async function failFakeNodes(connect: Connect, options: FailureOptions): Promise<OutageSummary> {
  checkSelection(options, 'fail');
  return connect(async (connection) => {
    const client = { connection, signal: options.signal };
    const { forMs = Infinity, mode = 'unreachable', taintAtOnce = false } = options;
    const nodes = await selectNodes(client, options, 'fail');
    const detectMs = detectionDelayMs(connection.target, options);
    if (detectMs > 0) await requireOwnLeases(client, nodes);
    const needsRun = forMs < Infinity || taintAtOnce || (detectMs > 0 && detectMs < Infinity);
    const fleet = nodes[0] && fleetOf(nodes[0].metadata);
    if (needsRun && fleet && (await hasKubelet(connection, fleet)) === false)
      options.onWarning?.(
        'nothing acts as the kubelet of these nodes, so the times of this failure apply only once "fake-nodes run" is started',
      );

    const fail = (): Promise<OutageSummary> => {
      const now = Date.now();
      const failure = { until: now + forMs, mode, detectAt: now + detectMs, taintAtOnce };
      return changeNodes(connection, nodes, (node) => failurePatch(node, failure, Date.now()), options);
    };
    return options.wait ? failAndWait(connection, nodes, fail, options) : fail();
  });
}

/** Brings back nodes that were taken down. */
export async function recoverFakeNodes(
  connect: Connect,
  options: Selection & WriteOptions,
): Promise<OutageSummary> {
  checkSelection(options, 'recover');
  return connect(async (connection) => {
    const nodes = await selectNodes({ connection, signal: options.signal }, options, 'recover');
    const healthy = await healthyStatus();
    return changeNodes(connection, nodes, (node) => recoveryPatch(node, healthy, Date.now()), options);
  });
}

async function failAndWait(
  connection: Connection,
  nodes: LiveNode[],
  fail: () => Promise<OutageSummary>,
  { detectMs = 0, signal, onWarning, onWaiting, onStatus, ...options }: FailureOptions,
): Promise<OutageSummary> {
  const timeoutMs = options.timeoutMs ?? DEFAULT_TIMEOUT_MS + detectMs + nodes.length * EVICTION_INTERVAL_MS;
  const displacedPods = new DisplacedPods(nodes.map(({ metadata }) => metadata.name));
  const subjects = [{ resource: NODES }, { resource: PODS }, { resource: JOBS, isOptional: true }];
  const [view, folds] = [{ subjects, mayPoll: true }, [displacedPods, warnOfGaps(onWarning)]];
  let summary: OutageSummary | undefined;
  try {
    return await observe({ connection, signal }, view, folds, async (until) => {
      displacedPods.failedAt = performance.now();
      summary = await fail();
      if (describeShortfall(summary) !== undefined) return summary;
      onWaiting?.(summary.updated);
      const spentMs = performance.now() - displacedPods.failedAt;
      const timer = setInterval(() => onStatus?.(describeWait(displacedPods)), 1000);
      await until(() => displacedPods.isSettled(performance.now()), timeoutMs - spentMs).finally(() => {
        clearInterval(timer);
        onStatus?.('');
      });
      const pods = displacedPods.report();
      if (displacedPods.deletedNodes > 0)
        onWarning?.(
          `${plural(displacedPods.deletedNodes, 'failed node')} got deleted, which ends their pods early. ${DELETED_BY_CLOUD}`,
        );
      if (signal?.aborted) return { ...summary, pods, stopped: INTERRUPTED };
      if (pods.waiting === 0) return { ...summary, pods };
      const cause = displacedPods.anyAwaitsEviction
        ? EVICTION_TIMERS
        : 'They were evicted, so their controller has given up or was scaled down, or its new pods do not become ready';
      const stopped = `timed out with no replacement yet for ${plural(pods.waiting, 'pod')}. ${cause}`;
      return { ...summary, pods, stopped };
    });
  } catch (error) {
    if (!summary || !(error instanceof ClusterError)) throw error;
    const stopped = signal?.aborted ? INTERRUPTED : `cannot tell what became of the pods: ${error.message}`;
    return { ...summary, pods: displacedPods.report(), stopped };
  }
}

function describeWait(pods: DisplacedPods): string {
  const { replaced, displaced } = pods.report();
  const seconds = Math.floor((performance.now() - pods.failedAt) / 1000);
  return `Waiting for ${seconds} s: ${formatCount(replaced)} of ${plural(displaced, 'pod')} run elsewhere`;
}

/** Patches the status of each node, for as long as it is the same node and still fake. */
async function changeNodes(
  connection: Connection,
  nodes: LiveNode[],
  patchOf: (node: LiveNode) => Fields,
  options: WriteOptions,
): Promise<OutageSummary> {
  const change = (client: Client, seen: LiveNode): Promise<'updated'> =>
    retryOnConflict({ client, resource: NODES, name: seen.metadata }, seen, async (node) => {
      if (node?.metadata.uid !== seen.metadata.uid || !isFakeNode(node.metadata))
        throw new ClusterError('it is gone, or no longer fake');
      await patch(client, NODES, node.metadata, { type: 'merge', body: patchOf(node) }, 'status');
      return 'updated' as const;
    });
  const writer = new Writer(connection, options);
  writer.tally.total = nodes.length;
  const fleets = new Set(nodes.flatMap(({ metadata }) => fleetOf(metadata) ?? []));
  const tasks = nodes.map((node): Task => ({
    kind: 'Node',
    name: node.metadata.name,
    run: (client) => change(client, node),
  }));
  const summary = await writer.summarise([...fleets].sort().join(','), () => writer.run(tasks));
  return { ...summary, nodes: tasks.map(({ name }) => name).sort() };
}
