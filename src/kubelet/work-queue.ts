import { once } from 'node:events';
import pLimit, { type LimitFunction } from 'p-limit';
import type { NodeContext } from './context.js';

const RETRY_MS = 2000;
/** Timers overflow past 24 days. Waking early does no harm. */
const LONGEST_SLEEP_MS = 3600_000;

/** Reconciles one object. It may return a time, in milliseconds since the epoch, at which to do so again. */
type Reconcile = (key: string) => Promise<number | undefined>;

/** Reconciles each key that is added, never twice at once, until the signal of the context's client fires. */
export class WorkQueue {
  readonly #context: NodeContext;
  readonly #what: string;
  readonly #reconcile: Reconcile;
  readonly #limit: LimitFunction;
  readonly #states = new Map<string, 'queued' | 'active' | 'outdated'>();
  readonly #cancelTimers = new Map<string, () => void>();
  readonly #active = new Set<Promise<void>>();

  /** `what` names the work, for the warning that it failed. */
  constructor(context: NodeContext, what: string, reconcile: Reconcile) {
    [this.#context, this.#what, this.#reconcile] = [context, what, reconcile];
    this.#limit = pLimit(context.concurrency);
    context.start(this.#closeOnAbort());
  }

  get size(): number {
    return this.#states.size;
  }

  readonly add = (key: string): void => {
    const state = this.#states.get(key);
    if (state === 'active') this.#states.set(key, 'outdated');
    if (state || this.#context.client.signal.aborted) return;
    this.#cancelTimers.get(key)?.();
    this.#cancelTimers.delete(key);
    this.#states.set(key, 'queued');
    void this.#limit(async () => {
      const work = this.#process(key);
      this.#active.add(work);
      await work;
      this.#active.delete(work);
    });
  };

  /** When the signal fires, drops the queued keys and waits for the active ones. */
  async #closeOnAbort(): Promise<void> {
    const { client, queues } = this.#context;
    queues.add(this);
    if (!client.signal.aborted) await once(client.signal, 'abort');
    queues.delete(this);
    this.#limit.clearQueue();
    for (const cancel of this.#cancelTimers.values()) cancel();
    await Promise.all(this.#active);
  }

  async #process(key: string): Promise<void> {
    const { client, clock, activity } = this.#context;
    this.#states.set(key, 'active');
    const wakeAt = await this.#reconcile(key).catch((error: unknown) => {
      activity.fail(this.#what, error);
      return clock.now() + RETRY_MS * (1 + Math.random());
    });
    const isOutdated = this.#states.get(key) === 'outdated';
    this.#states.delete(key);
    if (isOutdated) this.add(key);
    else if (wakeAt !== undefined && !client.signal.aborted) {
      const sleepMs = Math.min(Math.max(0, wakeAt - clock.now()), LONGEST_SLEEP_MS);
      this.#cancelTimers.set(
        key,
        clock.setTimer(sleepMs, () => this.add(key)),
      );
    }
  }
}
