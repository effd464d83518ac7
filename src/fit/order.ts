import { isDeepStrictEqual } from 'node:util';
import { groupBy, entryOf } from '../maps.js';
import type { TrialNode } from './supply.js';
import type { TrialPod, AdmittedShape } from './trial-cluster.js';

// A scheduler places pods one by one and moves none, so the order in which they come decides how many nodes they need.

export type OrderName = 'hardest-first' | 'hardest-last' | 'one-of-each-last';

/** The orders, each made from pods that are sorted hardest first. Higher priorities always come earlier, since they would preempt. */
export const ORDERS: Record<OrderName, (pods: TrialPod[]) => TrialPod[]> = {
  'hardest-first': (pods) => pods,
  // Easy pods take the nodes that hard ones need.
  'hardest-last': (pods) => byPriority(pods.toReversed()),
  // Small pods even the nodes out, which leaves the smallest gaps for a latecomer.
  'one-of-each-last'(pods) {
    const last = new Set([...groupBy(pods, ({ shape }) => shape.id).values()].map(([first]) => first));
    return byPriority([...pods.filter((pod) => !last.has(pod)), ...[...last].reverse()]);
  },
};

/** The orders that could need more nodes than the hardest first. There are none where all pods are alike to the scheduler. */
export function unluckyOrders(pods: TrialPod[]): OrderName[] {
  const dependsOnOthers = pods.some(
    ({ shape: { admitted } }) =>
      admitted.affinity?.podAffinity ??
      admitted.affinity?.podAntiAffinity ??
      admitted.topologySpreadConstraints,
  );
  const keys = new Map<AdmittedShape, string>();
  const shapeOf = ({ shape, zone = '' }: TrialPod): string =>
    zone +
    entryOf(keys, shape, () =>
      dependsOnOthers
        ? shape.id
        : JSON.stringify([
            shape.requests,
            shape.nodeConstraints,
            shape.admitted.containers.map(({ ports }) => ports),
          ]),
    );
  const seen = [pods.map(shapeOf)];
  return (['hardest-last', 'one-of-each-last'] as const).filter((name) => {
    const sequence = ORDERS[name](pods).map(shapeOf);
    const isNew = !seen.some((other) => isDeepStrictEqual(other, sequence));
    seen.push(sequence);
    return isNew;
  });
}

/** Sorts pods by priority, then by how few nodes they can choose from, and then by size. */
export function hardestFirst(shapes: AdmittedShape[], samples: TrialNode[]): TrialPod[] {
  const choices = new Map(
    [...groupBy(shapes, ({ nodeConstraints }) => nodeConstraints)].map(([nodeConstraints, [shape]]) => [
      nodeConstraints,
      samples.filter((host) => host.takes(shape)),
    ]),
  );
  const ranked = shapes.map((shape) => {
    const own = choices.get(shape.nodeConstraints) ?? [];
    const size = Math.max(
      ...Object.entries(shape.requests).map(
        ([name, amount]) => amount / (own[0]?.allocatable[name] || Infinity),
      ),
    );
    return { shape, choice: shape.pods.some(({ zone }) => zone) ? own.length - 0.5 : own.length, size };
  });
  const pods = ranked
    .sort((a, b) => a.choice - b.choice || b.size - a.size)
    .flatMap(({ shape }) => shape.pods.map((pod) => ({ shape, ...pod })));
  return byPriority(pods.map((pod, id) => ({ id, ...pod })));
}

function byPriority(pods: TrialPod[]): TrialPod[] {
  return pods.sort((a, b) => (b.shape.admitted.priority ?? 0) - (a.shape.admitted.priority ?? 0));
}
