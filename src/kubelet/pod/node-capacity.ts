import type { LiveNode } from '../../api/object.js';
import { type Amounts, amountsOf, sum } from '../../api/requests.js';
import { mapValues } from '../../maps.js';
import type { Cause } from './container-state.js';

/** What a node lacks for a pod. */
export interface Shortage {
  resource: string;
  requested: number;
  used: number;
  capacity: number;
}

/** The rounding error that is left of a sum of fractions once all are subtracted again. */
const EPSILON = 1e-6;

/** How much of each node the pods that it has admitted take. */
export class NodeCapacity {
  readonly #used = new Map<string, Amounts>();
  readonly #allocatable = new WeakMap<LiveNode, Amounts>();

  take(node: string, amounts: Amounts): void {
    this.#used.set(node, sum([this.#used.get(node) ?? sum([]), amounts]));
  }

  giveBack(node: string, amounts: Amounts): void {
    this.take(node, mapValues(amounts, (amount) => -amount) as Amounts);
    if (!this.#used.get(node)?.pods) this.#used.delete(node);
  }

  /** The first resource, in a kubelet's order, that the node lacks to give a pod what it `wants` in place of what it `has`. */
  shortage(node: LiveNode, wants: Amounts, has?: Amounts): Shortage | undefined {
    const listed = node.status?.allocatable ?? {};
    const allocatable = this.#allocatable.get(node) ?? amountsOf(listed);
    this.#allocatable.set(node, allocatable);
    // As for a kubelet, an extended resource that the node does not list is not the node's to count.
    for (const resource of ['pods', ...Object.keys(wants)].filter(
      (name) => (name in listed || name.startsWith('hugepages-')) && name !== 'gpu',
    )) {
      const [requested = 0, own = 0, capacity = 0] = [
        wants[resource],
        has?.[resource],
        allocatable[resource],
      ];
      const used = (this.#used.get(node.metadata.name)?.[resource] ?? 0) - own;
      if (requested > own && used + requested > capacity + EPSILON)
        return { resource, requested, used, capacity };
    }
    return undefined;
  }
}

export function rejectionFor(shortage: Shortage): Cause {
  return { reason: `OutOf${shortage.resource}`, message: `Pod was rejected: ${describe(shortage)}` };
}

export function resizeRefusalFor(shortage: Shortage): Cause {
  if (shortage.requested <= shortage.capacity) return { reason: 'Deferred', message: describe(shortage) };
  return {
    reason: 'Infeasible',
    message: describe(shortage)
      .replace('resource', 'capacity')
      .replace(/ used: \d+,/, ''),
  };
}

function describe({ resource, requested, used, capacity }: Shortage): string {
  const figure = (amount: number): number => Math.round(resource === 'cpu' ? 1000 * amount : amount);
  return `Node didn't have enough resource: ${resource}, requested: ${figure(requested)}, used: ${figure(used)}, capacity: ${figure(capacity)}`;
}
