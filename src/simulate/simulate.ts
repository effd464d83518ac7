import { setMaxListeners } from 'node:events';
import type { Server } from 'node:http';
import type { LiveNode, LivePod } from '../api/object.js';
import { NODES, PODS } from '../api/resource.js';
import type { Lifecycle } from '../config/lifecycle-schema.js';
import { InputError } from '../errors.js';
import { fleetSelector } from '../fleet/marks.js';
import { ApiError } from '../kube/api-error.js';
import { pause } from '../kube/client.js';
import type { Connection } from '../kube/connection.js';
import { follow } from '../kube/follow.js';
import { Activity } from './activity.js';
import { DEFAULT_LEASE_SECONDS, Leases } from './lease-controller.js';
import { compileLifecycle } from './lifecycle.js';
import { NodePlayer } from './node-controller.js';
import { healthyStatus } from './node-status.js';
import { DEFAULT_POD_RANGE, sliceOf } from './pod-addresses.js';
import { PodPlayer } from './pod-controller.js';
import { createScope, type ScopeOptions } from './scope.js';

export interface SimulatorOptions extends ScopeOptions {
  lifecycle?: Lifecycle;
  /** Default: only on the local cluster. */
  runAllPods?: boolean;
  concurrency?: number;
  metricsPort?: number;
  /** End when the last node is gone. */
  untilDeleted?: boolean;
  signal?: AbortSignal;
  onStarted?: (stats: SimulatorStats) => void;
  onWarning?: (message: string) => void;
}

export interface SimulatorStats {
  nodes: number;
  pods: number;
  strayPods: number;
  podsWithoutAddress: number;
  queued: number;
  writes: Activity['writes'];
  errors: number;
}

/** With `untilDeleted`: how long to wait for the first node, and to bear a server that does not answer. */
const ABANDONED_MS = 10 * 60_000;
/** With `untilDeleted`: how long to be without nodes, so that replacing the only one does not end the run. */
const EMPTY_MS = 3000;

/** Acts as the kubelet of the fake nodes until the signal fires. */
export async function runSimulator(connection: Connection, options: SimulatorOptions): Promise<void> {
  const {
    kwok,
    fleet,
    shard,
    isLocal,
    concurrency = 64,
    runAllPods = isLocal,
    untilDeleted,
    onWarning,
  } = options;
  checkSelection(options);
  const ranges = (kwok.cidr ?? DEFAULT_POD_RANGE).split(',').map((range) => sliceOf(range.trim(), shard));
  const stopper = new AbortController();
  const signal = AbortSignal.any([stopper.signal, options.signal ?? []].flat());
  setMaxListeners(0, signal);

  const activity = new Activity(onWarning);
  const shared = { client: { connection, signal }, scope: createScope(options), activity, concurrency };
  const leases = new Leases(shared.client, kwok.nodeLeaseDurationSeconds ?? DEFAULT_LEASE_SECONDS, {
    onRenewed: () => activity.writes.lease++,
    onError: (error) => {
      activity.fail('renewing a lease', error);
    },
  });
  const nodePlayer = new NodePlayer({
    ...shared,
    leases,
    defaults: { status: await healthyStatus(), nodeIP: kwok.nodeIP },
  });
  const { nodes } = nodePlayer;
  const podPlayer = new PodPlayer({
    ...shared,
    nodes,
    ranges,
    runAllPods,
    nodeIP: kwok.nodeIP,
    courseOf: compileLifecycle(options.lifecycle ?? { rules: [] }),
  });
  const stats = (): SimulatorStats => ({
    nodes: nodes.size,
    pods: [...podPlayer.pods.values()].filter(({ spec }) => nodes.has(spec?.nodeName ?? '')).length,
    strayPods: podPlayer.strays.size,
    podsWithoutAddress: podPlayer.withoutAddress.size,
    queued: nodePlayer.queue.size + podPlayer.queue.size,
    writes: activity.writes,
    errors: activity.errors,
  });

  let podsAreSynced = false;
  let hadNodes = false;
  let troubleSince: number | undefined;
  const onTrouble = (error: Error): void => {
    if (error instanceof ApiError && error.fatal) troubleSince ??= performance.now();
    activity.fail('watching the cluster', error);
  };
  const followNodes = follow(shared.client, NODES, { labelSelector: fleet && fleetSelector(fleet) }, nodes, {
    pick: (node: LiveNode) => nodePlayer.pick(node),
    onChange(node, before) {
      const name = (node ?? before)?.metadata.name ?? '';
      hadNodes = true;
      nodePlayer.onChange(node, name);
      podPlayer.onNodeChange(name);
    },
    onSynced() {
      nodePlayer.isSynced = true;
      troubleSince = undefined;
    },
    onTrouble,
  });
  const followPods = follow(shared.client, PODS, { fieldSelector: 'spec.nodeName!=' }, podPlayer.pods, {
    pick: (pod: LivePod) => podPlayer.pick(pod),
    onChange: (pod, before) => {
      podPlayer.onChange(pod, before);
    },
    onSynced() {
      podPlayer.onSynced();
      podsAreSynced = true;
    },
    onTrouble,
  });

  let metrics: Server | undefined;
  const supervise = async (): Promise<void> => {
    const isStopped = (): boolean => signal.aborted;
    while (!isStopped() && !(nodePlayer.isSynced && podsAreSynced)) await pause(20, signal);
    if (isStopped()) return;
    if (options.metricsPort)
      metrics = await (await import('./metrics.js')).serveMetrics(options.metricsPort, stats);
    options.onStarted?.(stats());
    let lastWithNodes = performance.now();
    while (!isStopped()) {
      const now = performance.now();
      activity.flush(now);
      if (nodes.size > 0) lastWithNodes = now;
      const isOver =
        now - lastWithNodes > (hadNodes ? EMPTY_MS : ABANDONED_MS) ||
        now - (troubleSince ?? now) > ABANDONED_MS;
      if (untilDeleted && isOver) return;
      await pause(1000, signal);
    }
  };

  const parts = [followNodes, followPods, leases.run(), supervise()];
  try {
    await Promise.race(parts);
  } finally {
    stopper.abort();
    await Promise.allSettled([...parts, nodePlayer.queue.close(), podPlayer.queue.close()]);
    metrics?.close().closeAllConnections();
  }
}

function checkSelection({ kwok, isLocal, onWarning }: SimulatorOptions): void {
  if (!kwok.manageAllNodes) return;
  if (kwok.manageNodesWithAnnotationSelector ?? kwok.manageNodesWithLabelSelector) {
    throw new InputError(
      'manageAllNodes cannot be combined with manageNodesWithAnnotationSelector or manageNodesWithLabelSelector',
    );
  }
  if (!isLocal)
    onWarning?.(
      'manageAllNodes holds only on the local cluster. Here, nodes that are not marked as fake are left alone',
    );
}
