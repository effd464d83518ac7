import type { KubeObject } from '../api/object.js';
import { mayRunOn, type Taint, UNREACHABLE_TAINT } from '../api/placement.js';
import { type Amounts, amountsOf, sum } from '../api/requests.js';
import type { Group } from '../fleet/group.js';
import { HOSTNAME_LABEL, ZONE_LABEL } from '../fleet/labels.js';
import { deepMerge, entryOf, fieldsOf, groupBy, itemsOf, mapValues, omit } from '../maps.js';
import { round } from '../stats/numbers.js';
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

/** The number of nodes in each pool. */
export type Mix = number[];

/** One node group, as `fit` sizes it. */
export interface Pool {
  group: Group;
  zones: number;
  /** What one node costs for an hour. */
  price?: number;
}

/** The nodes of a fleet at any size. */
export class NodeSupply {
  readonly pools: Pool[];
  /** Whether every pool has a price. If not, a mix costs its number of nodes. */
  readonly isPriced: boolean;
  readonly #hostsOfPools: TrialNode[][];
  readonly #daemons: AdmittedShape[];

  constructor(pools: Pool[], daemons: AdmittedShape[]) {
    this.pools = pools;
    this.isPriced = pools.every(({ price }) => price !== undefined);
    this.#hostsOfPools = pools.map(() => []);
    this.#daemons = daemons;
  }

  /** What one node of each pool adds to the cost. */
  get weights(): number[] {
    return this.pools.map(({ price = 1 }) => (this.isPriced ? price : 1));
  }

  costOf(mix: Mix): number {
    return round(
      this.weights.reduce((cost, weight, pool) => cost + weight * (mix[pool] ?? 0), 0),
      6,
    );
  }

  /** One node in each of these pools, and none in the others. */
  evenMixOf(pools: number[]): Mix {
    return this.pools.map((_, pool) => Number(pools.includes(pool)));
  }

  groupsAt(mix: Mix): Record<string, number> {
    return Object.fromEntries(this.pools.map(({ group }, pool) => [group.name, mix[pool] ?? 0]));
  }

  hostsAt(mix: Mix): TrialNode[] {
    return this.#hosts((_, pool) => [0, mix[pool] ?? 0]).flat();
  }

  /** One of each type of node that a larger fleet would add: for each group, zone, and rack or the like. */
  nextNodesAt(mix: Mix): TrialNode[] {
    const further = this.#hosts(({ group, zones }, pool) => {
      const from = mix[pool] ?? 0;
      return [from, Math.max(group.count, from + Math.max(zones, group.varies ? LOOKAHEAD : 0))];
    });
    const shapeOf = ({ node, allocatable }: TrialNode): string =>
      JSON.stringify([omit(node.metadata.labels ?? {}, [HOSTNAME_LABEL]), allocatable]);
    return [...groupBy(further.flat(), shapeOf).values()].map(([first]) => first);
  }

  /** Every type of node of each pool: those of the config, and at least one in each zone. */
  get samples(): TrialNode[][] {
    return this.#hosts(({ group, zones }) => [0, Math.max(group.count, zones)]);
  }

  #hosts(rangeOf: (pool: Pool, index: number) => [from: number, to: number]): TrialNode[][] {
    return this.pools.map((pool, index) => {
      const [hosts = [], [from, to]] = [this.#hostsOfPools[index], rangeOf(pool, index)];
      while (hosts.length < to)
        hosts.push(hostOf(withVolumeLimit(pool.group.objectAt(hosts.length)), this.#daemons));
      return hosts.slice(from, to);
    });
  }
}

export function nodesIn(mix: Mix): number {
  return mix.reduce((total, count) => total + count, 0);
}

export function addMixes(mixes: Mix[]): Mix {
  return mixes.reduce((sum, mix) => sum.map((count, pool) => count + (mix[pool] ?? 0)));
}

/** Whether it has no more in any pool than the other. */
export function isWithin(mix: Mix, other: Mix): boolean {
  return mix.every((count, pool) => count <= (other[pool] ?? 0));
}

/** The smallest mixes, which no other is within, or the largest, which are within no other. Of equal ones, one stays. */
export function extremeMixes(which: 'smallest' | 'largest', mixes: Mix[]): Mix[] {
  const sign = which === 'smallest' ? 1 : -1;
  const kept: Mix[] = [];
  for (const mix of mixes.toSorted((a, b) => sign * (nodesIn(a) - nodesIn(b))))
    if (!kept.some((other) => (sign > 0 ? isWithin(other, mix) : isWithin(mix, other)))) kept.push(mix);
  return kept;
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
