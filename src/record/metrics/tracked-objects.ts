import type { TrackedTransition } from '../../observe/transition.js';
import type { ObjectMetrics } from '../../results/recording/format.js';
import { Latencies } from '../../stats/latency.js';
import { waitsOf } from './pod-tally.js';

/** What has become of a tracked object. `name` is that of its resource in the metrics. */
export interface ObjectMilestone {
  name: string;
  what: 'created' | 'ready' | 'never';
  waitedMs?: number;
}

/** Times tracked objects, from when each is first seen outside its state until it is in it. */
export class TrackedObjects {
  readonly #waiting = new Map<string, { name: string; since: number }>();

  follow({ key, at, isInitial, before, now }: TrackedTransition): ObjectMilestone[] {
    const name = (now ?? before)?.name ?? '';
    const id = `${name} ${key}`;
    const since = this.#waiting.get(id)?.since;
    const isNew = !before && !isInitial;
    const created = isNew ? [{ name, what: 'created' } as const] : [];
    const isLeaving = !now || now.isTerminating;
    if (!isLeaving && now.obstacle !== undefined) {
      this.#waiting.set(id, { name, since: since ?? at });
      return created;
    }
    this.#waiting.delete(id);
    if (since === undefined && !isNew) return [];
    return [
      ...created,
      isLeaving ? { name, what: 'never' } : { name, what: 'ready', waitedMs: at - (since ?? at) },
    ];
  }

  /** A milestone for each object that is still waiting. */
  *outstanding(): Generator<ObjectMilestone> {
    for (const { name } of this.#waiting.values()) yield { name, what: 'never' };
  }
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
