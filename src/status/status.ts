import { isFinished, isReady, pendingReason } from '../api/conditions.js';
import { keyOf, type LiveNode, type LivePod } from '../api/object.js';
import { type Amounts, amountsOf, requestsOf, sum } from '../api/requests.js';
import { NODES, PODS } from '../api/resource.js';
import {
  FAILED_ANNOTATION,
  fleetOf,
  fleetSelector,
  GROUP_LABEL,
  KWOK_KEY,
  ZONE_LABEL,
} from '../fleet/marks.js';
import type { Client } from '../kube/client.js';
import { list } from '../kube/list.js';
import { groupBy } from '../maps.js';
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

export interface Status {
  fleets: FleetStatus[];
  /** Pods that wait, and could be meant for these nodes, by the scheduler's reason. */
  pending: { reason: string; count: number; first: string }[];
}

interface SeenNode extends Omit<NodeLoad, 'requested'> {
  name: string;
  fleet: string;
  group: string;
  zone: string;
  isFenced: boolean;
}

interface SeenPod {
  key: string;
  fleet?: string;
  group: string;
  nodeName: string;
  phase: string;
  requests?: Amounts;
  reason?: string;
  passesFence: boolean;
}

/** The state of one fleet, or of all. It only reads. */
export async function readStatus(client: Client, only?: string): Promise<Status> {
  const [{ items: nodes }, { items: allPods }] = await Promise.all([
    list(client, NODES, { labelSelector: fleetSelector(only) }, seeNode),
    list(client, PODS, {}, seePod),
  ]);
  const podsByNode = groupBy(allPods, ({ nodeName }) => nodeName);
  const loads = nodes.map((node) => ({
    ...node,
    requested: sum(podsByNode.get(node.name)?.flatMap(({ requests }) => requests ?? []) ?? []),
  }));
  const fleetOfNode = new Map(nodes.map(({ name, fleet }) => [name, fleet]));
  const names = new Set(
    [...nodes, ...allPods].flatMap(({ fleet }) =>
      fleet !== undefined && (only ?? fleet) === fleet ? fleet : [],
    ),
  );

  const fleets = [...names].sort().map((name): FleetStatus => {
    const own = loads.filter(({ fleet }) => fleet === name);
    const parts = (key: 'group' | 'zone'): FleetStatus['groups'] =>
      sorted(
        groupBy(
          own.filter((node) => node[key]),
          (node) => node[key],
        ),
      ).map(([part, members]) => ({ name: part, ...placementOf(members) }));
    const zones = parts('zone');
    const perZone = zones.map(({ resources }) => resources.pods.requested);
    const ownPods = allPods.filter(({ fleet }) => fleet === name);
    return {
      name,
      ...placementOf(own),
      groups: parts('group'),
      zones,
      zoneSkew: zones.length > 0 ? Math.max(...perZone) - Math.min(...perZone) : 0,
      pods: byPhase(
        allPods.filter(({ fleet, nodeName }) => fleet === name || fleetOfNode.get(nodeName) === name),
      ),
      podGroups: sorted(groupBy(ownPods, ({ group }) => group)).map(([group, pods]) => ({
        name: group,
        pods: byPhase(pods),
      })),
    };
  });

  const anyOpen = nodes.some(({ isFenced }) => !isFenced);
  const isRelevant = ({ fleet, nodeName, passesFence }: SeenPod): boolean =>
    fleet !== undefined
      ? names.has(fleet)
      : nodeName
        ? fleetOfNode.has(nodeName)
        : nodes.length > 0 && (anyOpen || passesFence);
  const pending = [
    ...groupBy(
      allPods.filter((pod) => pod.reason !== undefined && isRelevant(pod)),
      ({ reason = '' }) => reason,
    ),
  ]
    .map(([reason, pods]) => ({ reason, count: pods.length, first: pods[0]?.key ?? '' }))
    .sort((a, b) => b.count - a.count);
  return { fleets, pending };
}

function seeNode(node: LiveNode): SeenNode {
  const { name, labels = {}, annotations = {} } = node.metadata;
  return {
    name,
    fleet: fleetOf(node.metadata) ?? '',
    group: labels[GROUP_LABEL] ?? '',
    zone: labels[ZONE_LABEL] ?? '',
    isReady: isReady(node),
    isFailed: FAILED_ANNOTATION in annotations,
    isFenced: node.spec?.taints?.some(({ key }) => key === KWOK_KEY) ?? false,
    allocatable: amountsOf(node.status?.allocatable),
  };
}

function seePod(pod: LivePod): SeenPod {
  const { metadata, spec } = pod;
  const phase = metadata.deletionTimestamp ? 'Terminating' : (pod.status?.phase ?? 'Pending');
  return {
    key: keyOf(metadata),
    fleet: fleetOf(metadata),
    group: metadata.labels?.[GROUP_LABEL] ?? '',
    nodeName: spec?.nodeName ?? '',
    phase,
    requests: isFinished(pod) ? undefined : requestsOf(pod),
    reason: phase === 'Pending' ? pendingReason(pod) : undefined,
    // The commonest mistake is a pod that lacks the toleration, so one that the taint held back counts too.
    passesFence:
      (spec?.tolerations?.some(({ key }) => !key || key === KWOK_KEY) ?? false) ||
      pendingReason(pod).includes(KWOK_KEY),
  };
}

function byPhase(pods: SeenPod[]): Record<string, number> {
  return Object.fromEntries(
    sorted(groupBy(pods, ({ phase }) => phase)).map(([phase, alike]) => [phase, alike.length]),
  );
}

function sorted<T>(groups: Map<string, T>): [string, T][] {
  return [...groups].sort(([a], [b]) => (a < b ? -1 : 1));
}
