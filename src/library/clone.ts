import { resolve } from 'node:path';
import { cloneFleet } from '../clone/clone.js';
import type { FleetDefinition } from './fleet.js';
import { begin, CALLBACK, type Rules, SIGNAL, SWITCH, TEXT } from './option-rules.js';
import { CONNECTION_RULES, type ClusterAccessOptions, connectWith } from './options.js';

export interface CloneOptions extends ClusterAccessOptions {
  /** Read this file or folder, as `kubectl get` or `kubectl cluster-info dump` writes it, in place of a cluster. */
  from?: string;
  /** Keep control-plane nodes too. */
  controlPlane?: boolean;
  /** Copy the workloads too, cut down to what a scheduler reads. It needs `out`. */
  workloads?: boolean;
  /** A folder to write `fleet.yaml` to, and the files that it names. */
  out?: string;
  signal?: AbortSignal;
  /** Called with what was left out. */
  onWarning?: (message: string) => void;
}

const RULES: Rules<CloneOptions> = {
  ...CONNECTION_RULES,
  from: { ...TEXT, excludes: Object.keys(CONNECTION_RULES) },
  controlPlane: SWITCH,
  workloads: SWITCH,
  out: TEXT,
  signal: SIGNAL,
  onWarning: CALLBACK,
};

/** The shape of a cluster's nodes, as a fleet named `clone` to give to `defineFleet`. It only reads. */
export async function cloneCluster(options: CloneOptions = {}): Promise<FleetDefinition> {
  await begin('cloneCluster', options, RULES);
  const { from, controlPlane, workloads, out, signal, onWarning } = options;
  const { pods, manifests, ...rest } = await cloneFleet(connectWith(options), {
    from,
    controlPlane,
    workloads,
    out,
    signal,
    onWarning,
  });
  const inOut = (path: string): string => resolve(out ?? '', path);
  return {
    ...rest,
    ...(manifests && { manifests: manifests.map(inOut) }),
    ...(pods && { pods: pods.map((group) => ({ ...group, template: inOut(group.template) })) }),
  } as FleetDefinition;
}
