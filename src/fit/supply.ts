import type { KubeObject } from '../api/object.js';
import { mayRunOn, UNREACHABLE_TAINT, type Taint } from '../api/placement.js';
import { type Amounts, amountsOf, sum } from '../api/requests.js';
import { apportion } from '../config/fleet/overrides.js';
import type { FleetSpec } from '../config/fleet/spec.js';
import type { Group } from '../fleet/group.js';
import { HOSTNAME_LABEL, ZONE_LABEL } from '../fleet/labels.js';
import { fieldsOf, itemsOf, deepMerge, entryOf, groupBy, mapValues, omit } from '../maps.js';
import type { AdmittedShape } from './trial-cluster.js';
import { withVolumeLimit } from './volumes.js';

/** A node, with the DaemonSets that run on it. */
export interface TrialNode {
  node: KubeObject;
  zone?: string;
  allocatable: Amounts;
  daemons: AdmittedShape[];
  /** What the DaemonSets leave of the allocatable resources. */
  room: Amounts;
  takes: (shape: AdmittedShape) => boolean;
}

/** How many further nodes of a group are searched for new label values. */
const LOOKAHEAD = 100;

/** The nodes of a fleet at any size. */
export class NodeSupply {
  readonly #pools: { group: Group; zones: number; hosts: TrialNode[] }[];
  readonly #daemons: AdmittedShape[];

  constructor({ nodes }: FleetSpec, groups: Group[], daemons: AdmittedShape[]) {
    // As with --count, a group of none stays so, unless all are.
    const used = groups.filter(({ count }) => count > 0 || groups.every((group) => group.count === 0));
    const zonesOf = ({ name }: Group): number => nodes.find((spec) => spec.name === name)?.zones?.length ?? 1;
    this.#pools = used.map((group) => ({ group, zones: zonesOf(group), hosts: [] }));
    this.#daemons = daemons;
  }

  groupsAt(total: number): Record<string, number> {
    const counts = apportion(
      this.#pools.map(({ group }) => group.count),
      total,
    );
    return Object.fromEntries(this.#pools.map(({ group }, index) => [group.name, counts[index] ?? 0]));
  }

  hostsAt(total: number): TrialNode[] {
    const counts = this.groupsAt(total);
    return this.#hosts(({ group }) => [0, counts[group.name] ?? 0]);
  }

  /** One of each type of node that a larger fleet would add: for each group, zone, and rack or the like. */
  nextNodesAt(total: number): TrialNode[] {
    const counts = this.groupsAt(total);
    const further = this.#hosts(({ group, zones }) => {
      const from = counts[group.name] ?? 0;
      return [from, Math.max(group.count, from + Math.max(zones, group.varies ? LOOKAHEAD : 0))];
    });
    const shapeOf = ({ node, allocatable }: TrialNode): string =>
      JSON.stringify([omit(node.metadata.labels ?? {}, [HOSTNAME_LABEL]), allocatable]);
    return [...groupBy(further, shapeOf).values()].map(([first]) => first);
  }

  /** Every type of node: those of the config, and for each group at least one in each zone. */
  get samples(): TrialNode[] {
    return this.#hosts(({ group, zones }) => [0, Math.max(group.count, zones)]);
  }

  #hosts(rangeOf: (pool: { group: Group; zones: number }) => [from: number, to: number]): TrialNode[] {
    return this.#pools.flatMap((pool) => {
      const [{ group, hosts }, [from, to]] = [pool, rangeOf(pool)];
      while (hosts.length < to)
        hosts.push(hostOf(withVolumeLimit(group.objectAt(hosts.length)), this.#daemons));
      return hosts.slice(from, to);
    });
  }
}

export function without(zone: string | undefined, hosts: TrialNode[]): TrialNode[] {
  return zone === undefined ? hosts : hosts.filter((host) => host.zone !== zone);
}

/** A host as an outage leaves it: it takes no pod, and yet a spread constraint goes on counting it and its zone. */
export function asDead(host: TrialNode): TrialNode {
  const taints = [
    ...itemsOf(fieldsOf(host.node.spec).taints),
    { key: UNREACHABLE_TAINT, effect: 'NoSchedule' },
  ];
  return {
    ...host,
    daemons: [],
    node: deepMerge(host.node, { spec: { taints }, status: { allocatable: { pods: '0' } } }),
  };
}

function hostOf(node: KubeObject, allDaemons: AdmittedShape[]): TrialNode {
  const taints = itemsOf(fieldsOf(node.spec).taints) as unknown as Taint[];
  const known = new Map<string, boolean>();
  const takes = ({ nodeConstraints, admitted }: AdmittedShape): boolean =>
    entryOf(known, nodeConstraints, () => mayRunOn(admitted, node.metadata, taints));
  const allocatable = amountsOf(fieldsOf(fieldsOf(node.status).allocatable) as Record<string, string>);
  const daemons = allDaemons.filter(takes);
  const taken = mapValues(sum(daemons.map(({ requests }) => requests)), (amount) => -amount) as Amounts;
  return {
    node,
    zone: node.metadata.labels?.[ZONE_LABEL],
    allocatable,
    daemons,
    room: sum([allocatable, taken]),
    takes,
  };
}
