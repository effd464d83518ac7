import { sum } from '../api/requests.js';
import { KWOK_KEY } from '../fleet/marks.js';
import { groupBy } from '../maps.js';
import type { Census } from '../observe/census.js';
import type { NodeState } from '../observe/node-state.js';
import type { PodState } from '../observe/pod-state.js';
import { type NodeLoad, type Placement, placementOf } from './placement.js';

export interface FleetStatus extends Placement {
  name: string;
  groups: (Placement & { name: string })[];
  zones: (Placement & { name: string })[];
  /** The most pods in a zone less the fewest, as a topology spread constraint counts it. */
  zoneSkew: number;
  /** The fleet's own pods and any others on its nodes, by phase. */
  pods: Record<string, number>;
  /** The fleet's own pods, for each group, by phase. */
  podGroups: { name: string; pods: Record<string, number> }[];
}

/** How the fleets of a cluster stand, as `status -o json` prints it. */
export interface Status {
  fleets: FleetStatus[];
  /** Pods that wait, and could be meant for these nodes, by the scheduler's reason. */
  pending: { reason: string; count: number; first: string }[];
}

/** The status of the fleet `only`, or of all. The census holds those fleets' nodes, and every pod. */
export function summarise(census: Census, only: string | undefined): Status {
  const pods = [...census.pods.values()];
  const podsByNode = groupBy(pods, ({ nodeName = '' }) => nodeName);
  const nodes = [...census.nodes].map(([name, node]) => ({
    ...node,
    requested: sum(podsByNode.get(name)?.flatMap(({ requests }) => requests ?? []) ?? []),
  }));
  const names = new Set(
    [...nodes, ...pods].flatMap(({ fleet }) =>
      fleet !== undefined && (only ?? fleet) === fleet ? fleet : [],
    ),
  );
  const fleets = [...names].sort().map((name) =>
    fleetStatus(
      name,
      nodes.filter(({ fleet }) => fleet === name),
      pods.filter(({ fleet, nodeName = '' }) => fleet === name || census.nodes.get(nodeName)?.fleet === name),
    ),
  );
  return { fleets, pending: pendingPods(census, names) };
}

function fleetStatus(name: string, nodes: (NodeState & NodeLoad)[], pods: PodState[]): FleetStatus {
  const parts = (field: 'group' | 'zone'): FleetStatus['groups'] =>
    sortedGroups(nodes, (node) => node[field] ?? '')
      .filter(([part]) => part !== '')
      .map(([part, members]) => ({ name: part, ...placementOf(members) }));
  const zones = parts('zone');
  const perZone = zones.map(({ resources }) => resources.pods.requested);
  const ownPods = pods.filter(({ fleet }) => fleet === name);
  return {
    name,
    ...placementOf(nodes),
    groups: parts('group'),
    zones,
    zoneSkew: zones.length > 0 ? Math.max(...perZone) - Math.min(...perZone) : 0,
    pods: byPhase(pods),
    podGroups: sortedGroups(ownPods, ({ group = '' }) => group).map(([group, members]) => ({
      name: group,
      pods: byPhase(members),
    })),
  };
}

function pendingPods({ nodes, pods }: Census, fleets: Set<string>): Status['pending'] {
  const anyOpen = [...nodes.values()].some(({ isFenced }) => !isFenced);
  const isRelevant = ({ fleet, nodeName, passesFence, pendingReason = '' }: PodState): boolean => {
    if (fleet !== undefined) return fleets.has(fleet);
    if (nodeName) return nodes.has(nodeName);
    // The commonest mistake is a pod that lacks the toleration, so one that the taint held back counts too.
    return nodes.size > 0 && (anyOpen || passesFence || pendingReason.includes(KWOK_KEY));
  };
  const waiting = [...pods].filter(([, pod]) => phaseOf(pod) === 'Pending' && isRelevant(pod));
  return [...groupBy(waiting, ([, { pendingReason = '' }]) => pendingReason)]
    .map(([reason, alike]) => ({ reason, count: alike.length, first: alike[0][0] }))
    .sort((a, b) => b.count - a.count);
}

function phaseOf({ phase, isTerminating }: PodState): string {
  return isTerminating ? 'Terminating' : phase;
}

function byPhase(pods: PodState[]): Record<string, number> {
  return Object.fromEntries(sortedGroups(pods, phaseOf).map(([phase, alike]) => [phase, alike.length]));
}

function sortedGroups<T>(items: T[], keyOf: (item: T) => string): [string, T[]][] {
  return [...groupBy(items, keyOf)].sort(([a], [b]) => (a < b ? -1 : 1));
}
