import { workloadId } from '../../api/resource.js';
import type { PodTransition, WorkloadTransition } from '../../observe/transition.js';
import type { Milestone } from './pod-timelines.js';
import { type WaitEnd, Waiting } from './waiting.js';

/** Times the Jobs that are suspended when first seen, and the pods that then have scheduling gates, until they are let go. */
export class Queue {
  readonly #waiting = new Waiting<Milestone['pod']>();

  follow({ kind, key, at, isInitial, before, now }: PodTransition | WorkloadTransition): Milestone[] {
    const id = workloadId(kind, key);
    if (now?.heldSince === undefined) return this.#waiting.end(id, now && at).map(milestoneOf);
    // A queue may have held something for hours before the recording began, which only its timestamp tells.
    const ageMs = isInitial ? Math.max(0, Date.now() - Date.parse(now.heldSince)) || 0 : 0;
    if (!before)
      this.#waiting.begin(id, key, { priorityClass: now.priorityClass, labels: now.labels }, at - ageMs);
    return [];
  }

  outstanding(): Milestone[] {
    return this.#waiting.outstanding().map(milestoneOf);
  }
}

function milestoneOf({ key, subject: pod, waitedMs }: WaitEnd<Milestone['pod']>): Milestone {
  return { what: waitedMs === undefined ? 'neverAdmitted' : 'admitted', key, pod, waitedMs };
}
