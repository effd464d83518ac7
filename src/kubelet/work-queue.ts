import { once } from 'node:events';
import Queue from 'yocto-queue';
import { BEHIND_MS } from '../fleet/node/backlog.js';
import type { NodeContext } from './context.js';

const RETRY_MS = 2000;
/** Timers overflow past 24 days. Waking early does no harm. */
const LONGEST_SLEEP_MS = 3600_000;

/** Reconciles one object. It may return a time, in milliseconds since the epoch, at which to do so again. */
type Reconcile = (key: string) => Promise<number | undefined>;

interface WorkQueueOptions {
  /** Default: that of the context. */
  concurrency?: number;
  /** How long its oldest key must have waited for the queue to be behind. */
  behindMs?: number;
}

/** Reconciles each key that is added, never twice at once, until the signal of the context's client fires. */
export class WorkQueue {
  /** Names the work, as in "updating a pod", for the warnings that it failed or is behind. */
  readonly what: string;
  readonly #context: NodeContext;
  readonly #reconcile: Reconcile;
  readonly #options: Required<WorkQueueOptions>;
  readonly #waiting = new Queue<{ key: string; since: number }>();
  readonly #states = new Map<string, 'queued' | 'active' | 'outdated'>();
  readonly #cancelTimers = new Map<string, () => void>();
  readonly #workers = new Set<Promise<void>>();

  constructor(context: NodeContext, what: string, reconcile: Reconcile, options: WorkQueueOptions = {}) {
    [this.#context, this.what, this.#reconcile] = [context, what, reconcile];
    this.#options = { concurrency: context.concurrency, behindMs: BEHIND_MS, ...options };
    context.start(this.#closeOnAbort());
  }

  get size(): number {
    return this.#states.size;
  }

  /** How long the oldest key has waited, or 0 if that is not long enough to count as behind. */
  get overdueMs(): number {
    const waitedMs = this.#context.clock.monotonic() - (this.#waiting.peek()?.since ?? Infinity);
    return waitedMs >= this.#options.behindMs ? waitedMs : 0;
  }

  readonly add = (key: string): void => {
    const state = this.#states.get(key);
    if (state === 'active') this.#states.set(key, 'outdated');
    if (state || this.#context.client.signal.aborted) return;
    this.#cancelTimers.get(key)?.();
    this.#cancelTimers.delete(key);
    this.#states.set(key, 'queued');
    this.#waiting.enqueue({ key, since: this.#context.clock.monotonic() });
    if (this.#workers.size < this.#options.concurrency) this.#startWorker();
  };

  /** A worker begins only after the caller's turn, when all handlers have heard of the change, and ends with the queue. */
  #startWorker(): void {
    const worker = Promise.resolve().then(async () => {
      for (let next = this.#waiting.dequeue(); next; next = this.#waiting.dequeue())
        await this.#process(next.key);
      this.#workers.delete(worker);
    });
    this.#workers.add(worker);
  }

  /** When the signal fires, drops the queued keys and waits for the active ones. */
  async #closeOnAbort(): Promise<void> {
    const { client, queues } = this.#context;
    queues.add(this);
    if (!client.signal.aborted) await once(client.signal, 'abort');
    queues.delete(this);
    this.#waiting.clear();
    for (const cancel of this.#cancelTimers.values()) cancel();
    await Promise.all(this.#workers);
  }

  async #process(key: string): Promise<void> {
    const { client, clock, activity } = this.#context;
    this.#states.set(key, 'active');
    const wakeAt = await this.#reconcile(key).catch((error: unknown) => {
      activity.fail(this.what, error);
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
