// How an informer goes on after a watch. The rules and figures are those of client-go's Reflector.

/** How one list or watch ended. */
export interface Ending {
  /** The HTTP status of the failure, or 0 for no reply. Absent if a watch simply ended. */
  status?: number;
  events: number;
  lastedMs: number;
  /** Whether the attempt began with a list. */
  hasListed?: boolean;
}

export interface Recovery {
  /** Whether to list again. Otherwise the next watch starts from the last version that was seen. */
  relist: boolean;
  backOff: boolean;
}

export function recoveryFrom({ status, events, lastedMs, hasListed }: Ending): Recovery {
  // Without bookmarks, the version of a kind that rarely changes expires. That needs a new list, but no back-off.
  if (status === 410 && !hasListed) return { relist: true, backOff: false };
  if (status === undefined) {
    const isBroken = events === 0 && lastedMs < 1000;
    return { relist: isBroken, backOff: isBroken };
  }
  // A server that is overloaded or away has lost nothing, and a list is the last thing that it needs.
  return { relist: status !== 429 && status !== 0, backOff: true };
}

const FIRST_MS = 800;
const LONGEST_MS = 30_000;
const RESET_MS = 2 * 60_000;

/** Delays that double from 0.8 s to 30 s, with up to as much again at random. Two quiet minutes reset them. */
export class Backoff {
  #stepMs = FIRST_MS;
  #lastFailure = -Infinity;

  next(now: number, jitter = Math.random()): number {
    this.#stepMs = now - this.#lastFailure > RESET_MS ? FIRST_MS : Math.min(2 * this.#stepMs, LONGEST_MS);
    this.#lastFailure = now;
    return this.#stepMs * (1 + jitter);
  }
}
