import { isRunning } from '../cluster/components/daemon.js';
import { withClusterLock } from '../cluster/lock.js';
import { requireOwnScheduler } from '../cluster/scheduler/config.js';
import { asStored } from '../cluster/settings.js';
import { type ClusterState, localClusterAt } from '../cluster/state.js';
import { chooseAddons, PORTABLE_ADDONS } from '../config/addons.js';
import type { KubeletSettings } from '../config/kubelet-settings.js';
import type { SchedulerConfig } from '../config/scheduler.js';
import { InputError } from '../errors.js';
import type { Shard } from '../fleet/shard.js';
import type { Target } from '../kube/config/kubeconfig.js';
import { Connection } from '../kube/http/connection.js';
import { joinMessages, message, option, type Warn } from '../message.js';
import { hasKubelet } from '../observe/leases.js';
import { identityOfProcess } from '../processes.js';
import type { Tasks } from '../tasks.js';
import { recordTemporary } from '../temporary.js';

// Decides which kubelet serves a fleet: the local cluster's own, one in the background, one in this process, or the user's.

export interface KubeletRequest {
  fleet: string;
  shard?: Shard;
  hasNodes: boolean;
  settings: KubeletSettings & { scheduler?: SchedulerConfig };
  /** Start a kubelet in the background, unless the cluster has one of its own. */
  keepAlive?: boolean;
  /** For a play, whose settings belong to its fleets. Those of any other request stay with a local cluster. */
  play?: { fleets: string[]; keep?: boolean; allowRealCluster?: boolean };
  onWarning?: Warn;
}

export interface KubeletHandle {
  /** The process that serves the fleet in the background, if that was asked for. */
  background?: { pid: number; logFile: string };
  /** Checks that a kubelet serves a fleet that now has nodes. If none does, it starts one within `tasks`, or without those warns. */
  confirm: (fleet: string, timeoutMs: number, tasks?: Tasks) => Promise<void>;
  /** Takes a play's settings back, or ends the kubelet in the background. */
  release: () => Promise<void>;
}

/** Refuses a request that no kubelet here could meet. It changes nothing. */
export async function checkKubeletRequest(target: Target, request: KubeletRequest): Promise<void> {
  const { settings, keepAlive, play } = request;
  if (play && settings.scheduler) requireOwnScheduler(target, settings.scheduler);
  if (await clusterWithKubelet(target)) return;
  chooseAddons(settings.with, PORTABLE_ADDONS);
  if (!keepAlive && !play && (settings.with ?? settings.admitAll))
    throw new InputError(
      message`${option('with')} and ${option('admitAll')} are settings of the kubelet, and this command starts none`,
      {
        fix: message`Add ${option('local')} or ${option('keepAlive')}, or give them to "fake-nodes run"`,
      },
    );
}

/** Makes sure that a kubelet with these settings serves the fleet. */
export async function ensureKubelet(connection: Connection, request: KubeletRequest): Promise<KubeletHandle> {
  const { target } = connection;
  const { fleet, shard, settings, keepAlive, play } = request;
  const served = await clusterWithKubelet(target);
  const hasOwn = served !== undefined;
  const cluster = served ?? (play && settings.scheduler && localClusterAt(target));
  const forget = cluster && play && !play.keep ? recordTemporary({ settingsOn: cluster.name }) : undefined;
  if (cluster) {
    await configureLocalCluster(cluster, request).catch((error: unknown) => {
      forget?.();
      throw error;
    });
  }
  const kubelets = keepAlive && !hasOwn ? await backgroundKubelets() : undefined;
  const background = await kubelets?.startBackgroundKubelet(
    { target, fleet, shard },
    connection.options,
    settings,
  );

  const confirmed = new Set<string>();
  return {
    background,
    async confirm(name, timeoutMs, tasks) {
      if (hasOwn || background || confirmed.has(name)) return;
      confirmed.add(name);
      await findOrStartKubelet(connection, { ...request, fleet: name }, timeoutMs, tasks);
    },
    release: () => releaseKubelet(target, fleet, shard).then(forget),
  };
}

/** Undoes `ensureKubelet`, in whichever process that was called. */
export async function releaseKubelet(target: Target, fleet: string, shard?: Shard): Promise<void> {
  await (await backgroundKubelets()).stopBackgroundKubelet({ target, fleet, shard });
  const cluster = localClusterAt(target);
  if (!cluster?.plays || !Object.hasOwn(cluster.plays, fleet) || shard) return;
  const { clusterReconfigure } = await import('../cluster/cluster.js');
  await clusterReconfigure(cluster.name, {}, { [fleet]: undefined });
}

function backgroundKubelets(): Promise<typeof import('../cluster/background-kubelet.js')> {
  return import('../cluster/background-kubelet.js');
}

async function clusterWithKubelet(target: Target): Promise<ClusterState | undefined> {
  const cluster = localClusterAt(target);
  if (!cluster || isRunning(cluster.processes.run)) return cluster;
  // Another command may be restarting the kubelet with new settings, and holds the lock until it has.
  const settled = await withClusterLock(cluster.name, {}, () => Promise.resolve(localClusterAt(target)));
  return isRunning(settled?.processes.run) ? settled : undefined;
}

async function configureLocalCluster(
  cluster: ClusterState,
  { fleet, hasNodes, settings, play }: KubeletRequest,
): Promise<void> {
  const { kwok, lifecycle, admitAll, stages, seed, with: words, scheduler } = settings;

  const isStated = Object.keys(kwok).length > 0 || (lifecycle ?? stages ?? admitAll ?? words) !== undefined;
  if (!(play ?? isStated)) return;
  const { clusterReconfigure } = await import('../cluster/cluster.js');
  if (!play) {
    // The rules that a play kept for this fleet would hide the new ones.
    const kept = cluster.plays?.[fleet];
    const plays =
      kept && !kept.process && (lifecycle ?? admitAll) ? { [fleet]: { ...kept, byFleet: {} } } : {};
    await clusterReconfigure(cluster.name, { kwok, lifecycle, admitAll, stages, seed, with: words }, plays);
    return;
  }

  const forPods = asStored({ lifecycle, admitAll });
  // If a play has no nodes, its workloads' pods cannot be told from others, so its rules hold for the whole cluster.
  const clusterWide = asStored({ stages, scheduler, seed: stages && seed, ...(!hasNodes && forPods) });
  const byFleet = Object.fromEntries(
    Object.keys(forPods).length > 0 ? play.fleets.map((name) => [name, forPods]) : [],
  );
  const own = { byFleet, with: words, clusterWide, process: identityOfProcess() };
  await clusterReconfigure(cluster.name, { kwok }, { [fleet]: own });
  if (!play.keep) return;
  // Kept settings outlive this process, and those that hold for all pods become the cluster's own.
  await clusterReconfigure(cluster.name, clusterWide, { [fleet]: { byFleet, with: words, clusterWide: {} } });
}

async function findOrStartKubelet(
  connection: Connection,
  { fleet, shard, hasNodes, settings, play, onWarning }: KubeletRequest,
  timeoutMs: number,
  tasks: Tasks | undefined,
): Promise<void> {
  if (!tasks && !onWarning) return;
  // The check looks at the whole fleet, so it cannot tell whether one shard is served.
  const isServed = shard || !hasNodes ? undefined : await hasKubelet(connection, fleet, timeoutMs);
  if (!tasks || isServed) {
    if (isServed === false)
      onWarning?.(
        message`nothing is keeping these nodes alive, so they turn NotReady in about a minute and their pods stay Pending. Run "fake-nodes run" against this cluster, or use ${option('keepAlive')}`,
      );
    const { lifecycle, stages, with: words, admitAll } = settings;
    const stated = [
      lifecycle && 'the PodLifecycle',
      stages && 'the Stages',
      words && option('with'),
      admitAll && option('admitAll'),
    ];
    const names = stated.filter((name) => name !== undefined && name !== false);
    if (names.length > 0)
      onWarning?.(
        message`these settings apply only if the "run" or simulate() for this cluster was given them too: ${joinMessages(names, ', ')}`,
      );
    return;
  }
  if (play?.keep)
    onWarning?.(
      `nothing will keep the nodes of "${fleet}" alive after this play. "fake-nodes run" does that`,
    );
  const { runKubelet } = await import('./kubelet.js');
  const options = { config: settings, fleet, allowRealCluster: play?.allowRealCluster, onWarning };
  await new Promise<void>((started) => {
    const running = runKubelet((work) => work(connection), {
      ...options,
      signal: tasks.signal,
      onStarted: () => started(),
    });
    tasks.start(running.then(() => undefined).finally(started));
  });
}
