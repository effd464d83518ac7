import { type Amounts, RESOURCES, sum } from '../api/requests.js';
import type { ComponentTrouble } from '../cluster/health.js';
import type { Addon } from '../config/addons.js';
import { round } from '../stats/numbers.js';

/** How full a set of nodes is. */
export interface Placement {
  nodes: number;
  ready: number;
  /** Taken down by `fail`. */
  failed: number;
  /** Nodes with no pod but those of DaemonSets. */
  empty: number;
  /** Nodes with at least 95% of some resource requested. */
  full: number;
  resources: Record<
    'cpu' | 'memory' | 'gpu' | 'pods',
    { requested: number; allocatable: number; share: number }
  >;
}

export interface FleetStatus extends Placement {
  name: string;
  groups: (Placement & { name: string })[];
  zones: (Placement & { name: string })[];
  /** The most pods in a zone less the fewest, as a topology spread constraint counts it. */
  zoneSkew: number;
  /** Whether anything acts as the kubelet of its nodes. Absent if none is up, or leases may not be listed. */
  keptAlive?: boolean;
  /** By phase: the fleet's own pods, others on its nodes, and others that wait for a node and could be meant for these. */
  pods: Record<string, number>;
  /** The Running pods that are not ready, or whose node is not. */
  podsNotReady: number;
  /** The fleet's own pods, for each group, by phase. */
  podGroups: { name: string; pods: Record<string, number> }[];
}

/** How the fleets of a cluster stand, as `status -o json` prints it. */
export interface Status {
  fleets: FleetStatus[];
  /** Pods that wait, and could be meant for these nodes, by the scheduler's reason. */
  pending: {
    reason: string;
    count: number;
    first: string;
    /** How many of them lack the toleration that all of these nodes ask for. */
    lackToleration: number;
  }[];
  /** The components that have stopped or do not keep up. Absent if none does. */
  behind?: ComponentTrouble[];
  /** Claims, autoscalers and Services that wait for something which `--with` provides. Absent if none does. */
  wants?: { with: Exclude<Addon, 'stages'>; kind: string; count: number; first: string }[];
}

export interface NodeLoad {
  isReady: boolean;
  isFailed: boolean;
  allocatable: Amounts;
  requested: Amounts;
  isEmpty: boolean;
}

const FULL_SHARE = 0.95;

export function placementOf(nodes: NodeLoad[]): Placement {
  const count = (test: (node: NodeLoad) => boolean): number => nodes.filter(test).length;
  const [requested, allocatable] = [
    sum(nodes.map((node) => node.requested)),
    sum(nodes.map((node) => node.allocatable)),
  ];
  const usage = (name: (typeof RESOURCES)[number]): Placement['resources']['cpu'] => ({
    requested: round(requested[name], 3),
    allocatable: round(allocatable[name], 3),
    share: allocatable[name] > 0 ? round(requested[name] / allocatable[name], 4) : 0,
  });
  return {
    nodes: nodes.length,
    ready: count((node) => node.isReady),
    failed: count((node) => node.isFailed),
    empty: count((node) => node.isEmpty),
    full: count((node) =>
      RESOURCES.some(
        (name) => node.allocatable[name] > 0 && node.requested[name] >= FULL_SHARE * node.allocatable[name],
      ),
    ),
    resources: { cpu: usage('cpu'), memory: usage('memory'), gpu: usage('gpu'), pods: usage('pods') },
  };
}
