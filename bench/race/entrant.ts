import type { KubeObject } from '../../src/api/object.js';
import { emitYaml } from '../../src/yaml/emit.js';

/** The objects that every entrant makes. Each kind is numbered from 0, and a bound pod `n` is on node `n % nodes`. */
export interface Load {
  nodes: number;
  pods: number;
  /** A config of fake-nodes for them, with the pods bound or left to the scheduler. */
  configs: Record<Placement, string>;
  /** Number 0 of each, as fake-nodes sends it. */
  samples: Record<'node' | Placement, KubeObject>;
}

export type Placement = 'bound' | 'scheduled';

export interface Cluster {
  kubeconfig: string;
  /** Its processes, the one that plays the kubelet first. */
  pids: () => number[];
  down: () => Promise<unknown>;
}

/** One tool's way to do each job. A step may end as soon as its writes are sent: the judge does the waiting. */
export interface Entrant {
  name: string;
  /** An entrant that writes to etcd runs the jobs with bound pods only. */
  isDirect?: boolean;
  /** An entrant that differs from another only in how it makes nodes runs that job alone. */
  isForNodesOnly?: boolean;
  /** Whether the cluster and its kubelet are the entrant's own, so that their cost at rest is too. */
  ownsCluster?: boolean;
  up: () => Promise<Cluster>;
  /** An entrant that may take too long is ended when the signal fires. */
  createNodes: (cluster: Cluster, signal?: AbortSignal) => Promise<unknown>;
  createPods: (cluster: Cluster, placement: Placement) => Promise<unknown>;
  /** Pods that outlive their node take a minute more, so a tool that does not wait for them is helped to. */
  deleteAll: (cluster: Cluster, podsGone: () => Promise<unknown>) => Promise<unknown>;
}

export const [NODE_PREFIX, POD_PREFIX] = ['fake-node', 'fake-pod'];

/** An object as a Go template, given the expression for its number. */
export function goTemplate({ nodes }: Load, sample: KubeObject, index: string): string {
  const name = (prefix: string, number: string): string => `{{ printf "${prefix}-%06d" ${number} }}`;
  return emitYaml(sample)
    .replaceAll(`${NODE_PREFIX}-000000`, name(NODE_PREFIX, `(mod ${index} ${nodes})`))
    .replaceAll(`${POD_PREFIX}-000000`, name(POD_PREFIX, index));
}
