import pLimit, { type LimitFunction } from 'p-limit';
import type { AttemptResult } from '../../kube/http/connection.js';

/** How far a request may be early for the sake of coarse timers, without lowering the rate. */
const SLACK_MS = 20;

/** Deals out send times at a steady rate, by the clock. */
export class Pacer {
  readonly #intervalMs: number;
  readonly #openLoop: boolean;
  #next: number | undefined;

  /** An open loop keeps its schedule through a stall and catches up after it. Otherwise the rate is a ceiling. */
  constructor(perSecond: number, openLoop: boolean) {
    this.#intervalMs = 1000 / perSecond;
    this.#openLoop = openLoop;
  }

  /** When the next request is due. */
  take(now: number): number {
    const scheduled = this.#next ?? now;
    const due = this.#openLoop ? scheduled : Math.max(scheduled, now - SLACK_MS);
    this.#next = due + this.#intervalMs;
    return due;
  }

  /** Starts the schedule afresh, after time that was not spent sending. */
  resume(now: number): void {
    this.#next = Math.max(this.#next ?? now, now);
  }
}

/** The time without a 429 after which the concurrency is raised again. */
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
