import type { Obstacle } from './readiness.js';
import type { Fold, Transition } from './transition.js';

/** Which pods of deleted nodes are still counted by a controller. While any is, its workload only seems whole. */
export class OrphanedPods implements Fold {
  readonly #suspects: Set<string>;
  /** The uid of each, by its key. */
  readonly #counted = new Map<string, string>();

  constructor(keys: string[]) {
    this.#suspects = new Set(keys);
  }

  get obstacles(): Obstacle[] {
    return [...this.#counted.keys()].map((key) => ({
      kind: 'Pod',
      key,
      cause: 'its node is gone, and it is not yet replaced',
    }));
  }

  get areGone(): boolean {
    return this.#counted.size === 0;
  }

  add(transition: Transition): void {
    if (transition.type !== 'pod' || !this.#suspects.has(transition.key)) return;
    const { key, now, isInitial } = transition;
    const isSamePod = isInitial || this.#counted.get(key) === now?.uid;
    if (now?.owner && now.isReady && !now.isTerminating && isSamePod) this.#counted.set(key, now.uid);
    else this.#counted.delete(key);
  }
}
