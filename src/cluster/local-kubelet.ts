import type { KubeletSettings } from '../config/kubelet-settings.js';
import type { SchedulerConfig } from '../config/scheduler.js';
import { InputError } from '../errors.js';
import type { Target } from '../kube/config/kubeconfig.js';
import type { Connect } from '../kube/http/connection.js';
import { isRunning } from './components/daemon.js';
import { schedulerOf } from './scheduler/config.js';
import { type ClusterSettings, type ClusterState, localClusterAt } from './state.js';

/** The `run` that is a component of a local cluster. */
export interface LocalRun {
  /** Gives it these settings, as `cluster up` would. */
  configure: (config: KubeletSettings) => Promise<void>;
}

/** Nothing, unless the target is a local cluster whose `run` is at work. */
export function localRunAt(target: Target): LocalRun | undefined {
  const cluster = localClusterAt(target);
  if (!cluster || !isRunning(cluster.processes.run)) return undefined;
  return {
    async configure(config) {
      if (saysAnything(config)) await reconfigure(cluster, kubeletSettingsOf(config));
    },
  };
}

/** Gives this config to the scheduler of the cluster that `connect` opens, which must be a local one. */
export function withScheduler(connect: Connect, scheduler: ClusterSettings['scheduler']): Connect {
  if (!scheduler) return connect;
  return (work) =>
    connect(async (connection) => {
      await reconfigure(requireLocal(connection.target, scheduler), { scheduler });
      return work(connection);
    });
}

function requireLocal(target: Target, { place }: SchedulerConfig): ClusterState {
  const cluster = localClusterAt(target);
  if (cluster) return cluster;
  throw new InputError(`${place}: only the scheduler of a local cluster can be given a config. Pass --local`);
}

async function reconfigure({ name }: ClusterState, settings: Partial<ClusterSettings>): Promise<void> {
  const { clusterUp } = await import('./cluster.js');
  await clusterUp(name, { kwok: {}, kwokctl: {}, componentsPatches: [], ...settings });
}

/** Gives a local cluster these settings, and returns the function that takes its lifecycle, Stages and scheduler back. */
export async function lendCluster(target: Target, given: ClusterSettings): Promise<() => Promise<void>> {
  const cluster = given.scheduler ? requireLocal(target, given.scheduler) : localClusterAt(target);
  if (!cluster) return () => Promise.resolve();
  const kubelet = localRunAt(target) ? kubeletSettingsOf(given) : { kwok: {} };
  const scheduler = await schedulerOf(given);
  const { settings } = cluster;
  const before = {
    ...(kubelet.lifecycle && { lifecycle: settings.lifecycle ?? { rules: [] } }),
    ...(kubelet.stages && { stages: settings.stages ?? [], seed: settings.seed ?? 0 }),
    ...(scheduler && { scheduler: settings.scheduler ?? null }),
  };
  const isChanged = Object.keys(before).length > 0;
  if (isChanged || saysAnything(kubelet)) await reconfigure(cluster, { ...kubelet, scheduler });
  return async () => {
    // It must not start a cluster that has been stopped meanwhile.
    if (isChanged && localClusterAt(target)) await reconfigure(cluster, before);
  };
}

function kubeletSettingsOf(config: KubeletSettings): KubeletSettings {
  const { kwok, lifecycle, stages, seed, admitAll, with: words } = config;
  return { kwok, lifecycle, stages, seed, admitAll, with: words };
}

function saysAnything({ kwok, lifecycle, stages, admitAll, with: words }: KubeletSettings): boolean {
  return Object.keys(kwok).length > 0 || (lifecycle ?? stages ?? admitAll ?? words) !== undefined;
}
