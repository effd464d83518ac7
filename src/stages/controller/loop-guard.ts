import { LRUCache } from 'lru-cache';

/** A Stage that waits this long sets its own pace, as a heartbeat does. */
const DELIBERATE_MS = 100;
/** No life of an object takes more Stages than this, with no wait between them. */
export const LONGEST_STREAK = 20;
const [FIRST_BACK_OFF_MS, LONGEST_BACK_OFF_MS] = [1000, 60_000];

/** Counts how many Stages in a row, each set off at once by the one before, have led to a change of an object. */
export class LoopGuard {
  readonly #streaks = new LRUCache<string, number>({ max: 2 ** 18 });

  /** Notes that a Stage, the last of `streak`, changes this object. */
  mark(id: string, streak: number): void {
    if (streak > 0) this.#streaks.set(id, streak);
  }

  /** The streak that led to the change now being reconciled. It ends here, unless it is marked again. */
  take(id: string): number {
    const streak = this.#streaks.get(id) ?? 0;
    this.#streaks.delete(id);
    return streak;
  }
}

export function streakAfter(streak: number, delayMs: number): number {
  return delayMs < DELIBERATE_MS ? streak + 1 : 0;
}

/** The wait that is added to the last Stage of a streak. */
export function backOffMs(streak: number): number {
  const excess = streak - LONGEST_STREAK;
  return excess > 0 ? Math.min(FIRST_BACK_OFF_MS * 2 ** (excess - 1), LONGEST_BACK_OFF_MS) : 0;
}
