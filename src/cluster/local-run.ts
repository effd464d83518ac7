import type { SimulationConfig } from '../config/simulation.js';
import type { Target } from '../kube/kubeconfig.js';
import { isRunning } from './daemon.js';
import { localClusterAt } from './state.js';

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
      if (!lifecycle && Object.keys(kwok).length === 0) return;
      const { clusterUp } = await import('./cluster.js');
      await clusterUp(cluster.name, { kwok, lifecycle, kwokctl: {}, componentsPatches: [] });
    },
  };
}
