import type { Fold, ObjectTransition, Transition } from './transition.js';

/** An object that is waited for. */
export interface Awaited {
  kind: string;
  key: string;
}

export interface Obstacle extends Awaited {
  /** In words that are the same for all that wait alike. */
  cause: string;
}

const ABSENT = 'not seen in the cluster';

/** Which of some objects are ready: a node that is Ready and schedulable, a pod that has started, a workload that is whole. */
export class Readiness implements Fold {
  readonly #obstacles = new Map<string, Obstacle>();
  readonly #firstReady = new Map<string, number>();
  #hasFailure = false;

  constructor(awaited: Iterable<Awaited>) {
    for (const { kind, key } of awaited)
      this.#obstacles.set(idOf({ kind, key }), { kind, key, cause: ABSENT });
  }

  /** Whether all are ready now, or one never will be. */
  get isDecided(): boolean {
    return this.#obstacles.size === 0 || this.#hasFailure;
  }

  get obstacles(): Obstacle[] {
    return [...this.#obstacles.values()];
  }

  firstReadyAt(object: Awaited): number | undefined {
    return this.#firstReady.get(idOf(object));
  }

  add(transition: Transition): void {
    if (transition.type === 'gap') return;
    const { kind, key, at } = transition;
    const id = idOf(transition);
    if (!this.#obstacles.has(id) && !this.#firstReady.has(id)) return;
    const cause = obstacleOf(transition);
    if (cause !== undefined) this.#obstacles.set(id, { kind, key, cause });
    else if (this.#obstacles.delete(id) && !this.#firstReady.has(id)) this.#firstReady.set(id, at);
    if (transition.type === 'workload' && transition.now?.hasFailed) this.#hasFailure = true;
  }
}

function obstacleOf({ type, now }: ObjectTransition): string | undefined {
  if (!now) return ABSENT;
  // A pod that has started counts even if it then failed, since lifecycles fail pods on purpose.
  if (type === 'pod') return now.pendingReason && `Pending: ${now.pendingReason}`;
  return now.obstacle;
}

function idOf({ kind, key }: Awaited): string {
  return `${kind} ${key}`;
}
