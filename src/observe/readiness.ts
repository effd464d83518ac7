import type { Fold, Transition } from './transition.js';

/** An object that is waited for. */
export interface Awaited {
  kind: string;
  key: string;
  /** A Job that the cluster removes once it has finished. */
  expires?: boolean;
  /** Whether it is ready by its group's `readyWhen`, and not by the rule of its kind. */
  isTracked?: boolean;
}

export interface Obstacle extends Awaited {
  /** Why the object is not ready. Objects with the same problem have the same text, so that they can be grouped. */
  cause: string;
}

const ABSENT = 'not seen in the cluster';

/** Which of some objects are ready. The `obstacle` of each one's state says what that means for its kind. */
export class Readiness implements Fold {
  /** The DaemonSets that count as ready only because they want no pod. */
  readonly idleDaemonSets = new Set<string>();
  readonly #obstacles = new Map<string, Obstacle>();
  readonly #readyAt = new Map<string, number>();
  readonly #rejected = new Set<string>();
  readonly #isOnceEnough: boolean;
  #hasFailure = false;

  /** With `isOnceEnough`, a node or pod that has been ready stays so. Otherwise all must be ready at once. */
  constructor(awaited: Iterable<Awaited>, { isOnceEnough = false } = {}) {
    this.#isOnceEnough = isOnceEnough;
    for (const object of awaited) this.#obstacles.set(idOf(object), { ...object, cause: ABSENT });
  }

  /** Whether all are ready now, or one never will be. */
  get isDecided(): boolean {
    return this.#obstacles.size === this.#rejected.size || this.#hasFailure;
  }

  get obstacles(): Obstacle[] {
    return [...this.#obstacles.values()];
  }

  /** How many of the objects are ready now, and how many there are. */
  get progress(): { ready: number; total: number } {
    return { ready: this.#readyAt.size, total: this.#readyAt.size + this.#obstacles.size };
  }

  /** When it became ready, if it is. */
  readyAt(object: Awaited): number | undefined {
    return this.#readyAt.get(idOf(object));
  }

  /** Counts each absent Job with a TTL as finished, for a watch that began after the Job was created. */
  excuseExpired(): void {
    for (const [id, { expires, cause }] of this.#obstacles)
      if (expires && cause === ABSENT) this.#obstacles.delete(id);
  }

  add(transition: Transition): void {
    if (transition.type === 'gap') return;
    const { type, kind, key, at, now } = transition;
    const id = idOf({ kind, key, isTracked: type === 'tracked' });
    const wasReady = this.#readyAt.has(id);
    if (!wasReady && !this.#obstacles.has(id)) return;
    // A Job that is gone stays what it last was.
    if (kind === 'Job' && type === 'workload' ? !now : wasReady && this.#isOnceEnough && type !== 'workload')
      return;

    const cause = now ? now.obstacle : ABSENT;
    if (cause !== undefined) {
      this.#obstacles.set(id, { kind, key, cause });
      this.#readyAt.delete(id);
    } else {
      this.#obstacles.delete(id);
      // A DaemonSet can be ready several times while its controller sees more nodes. The last time counts.
      if (!wasReady || kind === 'DaemonSet') this.#readyAt.set(id, at);
    }
    if (transition.type === 'pod' && transition.now?.isRejected) this.#rejected.add(id);
    else this.#rejected.delete(id);
    if (transition.type !== 'workload') return;
    this.#hasFailure ||= transition.now?.hasFailed ?? false;
    if (kind === 'DaemonSet' && transition.now?.wanted === 0) this.idleDaemonSets.add(key);
    else if (kind === 'DaemonSet') this.idleDaemonSets.delete(key);
  }
}

function idOf({ kind, key, isTracked }: Awaited): string {
  return `${isTracked ? 'tracked ' : ''}${kind} ${key}`;
}

/** Tracks the pods of deleted nodes that a controller still counts as ready. While there is one, its workload only seems ready. */
export class OrphanedPods implements Fold {
  readonly #orphanKeys: Set<string>;
  /** The uid of each such pod, by its key. */
  readonly #counted = new Map<string, string>();

  constructor(keys: string[]) {
    this.#orphanKeys = new Set(keys);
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
    if (transition.type !== 'pod' || !this.#orphanKeys.has(transition.key)) return;
    const { key, now, isInitial } = transition;
    const isSamePod = isInitial || this.#counted.get(key) === now?.uid;
    if (now?.owner && now.isReady && !now.isTerminating && isSamePod) this.#counted.set(key, now.uid);
    else this.#counted.delete(key);
  }
}
