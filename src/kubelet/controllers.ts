import type { Range } from '../api/addresses.js';
import type { LiveNode, LivePod } from '../api/object.js';
import { NODES, PODS } from '../api/resource.js';
import { systemClock } from '../clock.js';
import { pidOf } from '../cluster/components/daemon.js';
import { kubeconfigOf } from '../cluster/paths.js';
import { settingsInEffect } from '../cluster/settings.js';
import { hasChosenLeases } from '../cluster/size.js';
import { isKind, localClusterAt } from '../cluster/state.js';
import { type Addon, ADDONS, chooseAddons, PORTABLE_ADDONS } from '../config/addons.js';
import type { FleetSpec } from '../config/fleet/spec.js';
import { hasStages, type KubeletSettings, watchesMounts } from '../config/kubelet-settings.js';
import { defaultFleet, fleetSelector } from '../fleet/labels.js';
import { fakeKubeletVersion } from '../fleet/node/registration.js';
import type { Shard } from '../fleet/shard.js';
import { serverName } from '../kube/config/kubeconfig.js';
import { serverVersion } from '../kube/discovery.js';
import type { Connection } from '../kube/http/connection.js';
import { listMetadata, withoutManagedFields } from '../kube/list.js';
import { Informer } from '../kube/watch/informer.js';
import { sharingEqualParts } from '../kube/watch/sharing.js';
import type { Warn } from '../message.js';
import type { Tasks } from '../tasks.js';
import { Activity } from './activity.js';
import { removeMetricsApi } from './addons/api-service.js';
import { reportBacklogs } from './backlog-reporter.js';
import type { NodeContext, PodContext } from './context.js';
import { startDeviceController } from './node/device-controller.js';
import { LeaseController } from './node/lease-controller.js';
import { startNodeController } from './node/node-controller.js';
import { healthyStatus } from './node/node-status.js';
import { Mounts } from './pod/mounts.js';
import { worthKeeping } from './pod/pod-addresses.js';
import { PodController } from './pod/pod-controller.js';
import { NetworkPlugin } from './pod/pod-network.js';
import type { KubeletStats } from './prometheus.js';
import { registerKubelet } from './registry.js';
import { createScope } from './scope.js';
import { WorkQueue } from './work-queue.js';

export interface KubeletRunOptions {
  config: KubeletSettings & { fleet?: FleetSpec };
  /** Default: the config's fleet, else the nodes that kwok's settings select, else the fleet that `defaultFleet` finds. */
  fleet?: string;
  /** Act for all fake nodes, kwok's too. */
  allFleets?: boolean;
  shard?: Shard;
  runAllPods?: boolean;
  /** Let Stages for other kinds act on objects that are not ours, on any cluster. */
  allowRealCluster?: boolean;
  concurrency?: number;
  metricsPort?: number;
  /** For the `run` of a local cluster: where its API server looks for logs and metrics. */
  kubeletPort?: number;
  /** End when the last node is gone. */
  untilDeleted?: boolean;
  signal?: AbortSignal;
  /** Called once the controllers run. `fleet` is the fleet that they act for, if there is just one. */
  onStarted?: (stats: KubeletStats, fleet: string | undefined) => void;
  onWarning?: Warn;
}

/** Starts the informers and controllers as tasks, in the order in which they need each other. */
export async function startControllers(
  connection: Connection,
  { signal, start }: Tasks,
  ranges: Range[],
  given: KubeletRunOptions,
): Promise<{ context: PodContext; stats: () => KubeletStats }> {
  const { allFleets, shard, runAllPods, allowRealCluster, concurrency = 64, kubeletPort, onWarning } = given;
  const { target, options } = connection;
  const cluster = localClusterAt(target);
  const inEffect = cluster && settingsInEffect(cluster);
  const config = { ...given.config, byFleet: inEffect?.byFleet };
  const named = given.fleet ?? (allFleets ? undefined : config.fleet?.name);
  const isLocal = cluster !== undefined && !isKind(cluster.settings);
  const isAdmin = isLocal && options.kubeconfig === kubeconfigOf(cluster) && !target.user.as;
  const reachable = isLocal ? [...PORTABLE_ADDONS, 'load-balancer' as const] : PORTABLE_ADDONS;
  const addons = chooseAddons(config.with, isAdmin && kubeletPort ? ADDONS : reachable);
  // An addon's objects outlive it in a cluster that was stopped, saved or reconfigured, and must then be removed.
  const isOff = (addon: Addon): boolean => isAdmin && !inEffect?.with?.includes(addon);
  if (config.kwok.manageAllNodes && !isLocal)
    onWarning?.(
      'manageAllNodes applies only on the local cluster. Here, nodes that are not marked as fake are left alone',
    );
  const [client, activity] = [{ connection, signal }, new Activity(onWarning)];
  const { manageAllNodes, manageNodesWithAnnotationSelector, manageNodesWithLabelSelector } = config.kwok;
  const hasSelector = Boolean(manageNodesWithAnnotationSelector || manageNodesWithLabelSelector);
  const isTold = [named, allFleets, manageAllNodes, hasSelector].some(Boolean);
  const fleet = isTold ? named : defaultFleet(await listMetadata(client, NODES));
  const scope = createScope({
    kwok: config.kwok,
    fleet,
    takesFirstFleet: !isTold,
    shard,
    isLocal,
    runAllPods,
  });
  const follow: NodeContext['follow'] = async (resource, wanted) => {
    const informer = await Informer.list(client, resource, {
      ...wanted,
      keep: sharingEqualParts(wanted.keep),
    });
    informer.subscribe({
      onChange: ({ isInitial }) => void (activity.changes += Number(!isInitial)),
      onTrouble: (error) => activity.fail('watching the cluster', error),
    });
    start(informer.follow());
    return informer;
  };

  // Nodes come first, so that a long list of pods does not hold their leases back.
  const healthy = {
    status: await healthyStatus(),
    kubeletVersion: fakeKubeletVersion(await serverVersion(client)),
  };
  const nodes = await follow(NODES, {
    query: { labelSelector: fleet && fleetSelector(fleet), fromCache: isLocal },
    keep: (node: LiveNode) => (scope.manages(node.metadata) ? withoutManagedFields(node) : undefined),
  });
  const shared = {
    ...{ client, config, scope, activity, concurrency, isLocal, isAdmin, follow, nodes, start },
    clock: systemClock,
    queues: new Set<WorkQueue>(),
  };
  const isKnown = !hasSelector && (isTold || fleet !== undefined);
  const isTaken = isKnown ? registerKubelet({ server: serverName(target), fleet, shard }, signal) : undefined;
  // The local cluster's own kubelet must take its nodes up again as soon as it has restarted.
  const isOwn = pidOf(cluster?.processes.run) === process.pid;
  const leases = await LeaseController.start(shared, {
    isTaken: isTaken && !isOwn ? isTaken : () => false,
    maySkip: cluster && isOwn && !hasChosenLeases(cluster.settings),
  });
  start(reportBacklogs(shared, () => leases.lastRenewed));
  const logPort = addons.includes('logs') ? kubeletPort : isOff('logs') ? null : undefined;
  // Until the Stages are known, it is not known which kinds are left to the built-in controllers.
  const forStages = {
    ...config,
    seed: config.seed ?? config.fleet?.seed,
    kwok: { ...config.kwok, nodePort: logPort ?? config.kwok.nodePort },
  };
  const runner = hasStages(config) ? await import('../stages/controller/stage-runner.js') : undefined;
  const stages = await runner?.loadStages(
    { ...shared, config: forStages },
    { isConfined: !isLocal && !allowRealCluster, fleet: scope.fleet, shard },
  );
  if (stages?.set.governs(PODS) && config.lifecycle?.rules.length)
    onWarning?.('there are Stages for Pod, so the PodLifecycle does not decide when pods start, end or fail');
  startNodeController(shared, { ...healthy, kubeletPort: logPort }, stages?.set);
  startDeviceController(shared);
  if (stages) runner?.runNodeStages(stages);

  const pods = await follow(PODS, {
    query: { fieldSelector: 'spec.nodeName!=', fromCache: isLocal },
    keep(pod: LivePod) {
      const node = pod.spec?.nodeName ?? '';
      return worthKeeping(pod, nodes.cache.has(node) || scope.mayManage(node), ranges);
    },
  });
  const context = { ...shared, pods };
  // The addons start before the pod controller, so that they see every change that it makes.
  if (addons.length > 0) {
    const { startAddons } = await import('./addons/addons.js');
    await startAddons(context, addons, cluster && kubeletPort ? { cluster, port: kubeletPort } : undefined);
  }
  if (isOff('metrics')) await removeMetricsApi(client);
  const mounts = watchesMounts(config) ? await Mounts.watch(context) : undefined;
  // The network plugin subscribes first, so no address is handed out until all that are held are known.
  const network = new NetworkPlugin(context, ranges);
  const podController = new PodController(context, network, mounts, stages?.set);
  if (stages) runner?.runPodStages(stages, pods, network);

  const stats = (): KubeletStats => ({
    nodes: nodes.cache.size,
    pods: [...pods.cache.values()].filter(({ spec }) => nodes.cache.has(spec?.nodeName ?? '')).length,
    strayPods: podController.strays.size,
    podsWithoutAddress: network.waiting.size,
    queued: [...shared.queues].reduce((sum, { size }) => sum + size, 0),
    writes: activity.writes,
    stages: activity.stages,
    errors: activity.errors,
  });
  return { context, stats };
}
