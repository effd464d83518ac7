import type { NodeState } from '../../observe/node-state.js';
import type { PodState } from '../../observe/pod-state.js';
import type { Fold, Transition } from '../../observe/transition.js';

interface NodeUsage {
  node?: NodeState;
  requested: Map<string, number>;
  /** Pods other than DaemonSets'. */
  boundPods: number;
}

/** The rounding error that is left of a sum of fractions once all are subtracted again. */
const EPSILON = 1e-6;

/** The nodes, and what the pods on them ask for. */
export class NodeAllocation implements Fold {
  nodes = 0;
  /** The usage of each node, by name. A pod may be seen before its node, or outlive it. */
  readonly #usages = new Map<string, NodeUsage>();
  /** The totals of allocatable and requested resources, on Ready nodes only. */
  readonly #allocatable = new Map<string, number>();
  readonly #requested = new Map<string, number>();

  get used(): number {
    return [...this.#usages.values()].filter(({ node, boundPods }) => node && boundPods > 0).length;
  }

  /** Requests ÷ allocatable, for each resource that was seen. Undefined while no Ready node has any. */
  *shares(): Generator<[string, number | undefined]> {
    for (const [name, room] of this.#allocatable)
      yield [name, room > EPSILON ? Math.max(0, this.#requested.get(name) ?? 0) / room : undefined];
  }

  add(transition: Transition): void {
    if (transition.type === 'pod') {
      this.#countPod(transition.before, -1);
      this.#countPod(transition.now, 1);
    }
    if (transition.type !== 'node') return;
    this.#change(transition.key, (usage) => {
      this.#countNode(usage, -1);
      usage.node = transition.now;
      this.#countNode(usage, 1);
    });
  }

  #countNode({ node, requested }: NodeUsage, sign: number): void {
    if (node) this.nodes += sign;
    if (!node?.isReady) return;
    addTo(this.#allocatable, Object.entries(node.allocatable), sign);
    addTo(this.#requested, requested, sign);
  }

  #countPod({ nodeName, requests, owner }: Partial<PodState> = {}, sign: number): void {
    if (!nodeName || !requests) return;
    this.#change(nodeName, (usage) => {
      addTo(usage.requested, Object.entries(requests), sign);
      if (usage.node?.isReady) addTo(this.#requested, Object.entries(requests), sign);
      if (owner?.kind !== 'DaemonSet') usage.boundPods += sign;
    });
  }

  #change(name: string, change: (usage: NodeUsage) => void): void {
    const usage = this.#usages.get(name) ?? { requested: new Map<string, number>(), boundPods: 0 };
    change(usage);
    if (usage.node ?? usage.requested.get('pods')) this.#usages.set(name, usage);
    else this.#usages.delete(name);
  }
}

function addTo(totals: Map<string, number>, amounts: Iterable<[string, number]>, sign: number): void {
  for (const [name, amount] of amounts)
    if (amount > 0) totals.set(name, (totals.get(name) ?? 0) + sign * amount);
}
