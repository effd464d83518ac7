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
