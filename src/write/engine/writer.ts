import { setMaxListeners } from 'node:events';
import { pause } from '../../clock.js';
import { ClusterError, expected, FakeNodesError, INTERRUPTED, messageOf } from '../../errors.js';
import { ApiError } from '../../kube/http/api-error.js';
import type { Client } from '../../kube/http/client.js';
import type { Connection } from '../../kube/http/connection.js';
import type { Message, Warn } from '../../message.js';
import { Direct } from '../direct/direct.js';
import { Pacer, Throttle } from './pacing.js';
import { requireSuccess, type Summary, Tally, type WriteResult } from './tally.js';

export const DEFAULT_CONCURRENCY = 64;
/** After this many refusals in a row for the same reason, the rest would be refused too. */
const MAX_SAME_REFUSALS = 100;

/** How far the work is. */
export interface Progress {
  /** What became of the latest object. */
  result: WriteResult;
  done: number;
  total: number;
}

export interface WriteOptions {
  /** The most requests in flight. Default: 64. */
  concurrency?: number;
  /** The most writes in a second, retries included. Default: no limit. */
  rate?: number;
  /** Stops new requests. Those in flight finish, so that the counts stay true. */
  signal?: AbortSignal;
  /** Called for each object. */
  onProgress?: (progress: Progress) => void;
  /** Called with what a person should know, but that is no failure. */
  onWarning?: Warn;
}

export interface WriterOptions extends WriteOptions {
  /** Write Nodes and Pods straight to the etcd of a local cluster. */
  direct?: boolean;
  /** Keep the rate's schedule through stalls, and count latency from when a request was due. */
  openLoop?: boolean;
  /** Called when a request for an object of this kind is tried again. */
  onRetry?: (kind: string, status: number) => void;
}

/** The work for one object. */
export interface Task extends Pick<WriteResult, 'kind' | 'name' | 'namespace'> {
  run: (client: Client) => Promise<WriteResult['action']>;
}

/** Takes a stream of tasks, and gives a stream of results: bounded, paced, and stopped when going on is pointless. */
export class Writer {
  readonly tally = new Tally();
  /** The client for reads, which are not paced. */
  readonly client: Client & { signal: AbortSignal };
  readonly #options: WriterOptions;
  readonly #stopper = new AbortController();
  readonly #throttle: Throttle;
  readonly #pacer: Pacer | undefined;
  #streak = { cause: '', count: 0 };

  constructor(connection: Connection, options: WriterOptions) {
    const { concurrency = DEFAULT_CONCURRENCY, rate, openLoop = false } = options;
    const signal = AbortSignal.any([this.#stopper.signal, options.signal ?? []].flat());
    setMaxListeners(0, signal);
    this.#options = options;
    this.#throttle = new Throttle(concurrency, () => this.tally.counts.throttled++);
    this.#pacer = rate === undefined ? undefined : new Pacer(rate, openLoop);
    this.client = {
      connection,
      signal,
      around: (attempt) => this.#throttle.run(attempt),
      onRetry: () => this.tally.counts.retries++,
    };
  }

  get stopped(): boolean {
    return this.client.signal.aborted;
  }

  /** Ends the work as a failure, for this reason. */
  stop(reason: string): void {
    this.#stopper.abort(reason);
  }

  /** Runs `work`, and sums it up. An error is thrown only while there is no result to report. */
  async summarise(fleet: string, work: () => Promise<void>): Promise<Summary> {
    try {
      await work();
    } catch (error) {
      if (!(error instanceof FakeNodesError) || (this.tally.done === 0 && !this.stopped)) throw error;
      if (!this.stopped) this.#stopper.abort(error.message);
    }
    const stopped = this.#stopper.signal.aborted ? String(this.#stopper.signal.reason) : INTERRUPTED;
    return { ...this.tally.summary(fleet), ...(this.stopped && { stopped }) };
  }

  /** Runs `work` with direct access to etcd, if that was asked for. Only then is that code loaded. */
  async withDirect(work: (direct?: Direct) => Promise<void>): Promise<void> {
    const { direct, signal, onWarning: explain = () => undefined } = this.#options;
    if (!direct) return work();
    return (await import('../direct/direct.js')).withDirect(
      this.client.connection.target,
      { signal, explain },
      work,
    );
  }

  /** Does the tasks, taking the next only when there is room for it. A `WriteResult` stands for an object that needs no request. */
  async run(items: Iterable<Task | WriteResult>): Promise<void> {
    this.#pacer?.resume(performance.now());
    await this.#each(items, (item) => {
      if ('run' in item) return this.#perform(item);
      this.record(item);
      return undefined;
    });
  }

  /** As `run`, for requests that stay out of the counts. The first error ends it. */
  async runUncounted<T>(
    items: Iterable<T>,
    action: (item: T, client: Client) => Promise<unknown>,
  ): Promise<void> {
    await this.#each(items, async (item) => {
      await this.#pace();
      if (!this.stopped) await action(item, this.#pacedClient(''));
    });
  }

  record(result: WriteResult): void {
    this.tally.add(result);
    this.#options.onProgress?.({ result, done: this.tally.done, total: this.tally.total });
  }

  warn(warning: Message): void {
    this.#options.onWarning?.(warning);
  }

  async #each<T>(items: Iterable<T>, action: (item: T) => Promise<void> | undefined): Promise<void> {
    const iterator = items[Symbol.iterator]();
    const errors: unknown[] = [];
    const work = async (): Promise<void> => {
      try {
        while (!this.stopped && errors.length === 0) {
          const next = iterator.next();
          if (next.done) return;
          await action(next.value);
        }
      } catch (error) {
        errors.push(error);
      }
    };
    await Promise.all(Array.from({ length: this.#options.concurrency ?? DEFAULT_CONCURRENCY }, work));
    if (errors.length > 0) throw errors[0];
  }

  async #perform({ run, kind, name, namespace }: Task): Promise<void> {
    const started = this.#pacer ? await this.#pace() : performance.now();
    if (this.stopped) return;
    try {
      const action = await run(this.#pacedClient(kind));
      this.#streak.count = 0;
      this.record({ kind, name, namespace, action, latencyMs: performance.now() - started });
    } catch (error) {
      this.#fail({ kind, name, namespace }, expected(error, ClusterError));
    }
  }

  #fail(object: Omit<Task, 'run'>, error: ClusterError): void {
    const isApi = error instanceof ApiError;
    const cause = describeCause(error, object.name);
    this.record({ ...object, action: 'failed', cause });
    if (this.stopped || !isApi) return;
    this.#streak = { cause, count: cause === this.#streak.cause ? this.#streak.count + 1 : 1 };
    if (error.fatal) this.#stopper.abort(error.message);
    else if (this.#streak.count >= MAX_SAME_REFUSALS)
      this.#stopper.abort(`the cluster refused ${MAX_SAME_REFUSALS} in a row for the same reason`);
  }

  /** Waits for a turn, and gives the time that latency counts from. */
  async #pace(): Promise<number> {
    const now = performance.now();
    const due = this.#pacer?.take(now) ?? now;
    if (due > now) await pause(due - now, this.client.signal);
    return this.#options.openLoop ? Math.min(due, performance.now()) : performance.now();
  }

  /** The client for one task. Its first write has been paced already, and each further write waits for its own turn. */
  #pacedClient(kind: string): Client {
    let isFirst = true;
    return {
      connection: this.client.connection,
      signal: this.client.signal,
      around: (attempt, { method }) => {
        if (method === 'GET') return this.#throttle.run(attempt);
        const turn = isFirst ? undefined : this.#pace();
        isFirst = false;
        return turn ? turn.then(() => this.#throttle.run(attempt)) : this.#throttle.run(attempt);
      },
      onRetry: (error) => {
        this.tally.counts.retries++;
        this.#options.onRetry?.(kind, error.status);
      },
    };
  }
}

/** Does the tasks, and fails unless all succeed. */
export async function performAll(
  connection: Connection,
  tasks: Iterable<Task>,
  options: WriteOptions,
): Promise<void> {
  const writer = new Writer(connection, options);
  requireSuccess(await writer.summarise('', () => writer.run(tasks)));
}

/** An error's message without what differs from object to object, so that failures can be grouped. */
function describeCause(error: ClusterError, name: string): string {
  const cause = messageOf(error)
    .replace(/^\S+ ".*?" is (forbidden|invalid): /, '')
    .replace(/(exceeded quota: [^,]+),.*( \(403\))$/, '$1$2')
    .replaceAll(name.length > 8 ? name : `"${name}"`, '<name>');
  return error instanceof ApiError && error.maybeStored ? `${cause}. The write may have been stored` : cause;
}
