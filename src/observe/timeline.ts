import { isDeepStrictEqual } from 'node:util';
import type { PodState } from './pod-state.js';
import type { Fold, ObjectTransition, PodTransition, Transition } from './transition.js';

/** Turns what informers saw into transitions: one for each real change of one object. */
export class Timeline implements Fold {
  readonly #folds: Fold[];
  /** The Ready nodes. Absent unless all nodes are observed, since an unseen node must not pass for a deleted one. */
  readonly #readyNodes: Set<string> | undefined;
  /** The pods that say that they are ready, by node and key. */
  readonly #readyPods = new Map<string, Map<string, PodState>>();

  constructor(folds: Fold[], seesAllNodes: boolean) {
    this.#folds = folds;
    this.#readyNodes = seesAllNodes ? new Set() : undefined;
  }

  add(seen: Transition): void {
    if (seen.type === 'gap') this.#emit(seen);
    else this.#addChange(seen);
  }

  #addChange(seen: ObjectTransition): void {
    const { before, now } = seen;
    if (before && now && before.uid !== now.uid) {
      this.#addChange({ ...seen, now: undefined });
      this.#addChange({ ...seen, before: undefined });
    } else if (seen.type === 'pod' && this.#readyNodes) this.#addPod(seen, this.#readyNodes);
    else {
      this.#emitChange(seen);
      if (seen.type === 'node') this.#setReady(seen, seen.now?.isReady ?? false);
    }
  }

  #addPod(seen: PodTransition, nodes: Set<string>): void {
    const { key, before, now } = seen;
    const [from, to] = [before?.nodeName ?? '', now?.nodeName ?? ''];
    if (this.#readyPods.get(from)?.delete(key) && this.#readyPods.get(from)?.size === 0)
      this.#readyPods.delete(from);
    if (now?.isReady)
      this.#readyPods.set(to, (this.#readyPods.get(to) ?? new Map<string, PodState>()).set(key, now));
    this.#emitChange({
      ...seen,
      before: before && on(before, nodes.has(from)),
      now: now && on(now, nodes.has(to)),
    });
  }

  #setReady({ key: node, at, isInitial }: ObjectTransition, isReady: boolean): void {
    const nodes = this.#readyNodes;
    if (!nodes || nodes.has(node) === isReady) return;
    if (isReady) nodes.add(node);
    else nodes.delete(node);
    for (const [key, pod] of this.#readyPods.get(node) ?? [])
      this.#emit({
        type: 'pod',
        kind: 'Pod',
        key,
        at,
        isInitial,
        before: on(pod, !isReady),
        now: on(pod, isReady),
      });
  }

  #emitChange(transition: ObjectTransition): void {
    if (!isDeepStrictEqual(transition.before, transition.now)) this.#emit(transition);
  }

  #emit(transition: Transition): void {
    for (const fold of this.#folds) fold.add(transition);
  }
}

function on(pod: PodState, isNodeReady: boolean): PodState {
  return pod.isReady && !isNodeReady ? { ...pod, isReady: false } : pod;
}
