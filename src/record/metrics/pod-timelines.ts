import type { PodState } from '../../observe/pod-state.js';
import type { PodTransition } from '../../observe/transition.js';

const WAYPOINTS = ['scheduled', 'ready', 'succeeded', 'failed', 'preempted', 'evicted'] as const;

type Waypoint = (typeof WAYPOINTS)[number];

/** What happens to a pod at most once. */
export interface Milestone {
  what: Waypoint | 'created' | 'neverScheduled' | 'neverReady' | 'pending';
  key: string;
  pod: PodState;
  /** Since the pod was first seen. Absent if it was there already, as a pod that is made with its node is. */
  waitedMs?: number;
}

interface Journey {
  pod: PodState;
  seenAt: number;
  isInitial: boolean;
  passed: Waypoint[];
}

/** A scheduler at work decides on some pod sooner than this. */
const SILENCE_MS = 3000;

const EVICTIONS = ['EvictionByEvictionAPI', 'DeletionByTaintManager', 'TerminationByKubelet'];

const HAS_REACHED: Record<Waypoint, (pod: PodState) => boolean> = {
  scheduled: ({ nodeName }) => Boolean(nodeName),
  ready: ({ isReady }) => isReady,
  // A kubelet gives a deleted pod a last phase too, which says only how its containers took the signal.
  succeeded: ({ phase, isTerminating }) => phase === 'Succeeded' && !isTerminating,
  failed: ({ phase, isTerminating }) => phase === 'Failed' && !isTerminating,
  preempted: ({ disruption }) => disruption === 'PreemptionByScheduler',
  evicted: ({ disruption = '' }) => EVICTIONS.includes(disruption),
};

/** Follows each live pod from its first sight, and forgets it when it is gone. */
export class Journeys {
  /** Pods that wait for a node. */
  pending = 0;
  hasSeenPod = false;
  readonly #live = new Map<string, Journey>();
  /** When a scheduler last bound a pod, or said why it could not. */
  #lastDecisionAt: number | undefined;
  #hasSeenUndecided = false;

  follow({ key, at, isInitial, before, now }: PodTransition): Milestone[] {
    this.pending += Number(isPending(now)) - Number(isPending(before));
    const known = this.#live.get(key);
    if (!now) {
      this.#live.delete(key);
      return known && !hasEnded(known.pod) ? shortfalls(key, known) : [];
    }

    this.hasSeenPod = true;
    this.#hasSeenUndecided ||= awaitsScheduler(now);
    if (before && !before.nodeName && (now.nodeName || (now.isUnschedulable && !before.isUnschedulable)))
      this.#lastDecisionAt = at;
    const journey = known ?? { pod: now, seenAt: at, isInitial, passed: [] };
    const reached = WAYPOINTS.filter(
      (waypoint) => !journey.passed.includes(waypoint) && HAS_REACHED[waypoint](now),
    );
    const hasJustEnded = hasEnded(now) && !(known && hasEnded(known.pod));
    this.#live.set(key, Object.assign(journey, { pod: now, passed: [...journey.passed, ...reached] }));
    if (!known && isInitial) {
      // It started at some time before, and its readiness may come and go.
      if (now.phase !== 'Pending') journey.passed.push('ready');
      return [];
    }
    const waitedMs = known && at - known.seenAt;
    return [
      ...(known ? [] : [{ what: 'created', key, pod: now } as const]),
      ...reached.map((what) => ({ what, key, pod: now, waitedMs })),
      ...(hasJustEnded ? shortfalls(key, journey) : []),
    ];
  }

  /** Whether pods have waited for a scheduler that decided nothing: at all, or in the last seconds before `at`. */
  isSchedulerSilent(at: number): boolean {
    const last = this.#lastDecisionAt;
    if (last === undefined) return this.#hasSeenUndecided;
    // A pod that was waiting before may be for a scheduler that this cluster never had.
    return [...this.#live.values()].some(
      ({ pod, seenAt, isInitial }) =>
        !isInitial && awaitsScheduler(pod) && at - Math.max(last, seenAt) > SILENCE_MS,
    );
  }

  /** Pods that have a node, which has not started them. */
  countUnstarted(): number {
    return [...this.#live.values()].filter(
      ({ pod }) => pod.nodeName && pod.phase === 'Pending' && !pod.isTerminating,
    ).length;
  }

  /** What the live pods have not reached so far. */
  *outstanding(): Generator<Milestone> {
    for (const [key, journey] of this.#live) {
      if (isPending(journey.pod)) yield { what: 'pending', key, pod: journey.pod };
      if (!hasEnded(journey.pod)) yield* shortfalls(key, journey);
    }
  }
}

function shortfalls(key: string, { pod, passed }: Journey): Milestone[] {
  return [
    ...(passed.includes('scheduled') ? [] : [{ what: 'neverScheduled', key, pod } as const]),
    ...(passed.includes('ready') ? [] : [{ what: 'neverReady', key, pod } as const]),
  ];
}

function isPending(pod: PodState | undefined): boolean {
  return pod !== undefined && !pod.nodeName && !hasEnded(pod);
}

function awaitsScheduler(pod: PodState): boolean {
  return isPending(pod) && !pod.isUnschedulable && !pod.isTerminating;
}

function hasEnded({ phase }: PodState): boolean {
  return phase === 'Succeeded' || phase === 'Failed';
}
