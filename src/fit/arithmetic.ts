// Bounds on the number of nodes that follow from requests alone, without a scheduler.
import { selects } from '../api/placement.js';
import { type Amounts, exceeds, sum } from '../api/requests.js';
import { HOSTNAME_LABEL } from '../fleet/labels.js';
import { filterEntries, groupBy, mapValues } from '../maps.js';
import { round } from '../stats/numbers.js';
import type { TrialNode } from './supply.js';
import type { AdmittedShape } from './trial-cluster.js';

/** The allowance for rounding errors in sums of millicores. */
const SLACK = 1 + 1e-9;

/** Whether the pods could fit on these nodes. False means that no scheduler could place them all. */
export function mayFit(shapes: AdmittedShape[], hosts: TrialNode[]): boolean {
  const haveRoom = (some: AdmittedShape[], theirs: TrialNode[]): boolean =>
    lacking(totalOf(some), sum(theirs.map(({ room }) => room))).length === 0;
  const haveSlots = (shape: AdmittedShape): boolean => {
    let missing = shape.pods.length;
    return hosts.some((host) => (missing -= slotsOn(host, shape)) <= 0);
  };
  return (
    haveRoom(shapes, hosts) &&
    [...groupBy(shapes, ({ nodeConstraints }) => nodeConstraints).values()].every((alike) =>
      haveRoom(
        alike,
        hosts.filter((host) => host.takes(alike[0])),
      ),
    ) &&
    shapes.every(haveSlots)
  );
}

/** The least whole number up to `most` for which `holds` is true, given that it is then true for all larger ones. */
export function leastWhere(holds: (count: number) => boolean, most: number): number | undefined {
  let [low, high] = [0, 1];
  while (!holds(high)) {
    if (high === most) return undefined;
    [low, high] = [high, Math.min(2 * high, most)];
  }
  while (high - low > 1) {
    const middle = Math.floor((low + high) / 2);
    if (holds(middle)) high = middle;
    else low = middle;
  }
  return high;
}

/** Why not even an empty one of these nodes could take such a pod, if none could. */
export function obstacleTo(shape: AdmittedShape, hosts: TrialNode[]): string | undefined {
  const own = hosts.filter((host) => host.takes(shape));
  if (shape.isDaemon) {
    const [resource] = own.flatMap(({ room }) =>
      Object.keys(room).filter((name) => (room[name] ?? 0) < -1e-9 && shape.requests[name]),
    );
    return resource && `the DaemonSets of a node together request more ${resource} than it has`;
  }
  if (own.length === 0)
    return 'no node both has the labels that it selects and is free of taints that it does not tolerate';
  if (own.some((host) => slotsFor(shape, host) > 0)) return undefined;
  const resources = new Set(own.flatMap(({ room }) => lacking(shape.requests, room)));
  return `it requests more ${[...resources].join(' or ')} than any of its nodes has left after the DaemonSets`;
}

export function allocationOf(shapes: AdmittedShape[], hosts: TrialNode[]): Record<string, number> {
  const requested = sum([
    totalOf(shapes),
    ...hosts.flatMap(({ daemons }) => daemons.map(({ requests }) => requests)),
  ]);
  const allocatable = sum(hosts.map((host) => host.allocatable));
  return mapValues(
    filterEntries(requested, (_, amount) => amount > 0),
    (amount, name) => round(amount / (allocatable[name] ?? 0), 4),
  );
}

/** How many nodes like these the pods would fill. */
export function nodesFilledBy(pods: { shape: AdmittedShape }[], hosts: TrialNode[]): number {
  const room = sum(hosts.map((host) => host.room));
  const shares = Object.entries(sum(pods.map(({ shape }) => shape.requests))).map(
    ([name, amount]) => amount / (room[name] || Infinity),
  );
  return hosts.length * Math.max(...shares);
}

export function totalOf(shapes: AdmittedShape[]): Amounts {
  return sum(
    shapes.map(({ requests, pods }) => mapValues(requests, (amount) => amount * pods.length) as Amounts),
  );
}

/** The resources that `room` lacks. `gpu` is skipped, since it only sums resources that are listed by their own names. */
function lacking(wanted: Amounts, room: Amounts): string[] {
  return Object.entries(wanted).flatMap(([name, amount]) =>
    name !== 'gpu' && amount > 0 && exceeds(amount, room[name] ?? 0) ? name : [],
  );
}

/** How many such pods an empty node could take. */
export function slotsOn(host: TrialNode, shape: AdmittedShape): number {
  return host.takes(shape) ? Math.min(isOnePerNode(shape) ? 1 : Infinity, slotsFor(shape, host)) : 0;
}

function slotsFor({ requests }: AdmittedShape, { room }: TrialNode): number {
  const slots = Object.entries(requests).map(([name, amount]) =>
    amount > 0 ? ((room[name] ?? 0) * SLACK) / amount : Infinity,
  );
  return Math.max(0, Math.floor(Math.min(...slots)));
}

function isOnePerNode({ admitted: { affinity, containers }, pods }: AdmittedShape): boolean {
  const terms = affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [];
  return (
    containers.some(({ ports = [] }) => ports.some(({ hostPort }) => hostPort)) ||
    terms.some(
      ({ topologyKey, labelSelector, namespaces, namespaceSelector }) =>
        topologyKey === HOSTNAME_LABEL &&
        !namespaces &&
        !namespaceSelector &&
        labelSelector &&
        pods.every(({ labels }) => selects(labelSelector, labels)),
    )
  );
}
