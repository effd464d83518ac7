import type { SchedulerConfig } from '../config/scheduler.js';
import type { SimulationConfig } from '../config/simulation.js';
import { InputError } from '../errors.js';
import type { Connect } from '../kube/connection.js';
import type { Target } from '../kube/kubeconfig.js';
import { isRunning } from './daemon.js';
import { type ClusterSettings, type ClusterState, localClusterAt } from './state.js';

/** The `run` that is a component of a local cluster. */
export interface LocalRun {
  /** Gives it these settings, as `cluster up` would. */
  configure: (config: SimulationConfig) => Promise<void>;
}

/** Nothing, unless the target is a local cluster whose `run` is at work. */
export function localRunAt(target: Target): LocalRun | undefined {
  const cluster = localClusterAt(target);
  if (!cluster || !isRunning(cluster.processes.run)) return undefined;
  return {
    async configure({ kwok, lifecycle }) {
      if (lifecycle ?? Object.keys(kwok).length > 0) await reconfigure(cluster, { kwok, lifecycle });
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

export function requireLocal(target: Target, { place }: SchedulerConfig): ClusterState {
  const cluster = localClusterAt(target);
  if (cluster) return cluster;
  throw new InputError(`${place}: only the scheduler of a local cluster can be given a config. Pass --local`);
}

export async function reconfigure({ name }: ClusterState, settings: Partial<ClusterSettings>): Promise<void> {
  const { clusterUp } = await import('./cluster.js');
  await clusterUp(name, { kwok: {}, kwokctl: {}, componentsPatches: [], ...settings });
}
