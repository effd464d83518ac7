import { keyOf } from '../../api/object.js';
import { systemClock } from '../../clock.js';
import { ClusterError } from '../../errors.js';
import { plural } from '../../message.js';
import { Latencies, type Percentiles } from '../../stats/latency.js';
import { round } from '../../stats/numbers.js';

/** What became of one object. */
export interface WriteResult {
  action: 'created' | 'updated' | 'unchanged' | 'deleted' | 'failed';
  kind: string;
  name: string;
  namespace?: string;
  /** Absent where no request was needed. */
  latencyMs?: number;
  /** Why it failed, in words that are the same for every object that failed alike. */
  cause?: string;
}

/** Objects of one kind that failed for one reason. */
export interface Failure {
  kind: string;
  cause: string;
  count: number;
  /** The name of the first. */
  first: string;
  /** The namespace of the first, unless that is `default`. */
  namespace?: string;
}

/** The outcome of `create`, `apply` or `delete`. Its counts are what the cluster holds, even after faults. */
export interface Summary {
  fleet: string;
  created: number;
  updated: number;
  unchanged: number;
  deleted: number;
  failed: number;
  /** Objects that were not tried, because the work stopped early. */
  skipped: number;
  /** Of those that were created or deleted, how many went straight to the local cluster's etcd. */
  direct: number;
  retries: number;
  /** Replies with status 429. */
  throttled: number;
  seconds: number;
  /** Objects created, updated or deleted in a second. */
  perSecond: number;
  latencyMs: Percentiles;
  failures: Failure[];
  /** Why the work ended early, if it did. */
  stopped?: string;
  /** After `apply` has changed nodes: other people's pods that are still bound to deleted ones. */
  podsLeft?: number;
  /** After waiting: the time from the start until all was ready. */
  readySeconds?: number;
  /** After waiting in vain: what was not ready, and why. */
  notReady?: Failure[];
}

const MAX_CAUSES = 20;

/** Adds up a stream of results. */
export class Tally {
  readonly counts = {
    created: 0,
    updated: 0,
    unchanged: 0,
    deleted: 0,
    failed: 0,
    direct: 0,
    retries: 0,
    throttled: 0,
  };
  total = 0;
  #started = systemClock.monotonic();
  readonly #latencies = new Latencies();
  readonly #failures = new Map<string, Failure>();

  get done(): number {
    const { created, updated, unchanged, deleted, failed } = this.counts;
    return created + updated + unchanged + deleted + failed;
  }

  get seconds(): number {
    return (systemClock.monotonic() - this.#started) / 1000;
  }

  /** Runs what is no part of the work, such as a question to the user, with the clock stopped. */
  async offClock<T>(action: () => T | Promise<T>): Promise<T> {
    const stopped = systemClock.monotonic();
    try {
      return await action();
    } finally {
      this.#started += systemClock.monotonic() - stopped;
    }
  }

  add({ action, kind, name, namespace, latencyMs, cause = '' }: WriteResult): void {
    this.counts[action]++;
    if (action === 'failed') this.#addFailure(kind, cause, name, namespace);
    else if (latencyMs !== undefined) this.#latencies.record(latencyMs);
  }

  summary(fleet: string): Summary {
    const { direct, retries, throttled, ...objects } = this.counts;
    const { seconds } = this;
    return {
      fleet,
      ...objects,
      skipped: Math.max(0, this.total - this.done),
      direct,
      retries,
      throttled,
      seconds: round(seconds, 3),
      perSecond: round((objects.created + objects.updated + objects.deleted) / seconds, 1),
      latencyMs: this.#latencies.percentiles(),
      failures: [...this.#failures.values()].sort((a, b) => b.count - a.count),
    };
  }

  #addFailure(kind: string, given: string, first: string, namespace?: string): void {
    const hasRoom = this.#failures.size < MAX_CAUSES || this.#failures.has(`${kind} ${given}`);
    const cause = hasRoom ? given : 'other causes';
    const failure = this.#failures.get(`${kind} ${cause}`) ?? {
      kind,
      cause,
      count: 0,
      ...firstOf(first, namespace),
    };
    failure.count++;
    this.#failures.set(`${kind} ${cause}`, failure);
  }
}

/** Why a summary is not one of success. Undefined if it is. */
export function describeShortfall({ failures, notReady = [], stopped }: Summary): string | undefined {
  const reasons = [
    ...failures.map((failure) => describeFailure(failure, 'failed')),
    ...(stopped === undefined ? [] : [stopped]),
    ...notReady.map((failure) => describeFailure(failure, 'not ready')),
  ];
  return reasons.length > 0 ? reasons.join('; ') : undefined;
}

export function requireSuccess(summary: Summary): void {
  const shortfall = describeShortfall(summary);
  if (shortfall !== undefined) throw new ClusterError(shortfall);
}

/** Copies of a template often have the same name, and differ only in their namespace. */
export function firstOf(name: string, namespace = 'default'): Pick<Failure, 'first' | 'namespace'> {
  return { first: name, ...(namespace !== 'default' && { namespace }) };
}

export function describeFailure(
  { count, kind, cause, first: name, namespace }: Failure,
  what: string,
): string {
  const first = keyOf({ name, namespace });
  return count === 1
    ? `${kind} ${first} ${what}: ${cause}`
    : `${plural(count, kind)} ${what}: ${cause}. First: ${first}`;
}
