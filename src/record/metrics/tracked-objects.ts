import type { TrackedTransition } from '../../observe/transition.js';
import type { ObjectMetrics } from '../../results/recording/format.js';
import { Latencies } from '../../stats/latency.js';
import { waitsOf } from './pod-tally.js';
import { type WaitEnd, Waiting } from './waiting.js';

/** What has become of a tracked object. `name` is that of its resource in the metrics. */
export interface ObjectMilestone {
  name: string;
  what: 'created' | 'ready' | 'never';
  waitedMs?: number;
}

/** Times tracked objects, from when each is first seen outside its state until it is in it. */
export class TrackedObjects {
  readonly #waiting = new Waiting<ObjectMilestone['name']>();

  follow({ key, at, isInitial, before, now }: TrackedTransition): ObjectMilestone[] {
    const name = (now ?? before)?.name ?? '';
    const id = `${name} ${key}`;
    const isNew = !before && !isInitial;
    const isLeaving = !now || now.isTerminating;
    const isWaiting = !isLeaving && now.obstacle !== undefined;
    if (isNew || isWaiting) this.#waiting.begin(id, key, name, at);
    return [
      ...(isNew ? [{ name, what: 'created' } as const] : []),
      ...(isWaiting ? [] : this.#waiting.end(id, isLeaving ? undefined : at).map(milestoneOf)),
    ];
  }

  /** A milestone for each object that is still waiting. */
  outstanding(): ObjectMilestone[] {
    return this.#waiting.outstanding().map(milestoneOf);
  }
}

function milestoneOf({ subject: name, waitedMs }: WaitEnd<string>): ObjectMilestone {
  return { name, what: waitedMs === undefined ? 'never' : 'ready', waitedMs };
}

/** Adds up the milestones of one resource. */
export class ObjectTally {
  readonly #counts = { created: 0, ready: 0, never: 0 };
  readonly #waits = new Latencies({ isPacked: true });

  add({ what, waitedMs }: ObjectMilestone): void {
    this.#counts[what]++;
    if (waitedMs !== undefined) this.#waits.record(waitedMs);
  }

  read(): ObjectMetrics {
    const { created, ready, never } = this.#counts;
    return { created, ready, readySeconds: waitsOf(this.#waits, never) };
  }
}
