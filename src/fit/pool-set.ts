import assert from 'node:assert';
import { apportion } from '../config/fleet/overrides.js';
import { cheapestMix, type Requirement, requirementsOf, slotsByPool } from './mix-program.js';
import { addMixes, type Mix, nodesIn, NodeSupply } from './supply.js';
import type { AdmittedShape } from './trial-cluster.js';

/** Pools that are sized together, because some pod could run on more than one of them. Other sets do not affect it. */
export interface PoolSet {
  /** Their indexes in the supply. */
  pools: number[];
  slots: ReadonlyMap<AdmittedShape, number[]>;
  requirements: Requirement[];
  /** The mix that its search starts from, and grows or shrinks in proportion. Every other pool has 0. */
  start: Mix;
  /** Whether it keeps that proportion, whichever pods are refused. */
  isFixed: boolean;
}

/** Divides the pools into sets. A pool that no pod can use is in none. */
export function poolSetsOf(shapes: AdmittedShape[], supply: NodeSupply, isProportional: boolean): PoolSet[] {
  const { samples, pools: all, weights } = supply;
  const slots = slotsByPool(shapes, samples);
  if (isProportional || all.length === 1) {
    const start = all.map(({ group }) => group.count);
    return [{ pools: all.map((_, pool) => pool), slots, requirements: [], start, isFixed: true }];
  }

  let sets: number[][] = [];
  for (const perNode of slots.values()) {
    const usable = perNode.flatMap((count, pool) => (count > 0 ? pool : []));
    const isJoined = (set: number[]): boolean => set.some((pool) => usable.includes(pool));
    sets = [
      ...sets.filter((set) => !isJoined(set)),
      [...new Set([...usable, ...sets.filter(isJoined).flat()])],
    ];
  }
  return sets.map((pools) => {
    const own = new Map([...slots].filter(([, perNode]) => pools.some((pool) => perNode[pool])));
    const requirements = requirementsOf(own, samples);
    const even = supply.evenMixOf(pools);
    const start = (pools.length > 1 ? cheapestMix(requirements, weights) : undefined) ?? even;
    return { pools, slots: own, requirements, start, isFixed: pools.length === 1 };
  });
}

/** The mixes of one set, one for each number of nodes. Each has all the nodes of the one before. */
export class MixPath {
  /** From its `base` on, a stretch adds nodes in the proportion of its `shares`. */
  readonly #stretches: { base: Mix; shares: number[] }[];

  constructor(start: Mix) {
    this.#stretches = [{ base: start.map(() => 0), shares: start }];
  }

  at(nodes: number): Mix {
    const { base, shares } = this.#stretches.findLast((each) => nodesIn(each.base) <= nodes) ?? assert.fail();
    return addMixes([base, apportion(shares, nodes - nodesIn(base))]);
  }

  /** Changes where the nodes go that come after so many. */
  turn(nodes: number, shares: number[]): void {
    const base = this.at(nodes);
    this.#stretches.splice(0, Infinity, ...this.#stretches.filter((each) => nodesIn(each.base) < nodes), {
      base,
      shares,
    });
  }
}

/** For each pool, how many nodes these pods would fill if each went where its slot costs least. A pool that is of no use has an infinite weight. */
export function nodesWantedBy(
  pods: { shape: AdmittedShape }[],
  { slots }: PoolSet,
  weights: number[],
): number[] {
  const wanted = weights.map(() => 0);
  for (const { shape } of pods) {
    const perNode = slots.get(shape) ?? [];
    const value = perNode.map((count, pool) => count / (weights[pool] ?? 1));
    const pool = value.indexOf(Math.max(...value));
    wanted[pool] = (wanted[pool] ?? 0) + 1 / (perNode[pool] || 1);
  }
  return wanted.map((nodes) => Math.ceil(nodes - 1e-9));
}
