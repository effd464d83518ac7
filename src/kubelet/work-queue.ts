import { once } from 'node:events';
import pLimit, { type LimitFunction } from 'p-limit';
import type { NodeContext } from './context.js';

const RETRY_MS = 2000;
/** Timers overflow past 24 days. Waking early does no harm. */
const LONGEST_SLEEP_MS = 3600_000;

/** Looks at each key that changed, never twice at once. `reconcile` may return a time at which to look again. */
export class WorkQueue {
  readonly #limit: LimitFunction;
  readonly #reconcile: (key: string) => Promise<number | undefined>;
  readonly #onError: (error: unknown) => void;
  readonly #states = new Map<string, 'queued' | 'active' | 'outdated'>();
  readonly #timers = new Map<string, NodeJS.Timeout>();
  readonly #active = new Set<Promise<void>>();
  #closed = false;

  /** `what` names the work, for the warning that it failed. */
  constructor(
    { concurrency, activity }: NodeContext,
    what: string,
    reconcile: (key: string) => Promise<number | undefined>,
  ) {
    this.#limit = pLimit(concurrency);
    this.#reconcile = reconcile;
    this.#onError = (error) => activity.fail(what, error);
  }

  get size(): number {
    return this.#states.size;
  }

  add(key: string): void {
    const state = this.#states.get(key);
    if (state === 'active') this.#states.set(key, 'outdated');
    if (state || this.#closed) return;
    clearTimeout(this.#timers.get(key));
    this.#timers.delete(key);
    this.#states.set(key, 'queued');
    void this.#limit(async () => {
      const work = this.#process(key);
      this.#active.add(work);
      await work;
      this.#active.delete(work);
    });
  }

  /** When the signal fires, drops what waits, and lets what is under way finish. */
  async runUntil(signal: AbortSignal): Promise<void> {
    if (!signal.aborted) await once(signal, 'abort');
    this.#closed = true;
    this.#limit.clearQueue();
    for (const timer of this.#timers.values()) clearTimeout(timer);
    await Promise.all(this.#active);
  }

  async #process(key: string): Promise<void> {
    this.#states.set(key, 'active');
    const wakeAt = await this.#reconcile(key).catch((error: unknown) => {
      this.#onError(error);
      return Date.now() + RETRY_MS * (1 + Math.random());
    });
    const isOutdated = this.#states.get(key) === 'outdated';
    this.#states.delete(key);
    if (isOutdated) this.add(key);
    else if (wakeAt !== undefined && !this.#closed) {
      this.#timers.set(
        key,
        setTimeout(
          () => {
            this.add(key);
          },
          Math.min(Math.max(0, wakeAt - Date.now()), LONGEST_SLEEP_MS),
        ),
      );
    }
  }
}
