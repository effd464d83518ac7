import pLimit, { type LimitFunction } from 'p-limit';
import type { AttemptResult } from '../../kube/http/connection.js';

/** The time without a 429 after which more requests are let fly. */
const CALM_MS = 500;

/** Bounds the requests in flight. The bound halves when the server throttles, and creeps back when it stops. */
export class Throttle {
  readonly #most: number;
  readonly #limit: LimitFunction;
  readonly #onThrottled: (() => void) | undefined;
  #lastChange = -Infinity;

  constructor(most: number, onThrottled?: () => void) {
    this.#onThrottled = onThrottled;
    this.#most = most;
    this.#limit = pLimit(most);
  }

  get concurrency(): number {
    return this.#limit.concurrency;
  }

  run(attempt: () => Promise<AttemptResult>): Promise<AttemptResult> {
    return this.#limit(async () => {
      const sent = performance.now();
      const outcome = await attempt();
      this.observe(outcome.error?.status === 429, sent, performance.now());
      return outcome;
    });
  }

  observe(wasThrottled: boolean, sent: number, now: number): void {
    const { concurrency } = this;
    if (wasThrottled) this.#onThrottled?.();
    // Requests that were sent before the last change say nothing about it.
    if (wasThrottled && sent >= this.#lastChange) this.#set(Math.ceil(concurrency / 2), now);
    else if (!wasThrottled && concurrency < this.#most && now - this.#lastChange >= CALM_MS) {
      this.#set(Math.min(this.#most, Math.ceil(concurrency * 1.25)), now);
    }
  }

  #set(concurrency: number, now: number): void {
    this.#limit.concurrency = concurrency;
    this.#lastChange = now;
  }
}
