import type { PodState } from '../../observe/pod-state.js';
import type { PodTransition } from '../../observe/transition.js';

const POD_STAGES = ['scheduled', 'ready', 'succeeded', 'failed', 'preempted', 'evicted'] as const;

type PodStage = (typeof POD_STAGES)[number];

/** What happens to a pod at most once. A queue admits Jobs too. */
export interface Milestone {
  what: PodStage | 'created' | 'neverScheduled' | 'neverReady' | 'pending' | 'admitted' | 'neverAdmitted';
  key: string;
  pod: Pick<PodState, 'priorityClass' | 'labels' | 'pendingReason'>;
  /** The time since the pod was first seen. Absent if this was true from the start, as for a pod that is created with a node. */
  waitedMs?: number;
}

interface PodTimeline {
  pod: PodState;
  seenAt: number;
  isInitial: boolean;
  passed: PodStage[];
}

/** A scheduler at work decides on some pod sooner than this. */
const SILENCE_MS = 3000;

const EVICTIONS = ['EvictionByEvictionAPI', 'DeletionByTaintManager', 'TerminationByKubelet'];

const HAS_REACHED: Record<PodStage, (pod: PodState) => boolean> = {
  scheduled: ({ nodeName }) => Boolean(nodeName),
  ready: ({ isReady }) => isReady,
  // A kubelet gives a deleted pod a last phase too, which says only how its containers took the signal.
  succeeded: ({ phase, isTerminating }) => phase === 'Succeeded' && !isTerminating,
  failed: ({ phase, isTerminating }) => phase === 'Failed' && !isTerminating,
  preempted: ({ disruption }) => disruption === 'PreemptionByScheduler',
  evicted: ({ disruption = '' }) => EVICTIONS.includes(disruption),
};

/** Follows each live pod from its first sight, and forgets it when it is gone. */
export class PodTimelines {
  /** Pods that wait for a node. */
  pending = 0;
  hasSeenPod = false;
  readonly #live = new Map<string, PodTimeline>();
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
    const timeline = known ?? { pod: now, seenAt: at, isInitial, passed: [] };
    const reached = POD_STAGES.filter((stage) => !timeline.passed.includes(stage) && HAS_REACHED[stage](now));
    const hasJustEnded = hasEnded(now) && !(known && hasEnded(known.pod));
    this.#live.set(key, Object.assign(timeline, { pod: now, passed: [...timeline.passed, ...reached] }));
    if (!known && isInitial) {
      // The pod started before the recording did, and its readiness may come and go.
      if (now.phase !== 'Pending') timeline.passed.push('ready');
      return [];
    }
    const waitedMs = known && at - known.seenAt;
    return [
      ...(known ? [] : [{ what: 'created', key, pod: now } as const]),
      ...reached.map((what) => ({ what, key, pod: now, waitedMs })),
      ...(hasJustEnded ? shortfalls(key, timeline) : []),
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
    for (const [key, timeline] of this.#live) {
      if (isPending(timeline.pod)) yield { what: 'pending', key, pod: timeline.pod };
      if (!hasEnded(timeline.pod)) yield* shortfalls(key, timeline);
    }
  }
}

function shortfalls(key: string, { pod, passed }: PodTimeline): Milestone[] {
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
