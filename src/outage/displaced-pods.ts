import { entryOf } from '../maps.js';
import type { PodState } from '../observe/pod-state.js';
import type { Fold, PodTransition, Transition, WorkloadTransition } from '../observe/transition.js';
import { Latencies } from '../stats/latency.js';
import { round } from '../stats/numbers.js';
import type { Summary } from '../write/engine/tally.js';

interface DisplacedPod {
  outcome: Exclude<keyof Displacement, 'displaced' | 'seconds'>;
  /** Whether it has left its controller's count, which is what makes the controller replace it. */
  isLost: boolean;
}

/** How long a pod must stay unschedulable to count as unplaced, since room may still become free. */
const SETTLE_MS = 3000;

/** Follows each pod of some failing nodes. A new pod is a replacement only if its controller had lost one of them. */
export class DisplacedPods implements Fold {
  /** When the nodes began to fail. */
  failedAt = 0;
  /** How many of the failed nodes something has deleted since. */
  deletedNodes = 0;
  readonly #down: Set<string>;
  readonly #displacedPods = new Map<string, DisplacedPod>();
  /** Lost pods that have no replacement yet, by their controller's uid. */
  readonly #unreplaced = new Map<string, DisplacedPod[]>();
  /** The displaced pods whose replacement does not run yet, by the replacement's uid. */
  readonly #replacements = new Map<string, DisplacedPod>();
  /** The controllers that will make no more pods. */
  readonly #ended = new Set<string>();
  readonly #latencies = new Latencies();
  #lastNews = 0;

  constructor(nodes: Iterable<string>) {
    this.#down = new Set(nodes);
  }

  add(transition: Transition): void {
    if (transition.type === 'node' && transition.before?.isFailed && transition.now?.isFailed === false)
      this.#down.delete(transition.key);
    if (transition.type === 'node' && !transition.now && this.#down.has(transition.key)) this.deletedNodes++;
    if (transition.type === 'workload') this.#followOwner(transition);
    if (transition.type !== 'pod') return;
    const pod = transition.now ?? transition.before;
    if (!pod || pod.owner?.kind === 'DaemonSet') return;
    if (!this.#followReplacement(pod, transition)) this.#followOriginal(pod, transition);
  }

  isSettled(now: number): boolean {
    const { waiting, unplaced } = this.#outcomes();
    return waiting === 0 && (unplaced === 0 || now - this.#lastNews > SETTLE_MS);
  }

  get anyAwaitsEviction(): boolean {
    return [...this.#displacedPods.values()].some(({ outcome, isLost }) => outcome === 'waiting' && !isLost);
  }

  report(): Displacement {
    const { p50, p99, max } = this.#latencies.percentiles();
    const seconds = { p50: round(p50 / 1000), p99: round(p99 / 1000), all: round(max / 1000) };
    return { displaced: this.#displacedPods.size, ...this.#outcomes(), seconds };
  }

  #followOwner({ before, now }: WorkloadTransition): void {
    const uid = (now ?? before)?.uid;
    if (uid === undefined || (now && !now.hasFailed)) return;
    this.#ended.add(uid);
    for (const displaced of this.#unreplaced.get(uid)?.splice(0) ?? []) displaced.outcome = 'stranded';
  }

  /** Returns whether the pod is a replacement that has yet to run. */
  #followReplacement({ uid, owner }: PodState, { before, now, at }: PodTransition): boolean {
    const displaced = before ? this.#replacements.get(uid) : this.#unreplaced.get(owner?.uid ?? '')?.pop();
    if (!displaced) return false;
    this.#lastNews = at;
    this.#replacements.delete(uid);
    if (now && hasRun(now)) {
      displaced.outcome = 'replaced';
      this.#latencies.record(at - this.failedAt);
      return false;
    }
    if (now && isAlive(now)) {
      displaced.outcome = now.isUnschedulable ? 'unplaced' : 'waiting';
      this.#replacements.set(uid, displaced);
    } else this.#markLost(displaced, owner);
    return true;
  }

  #followOriginal({ uid, owner, nodeName = '' }: PodState, { now }: PodTransition): void {
    const displaced = this.#displacedPods.get(uid);
    const [isDown, isLiving] = [this.#down.has(nodeName), now !== undefined && isAlive(now)];
    if (!displaced) {
      // A StatefulSet waits for its pod to be gone, which on a dead node it never is.
      const outcome = owner && owner.kind !== 'StatefulSet' ? 'waiting' : 'stranded';
      if (isDown && isLiving) this.#displacedPods.set(uid, { outcome, isLost: false });
      return;
    }
    if (displaced.isLost) return;
    // A dead node finishes nothing, so this pod was done just before the failure.
    if (isDown && now?.phase === 'Succeeded') this.#displacedPods.delete(uid);
    if (displaced.outcome !== 'waiting' || !this.#displacedPods.has(uid)) return;
    if (!isDown && now && hasRun(now)) displaced.outcome = 'returned';
    else if (!isLiving) this.#markLost(displaced, owner);
  }

  #markLost(displaced: DisplacedPod, owner: PodState['owner']): void {
    const isEnded = this.#ended.has(owner?.uid ?? '');
    Object.assign(displaced, { outcome: isEnded ? 'stranded' : 'waiting', isLost: true });
    if (!isEnded) entryOf(this.#unreplaced, owner?.uid ?? '', () => []).push(displaced);
  }

  #outcomes(): Record<DisplacedPod['outcome'], number> {
    const outcomes = { replaced: 0, unplaced: 0, stranded: 0, returned: 0, waiting: 0 };
    for (const { outcome } of this.#displacedPods.values()) outcomes[outcome]++;
    return outcomes;
  }
}

function isAlive({ phase, isTerminating }: PodState): boolean {
  return !isTerminating && phase !== 'Succeeded' && phase !== 'Failed';
}

function hasRun({ phase, isReady, isTerminating }: PodState): boolean {
  return phase === 'Succeeded' || (isReady && !isTerminating);
}

/** The outcome of failing or recovering nodes. `updated` counts those that were changed. */
export interface OutageSummary extends Summary {
  /** The names of the nodes that were chosen. */
  nodes: string[];
  /** After waiting: what became of their pods. */
  pods?: Displacement;
}

/** What the failure of some nodes did to their pods. */
export interface Displacement {
  /** Pods that were on the nodes, apart from DaemonSets' and finished ones. */
  displaced: number;
  /** Displaced pods whose replacement is running. */
  replaced: number;
  /** Displaced pods whose replacement the scheduler found no room for. */
  unplaced: number;
  /** Displaced pods that nothing replaces: bare pods, those of failed Jobs, and those of StatefulSets, which wait for their node. */
  stranded: number;
  /** Displaced pods that were never evicted, and run again since their nodes recovered. */
  returned: number;
  /** Displaced pods that were in none of the states above when the wait ended. */
  waiting: number;
  /** The time from the failure until the replacements ran. */
  seconds: { p50: number; p99: number; all: number };
}
