import { cloneFleet } from '../clone/clone.js';
import type { FleetDefinition } from './fleet.js';
import { type ClusterOptions, connector } from './options.js';

export interface CloneOptions extends ClusterOptions {
  /** Read the nodes from this file, as `kubectl get nodes` prints them in YAML or JSON, in place of a cluster. */
  from?: string;
  /** Keep control-plane nodes too. */
  controlPlane?: boolean;
  signal?: AbortSignal;
  /** Called with what was left out. */
  onWarning?: (message: string) => void;
}

/** The shape of a cluster's nodes, as a fleet named `clone` to give to `defineFleet`. It only reads. */
export async function cloneCluster(options: CloneOptions = {}): Promise<FleetDefinition> {
  const { from, controlPlane, signal, onWarning } = options;
  return (await cloneFleet(connector(options), { from, controlPlane, signal, onWarning })) as FleetDefinition;
}
