import { pause } from '../clock.js';
import { InputError } from '../errors.js';
import { loadTarget } from '../kube/config/kubeconfig.js';
import { type Connect, Connection } from '../kube/http/connection.js';
import { withTasks } from '../tasks.js';
import { withdrawMetricsApi } from './addons/api-service.js';
import type { PodContext } from './context.js';
import { type KubeletRunOptions, startControllers } from './controllers.js';
import { reasonToEnd } from './exit-conditions.js';
import { podRanges } from './pod/pod-addresses.js';

/** Acts as the kubelet of the fake nodes until the signal fires. If it ends by itself, it gives the reason. */
export async function runKubelet(connect: Connect, options: KubeletRunOptions): Promise<string | undefined> {
  const { kwok } = options.config;
  if (kwok.manageAllNodes && (kwok.manageNodesWithAnnotationSelector ?? kwok.manageNodesWithLabelSelector)) {
    throw new InputError(
      'manageAllNodes cannot be combined with manageNodesWithAnnotationSelector or manageNodesWithLabelSelector',
    );
  }
  const ranges = podRanges(kwok.cidr, options.shard);

  return connect((connection) =>
    withTasks(options.signal, async (tasks) => {
      const started = await startControllers(connection, tasks, ranges, options).catch((error: unknown) => {
        if (!tasks.signal.aborted) throw error;
      });
      if (!started) return undefined;
      const { context, stats } = started;
      const metrics = options.metricsPort
        ? await (await import('./metrics.js')).serveMetrics(options.metricsPort, stats)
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

/** Longer than the pause between two watches. */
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
