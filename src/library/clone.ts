import { resolve } from 'node:path';
import { cloneFleet } from '../clone/clone.js';
import type { FleetDefinition } from './fleet.js';
import { TEXT, SWITCH, readOptions } from './option-rules.js';
import {
  type ClusterAccessOptions,
  type CommonOptions,
  ACCESS_RULES,
  COMMON_RULES,
  connectWith,
} from './options.js';

export interface CloneOptions extends ClusterAccessOptions, CommonOptions {
  /** Read this file or folder, as `kubectl get` or `kubectl cluster-info dump` writes it, in place of a cluster. */
  from?: string;
  /** Keep control-plane nodes too. */
  controlPlane?: boolean;
  /** Copy the workloads too, cut down to what a scheduler reads. It needs `out`. */
  workloads?: boolean;
  /** A folder to write `fleet.yaml` to, and the files that it names. */
  out?: string;
}

const RULES = {
  ...ACCESS_RULES,
  ...COMMON_RULES,
  from: { ...TEXT, excludes: Object.keys(ACCESS_RULES) },
  controlPlane: SWITCH,
  workloads: SWITCH,
  out: TEXT,
};

/** The shape of a cluster's nodes, as a fleet named `clone` to give to `defineFleet`. It only reads. */
export async function cloneCluster(given: CloneOptions = {}): Promise<FleetDefinition> {
  const options = await readOptions('cloneCluster', given, RULES);
  const { pods, manifests, ...rest } = await cloneFleet(connectWith(options), options);
  const inOut = (path: string): string => resolve(options.out ?? '', path);
  return {
    ...rest,
    ...(manifests && { manifests: manifests.map(inOut) }),
    ...(pods && { pods: pods.map((group) => ({ ...group, template: inOut(group.template) })) }),
  } as FleetDefinition;
}
