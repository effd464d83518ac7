import { pause } from '../clock.js';
import { InputError } from '../errors.js';
import { loadTarget } from '../kube/config/kubeconfig.js';
import { type Connect, Connection } from '../kube/http/connection.js';
import { withTasks } from '../tasks.js';
import { withdrawMetricsApi } from './addons/api-service.js';
import type { PodContext } from './context.js';
import { type KubeletRunOptions, startControllers } from './controllers.js';
import { podRanges } from './pod/pod-addresses.js';

/** Acts as the kubelet of the fake nodes until the signal fires. If it ends by itself, it gives the reason. */
export async function runKubelet(connect: Connect, options: KubeletRunOptions): Promise<string | undefined> {
  const { kwok } = options.config;
  if (kwok.manageAllNodes && (kwok.manageNodesWithAnnotationSelector ?? kwok.manageNodesWithLabelSelector))
    throw new InputError(
      'manageAllNodes cannot be combined with manageNodesWithAnnotationSelector or manageNodesWithLabelSelector',
    );
  const ranges = podRanges(kwok.cidr, options.shard);

  return connect((connection) =>
    withTasks(options.signal, async (tasks) => {
      const started = await startControllers(connection, tasks, ranges, options).catch((error: unknown) => {
        if (!tasks.signal.aborted) throw error;
      });
      if (!started) return undefined;
      const { context, stats } = started;
      const metrics = options.metricsPort
        ? await (await import('./prometheus.js')).serveMetrics(options.metricsPort, stats)
        : undefined;
      try {
        options.onStarted?.(stats(), context.scope.fleet());
        return await supervise(context, options.untilDeleted);
      } finally {
        metrics?.close().closeAllConnections();
      }
    }),
  );
}

async function supervise(
  { client: { connection, signal }, activity, nodes, pods }: PodContext,
  untilDeleted = false,
): Promise<string | undefined> {
  let hadNodes = false;
  nodes.subscribe({ onChange: () => void (hadNodes = true) });
  let lastWithNodes = performance.now();
  while (!signal.aborted) {
    const now = performance.now();
    activity.flush(now);
    if (nodes.cache.size + nodes.hidden.size > 0) lastWithNodes = now;
    const outOfTouchMs = now - Math.min(nodes.outOfTouchSince ?? now, pods.outOfTouchSince ?? now);
    const isContextGone = untilDeleted && outOfTouchMs > SILENCE_MS && !(await isInKubeconfig(connection));
    const reason = reasonToEnd({ hadNodes, emptyMs: now - lastWithNodes, outOfTouchMs, isContextGone });
    if (untilDeleted && reason) return reason;
    await pause(1000, signal);
  }
  return undefined;
}

/** How long the watches must be down before the kubeconfig is checked. It is longer than the pause between two watches. */
const SILENCE_MS = 2000;

function isInKubeconfig({ options, target }: Connection): Promise<boolean> {
  return loadTarget(options).then(
    ({ server }) => server.href === target.server.href,
    () => false,
  );
}

/** Removes the metrics API that a `run` which has ended had registered under this uid. */
export function tidyAfterKubelet(connect: Connect, uid: string): Promise<void> {
  return connect((connection) => withdrawMetricsApi({ connection, isFinal: () => true }, uid));
}

/** How long to wait for the first node, and for a server that cannot be watched. */
const TIMEOUT_MS = 10 * 60_000;
/** How long to be without nodes, so that replacing the only one does not end the run. */
const EMPTY_MS = 3000;

export interface IdleState {
  hadNodes: boolean;
  /** The time since there last was a node, or since the start. */
  emptyMs: number;
  /** The time since all watches were last open. */
  outOfTouchMs: number;
  /** Whether the kubeconfig has stopped naming the cluster, as after `kind delete cluster`. */
  isContextGone?: boolean;
}

/** Why a run that lasts only as long as its nodes should end now. Undefined if it should go on. */
export function reasonToEnd(state: IdleState): string | undefined {
  const { hadNodes, emptyMs, outOfTouchMs, isContextGone } = state;
  if (isContextGone) return 'the cluster does not answer, and is gone from the kubeconfig';
  const minutes = TIMEOUT_MS / 60_000;
  if (outOfTouchMs > TIMEOUT_MS) return `the cluster could not be watched for ${minutes} minutes`;
  if (hadNodes) return emptyMs > EMPTY_MS ? 'the nodes are gone' : undefined;
  return emptyMs > TIMEOUT_MS ? `no node came within ${minutes} minutes` : undefined;
}
