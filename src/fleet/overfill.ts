import type { LiveNode, LivePod } from '../api/object.js';
import { type Amounts, amountsOf, exceeds, requestsOf, sum } from '../api/requests.js';
import { type FleetSpec, placeOf, type PodGroupSpec } from '../config/fleet/spec.js';
import { unlessMalformed } from '../errors.js';
import { mapValues } from '../maps.js';
import { type Message, message, option, plural } from '../message.js';
import type { Group } from './group.js';

interface Spread {
  spec: PodGroupSpec;
  group: Group;
  /** For each node group that it uses, the place of that group's first node in the round. */
  offsets: Map<string, number>;
  /** The nodes in one round. */
  period: number;
}

/** A warning, if `placement: spread` binds more pods to some node than it has room for. */
export function describeOverfill(fleet: FleetSpec, groups: Group[]): Message | undefined {
  const built = new Map(groups.map((group) => [group.name, group]));
  const spreads = fleet.pods.flatMap((spec) => {
    const group = built.get(spec.name);
    return group && spec.placement === 'spread' ? { spec, group, ...roundOf(spec, fleet) } : [];
  });

  for (const { name, count, template } of fleet.nodes) {
    const own = spreads.filter(({ offsets }) => offsets.has(name));
    // If all nodes and all pods are alike, no node of a group gets more than its first.
    const areAlike = template === undefined && own.every(({ spec }) => spec.template === undefined);
    const tried = Math.min(count, areAlike ? 1 : Infinity, Math.max(0, ...own.map(({ spec }) => spec.count)));
    for (let index = 0; index < tried; index++) {
      const node = built.get(name)?.objectAt(index) as unknown as LiveNode;
      const load = unlessMalformed(() =>
        sum(own.map((spread) => loadAt((spread.offsets.get(name) ?? 0) + index, spread))),
      );
      const problem = load && overfillOf(node, load);
      if (problem && own[0]) return message`${placeOf(own[0].spec, 'placement')}: ${problem}`;
    }
  }
  return undefined;
}

function roundOf({ nodeGroups }: PodGroupSpec, { nodes }: FleetSpec): Pick<Spread, 'offsets' | 'period'> {
  const offsets = new Map<string, number>();
  let period = 0;
  for (const name of nodeGroups ?? nodes.map((group) => group.name)) {
    offsets.set(name, period);
    period += nodes.find((group) => group.name === name)?.count ?? 0;
  }
  return { offsets, period };
}

function loadAt(position: number, { spec, group, period }: Spread): Amounts {
  const requestsAt = (index: number): Amounts => requestsOf(group.objectAt(index) as unknown as LivePod);
  const pods = Math.max(0, Math.ceil((group.count - position) / period));
  if (spec.template === undefined) return mapValues(requestsAt(0), (amount) => pods * amount) as Amounts;
  return sum(Array.from({ length: pods }, (_, round) => requestsAt(position + round * period)));
}

function overfillOf({ metadata, status }: LiveNode, load: Amounts): Message | undefined {
  const allocatable = status?.allocatable ?? {};
  const room = amountsOf(allocatable);
  const resource = ['pods', ...Object.keys(allocatable)].find(
    (name) => name in allocatable && exceeds(load[name] ?? 0, room[name] ?? Infinity),
  );
  return (
    resource &&
    message`spread puts ${plural(load.pods, 'pod')} on ${metadata.name}, more than it can hold (allocatable ${resource}: ${String(allocatable[resource])}). Without ${option('admitAll')}, those that do not fit fail with OutOf${resource} or the like`
  );
}
