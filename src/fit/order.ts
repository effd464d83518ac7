import { isDeepStrictEqual } from 'node:util';
import { entryOf, groupBy } from '../maps.js';
import { seededFraction } from '../random.js';
import { totalOf } from './arithmetic.js';
import type { TrialNode } from './supply.js';
import type { AdmittedShape, TrialPod } from './trial-cluster.js';

// A scheduler places pods one by one and moves none, so the order in which they come decides how many nodes they need.

export type OrderName = 'hardest-first' | 'shuffled' | (typeof UNLUCKY_ORDERS)[number];

const UNLUCKY_ORDERS = ['hardest-last', 'one-of-each-last', 'largest-last'] as const;

/** There are so many rounds of repeats that each order places about `REPEATED_PODS`, but at most `MAX_ROUNDS`. */
const REPEATED_PODS = 300;
const MAX_ROUNDS = 3;
const SHUFFLES_PER_ROUND = 12;

/** At this delay the largest pod of a shuffle comes after all that have less than 60% of its size. */
const MAX_DELAY = 2.5;

/** The orders, each made from pods that are sorted hardest first. Higher priorities always come earlier, since they would preempt. */
export const ORDERS: Record<OrderName, (pods: TrialPod[], seed: number) => TrialPod[]> = {
  'hardest-first': (pods) => pods,
  // Easy pods take the nodes that hard ones need.
  'hardest-last': (pods) => byPriority(pods.toReversed()),
  // Small pods even the nodes out, which leaves the smallest gaps for a latecomer.
  'one-of-each-last'(pods) {
    const last = new Set([...groupBy(pods, ({ shape }) => shape.id).values()].map(([first]) => first));
    return byPriority([...pods.filter((pod) => !last.has(pod)), ...[...last].reverse()]);
  },
  // A small pod with few nodes to choose from counts as hard, but it too leaves gaps that a large one cannot use.
  'largest-last': (pods) => byPriority(pods.toReversed().sort((a, b) => (a.size ?? 0) - (b.size ?? 0))),
  // Controllers make the pods of several workloads at the same time. Two shuffles in three hold the large pods back.
  shuffled(pods, seed) {
    const delay = seed % 3 === 0 ? 0 : MAX_DELAY * seededFraction(seed);
    const drawn = pods.map((pod) => ({ pod, place: delay * (pod.size ?? 0) + seededFraction(seed, pod.id) }));
    return byPriority(drawn.sort((a, b) => a.place - b.place).map(({ pod }) => pod));
  },
};

/** The orders that could need more nodes than the hardest first. There are none where all pods are alike to the scheduler. */
export function unluckyOrders(pods: TrialPod[]): OrderName[] {
  const isByWorkload = pods.some(({ shape }) => dependsOnOthers(shape));
  const keys = new Map<AdmittedShape, string>();
  const shapeOf = ({ shape, zone = '' }: TrialPod): string =>
    zone +
    entryOf(keys, shape, () =>
      isByWorkload
        ? shape.id
        : JSON.stringify([
            shape.requests,
            shape.nodeConstraints,
            shape.admitted.containers.map(({ ports }) => ports),
          ]),
    );
  const seen = [pods.map(shapeOf)];
  return UNLUCKY_ORDERS.filter((name) => {
    const sequence = ORDERS[name](pods, 0).map(shapeOf);
    const isNew = !seen.some((other) => isDeepStrictEqual(other, sequence));
    seen.push(sequence);
    return isNew;
  });
}

/**
 * The further trials that an answer must pass. One that holds in the unlucky orders may still fail in a mixed order, or
 * when the scheduler chooses otherwise among equally good nodes. Among many pods such luck evens out, so they get none.
 * `sets` has the shapes of the pods that share nodes, and `cases` is the number of trials that one order takes.
 */
export function repeatsOf(unlucky: OrderName[], sets: AdmittedShape[][], cases: number): OrderName[] {
  const mayMeet = (shapes: AdmittedShape[]): boolean => shapes.length > 1 || shapes.some(dependsOnOthers);
  if (unlucky.length === 0 || !sets.some(mayMeet)) return [];
  const pods = sets.flat().reduce((sum, shape) => sum + shape.pods.length, 0);
  const rounds = Math.ceil(Math.min(MAX_ROUNDS, Math.floor(REPEATED_PODS / pods)) / cases);
  const round = [...Array<OrderName>(SHUFFLES_PER_ROUND).fill('shuffled'), ...unlucky];
  return Array<OrderName[]>(rounds).fill(round).flat();
}

function dependsOnOthers({ admitted: { affinity, topologySpreadConstraints } }: AdmittedShape): boolean {
  return (affinity?.podAffinity ?? affinity?.podAntiAffinity ?? topologySpreadConstraints) !== undefined;
}

/** Sorts pods by priority, then by how few nodes they can choose from, and then by size. */
export function hardestFirst(shapes: AdmittedShape[], samples: TrialNode[]): TrialPod[] {
  const choices = new Map(
    [...groupBy(shapes, ({ nodeConstraints }) => nodeConstraints)].map(([nodeConstraints, [shape]]) => [
      nodeConstraints,
      samples.filter((host) => host.takes(shape)),
    ]),
  );
  const sizes = sizesOf(shapes, samples);
  const ranked = shapes.map((shape, index) => {
    const own = choices.get(shape.nodeConstraints) ?? [];
    const share = Math.max(
      ...Object.entries(shape.requests).map(
        ([name, amount]) => amount / (own[0]?.allocatable[name] || Infinity),
      ),
    );
    return {
      shape,
      choice: shape.pods.some(({ zone }) => zone) ? own.length - 0.5 : own.length,
      share,
      size: sizes[index],
    };
  });
  const pods = ranked
    .sort((a, b) => a.choice - b.choice || b.share - a.share)
    .flatMap(({ shape, size }) => shape.pods.map((pod) => ({ shape, size, ...pod })));
  return byPriority(pods.map((pod, id) => ({ id, ...pod })));
}

/** Each shape's request of the resource that would fill the most nodes, as a share of the largest such request. */
function sizesOf(shapes: AdmittedShape[], samples: TrialNode[]): number[] {
  const total = totalOf(shapes);
  const nodesFilled = (resource: string): number =>
    (total[resource] ?? 0) / Math.max(1e-9, ...samples.map(({ allocatable }) => allocatable[resource] ?? 0));
  const [scarcest = ''] = Object.keys(total).sort((a, b) => nodesFilled(b) - nodesFilled(a));
  const amounts = shapes.map(({ requests }) => requests[scarcest] ?? 0);
  const largest = amounts.reduce((most, amount) => Math.max(most, amount), 0);
  return amounts.map((amount) => amount / (largest || 1));
}

function byPriority(pods: TrialPod[]): TrialPod[] {
  return pods.sort((a, b) => (b.shape.admitted.priority ?? 0) - (a.shape.admitted.priority ?? 0));
}
