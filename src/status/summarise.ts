import { groupBy } from '../maps.js';
import type { ClusterSnapshot } from '../observe/cluster-snapshot.js';
import type { NodeState } from '../observe/node-state.js';
import type { PodState } from '../observe/pod-state.js';
import { type NodeLoad, placementOf, type FleetStatus, type Status } from './result.js';

type Node = NodeState & NodeLoad & { name: string };

/** The status of the fleet `only`, or of all. The snapshot holds those fleets' nodes, and every pod. */
export function summarise(
  snapshot: ClusterSnapshot,
  freshLeases: Set<string> | undefined,
  only: string | undefined,
): Status {
  const pods = [...snapshot.pods.values()];
  const nodes = snapshot.loads().map(({ boundPods, ...node }): Node => ({
    ...node,
    isEmpty: boundPods.every(({ owner }) => owner?.kind === 'DaemonSet'),
  }));
  const names = new Set(
    [...nodes, ...pods].flatMap(({ fleet }) =>
      fleet !== undefined && (only ?? fleet) === fleet ? fleet : [],
    ),
  );

  const counted = new Set<PodState>();
  const fleets = [...names].sort().map((name): FleetStatus => {
    const own = nodes.filter(({ fleet }) => fleet === name);
    const couldBeFor = mayBeMeantFor(name, own);
    const ownPods = pods.filter(
      (pod) =>
        pod.fleet === name ||
        (pod.nodeName ? snapshot.nodes.get(pod.nodeName)?.fleet === name : couldBeFor(pod)),
    );
    for (const pod of ownPods) counted.add(pod);
    // A failed node's last renewal counts too, since the other nodes may not be due for theirs yet.
    const keptAlive =
      freshLeases && own.some(({ isFailed }) => !isFailed)
        ? own.some((node) => freshLeases.has(node.name))
        : undefined;
    return { ...fleetStatus(name, own, ownPods), keptAlive };
  });
  const waiting = [...snapshot.pods].filter(([, pod]) => counted.has(pod) && phaseOf(pod) === 'Pending');
  return {
    fleets,
    pending: byReason(waiting, nodes.length > 0 && nodes.every(({ hasFakeTaint }) => hasFakeTaint)),
  };
}

/** Whether someone else's pod that has no node may be waiting for one of these. */
function mayBeMeantFor(fleet: string, nodes: Node[]): (pod: PodState) => boolean {
  const anyOpen = nodes.some(({ hasFakeTaint }) => !hasFakeTaint);
  return (pod) =>
    nodes.length > 0 &&
    pod.fleet === undefined &&
    pod.phase === 'Pending' &&
    (pod.wantsFleet ?? fleet) === fleet &&
    // The commonest mistake is a pod that lacks the toleration, so one that a taint held back counts too.
    (anyOpen || pod.toleratesFakeTaint || (pod.pendingReason?.includes('taint') ?? false));
}

function fleetStatus(name: string, nodes: Node[], pods: PodState[]): FleetStatus {
  const parts = (field: 'group' | 'zone'): FleetStatus['groups'] =>
    sortedGroups(nodes, (node) => node[field] ?? '')
      .filter(([part]) => part !== '')
      .map(([part, members]) => ({ name: part, ...placementOf(members) }));
  const zones = parts('zone');
  const perZone = zones.map(({ resources }) => resources.pods.requested);
  const down = new Set(nodes.filter(({ isReady }) => !isReady).map((node) => node.name));
  const ownPods = pods.filter(({ fleet }) => fleet === name);
  return {
    name,
    ...placementOf(nodes),
    groups: parts('group'),
    zones,
    zoneSkew: zones.length > 0 ? Math.max(...perZone) - Math.min(...perZone) : 0,
    pods: byPhase(pods),
    podsNotReady: pods.filter(
      (pod) => phaseOf(pod) === 'Running' && (!pod.isReady || down.has(pod.nodeName ?? '')),
    ).length,
    podGroups: sortedGroups(ownPods, ({ group = '' }) => group).map(([group, members]) => ({
      name: group,
      pods: byPhase(members),
    })),
  };
}

function byReason(waiting: [key: string, PodState][], areAllTainted: boolean): Status['pending'] {
  return [...groupBy(waiting, ([, { pendingReason = '' }]) => pendingReason)]
    .map(([reason, alike]) => ({
      reason,
      count: alike.length,
      first: alike[0][0],
      lackToleration: alike.filter(([, pod]) => areAllTainted && !pod.nodeName && !pod.toleratesFakeTaint)
        .length,
    }))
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
