import { resolve } from 'node:path';
import { cloneFleet, type CloneFleetOptions } from '../clone/clone.js';
import { connectTo } from '../kube/http/connection.js';
import type { FleetDefinition } from './fleet.js';
import * as rules from './option-rules.js';
import type { ClusterAccessOptions, Public } from './options.js';
import { readOptions } from './read-options.js';

export interface CloneOptions extends ClusterAccessOptions, Public<Omit<CloneFleetOptions, 'name'>> {}

const RULES = {
  ...rules.ACCESS,
  ...rules.COMMON,
  from: { ...rules.TEXT, excludes: Object.keys(rules.ACCESS) },
  controlPlane: rules.SWITCH,
  workloads: rules.SWITCH,
  out: rules.TEXT,
};

/** The shape of a cluster's nodes, as a fleet named `clone` to give to `defineFleet`. It only reads. */
export async function cloneCluster(given: CloneOptions = {}): Promise<FleetDefinition> {
  const options = await readOptions('cloneCluster', given, RULES);
  const { pods, manifests, ...rest } = await cloneFleet(connectTo(options), options);
  const inOut = (path: string): string => resolve(options.out ?? '', path);
  return {
    ...rest,
    ...(manifests && { manifests: manifests.map(inOut) }),
    ...(pods && { pods: pods.map((group) => ({ ...group, template: inOut(group.template) })) }),
  } as unknown as FleetDefinition;
}
