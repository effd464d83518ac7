import type { Curve, Metrics, PodMetrics, Recording, Waits } from '../../results/recording/format.js';
import { Latencies } from '../../stats/latency.js';
import { inSeconds, round } from '../../stats/numbers.js';
import type { Milestone } from './pod-timelines.js';

/** Adds up the milestones of some pods. */
export class PodTally {
  readonly #counts = new Map<Milestone['what'], number>();
  readonly #waits = {
    scheduled: new Latencies({ isPacked: true }),
    ready: new Latencies({ isPacked: true }),
    admitted: new Latencies({ isPacked: true }),
  };

  add({ what, waitedMs }: Milestone): void {
    this.#counts.set(what, this.countOf(what) + 1);
    if (waitedMs !== undefined && (what === 'scheduled' || what === 'ready' || what === 'admitted'))
      this.#waits[what].record(waitedMs);
  }

  countOf(what: Milestone['what']): number {
    return this.#counts.get(what) ?? 0;
  }

  read(tellsDisruptions: boolean): PodMetrics {
    return {
      pods: {
        created: this.countOf('created'),
        scheduled: this.countOf('scheduled'),
        ready: this.countOf('ready'),
        succeeded: this.countOf('succeeded'),
        failed: this.countOf('failed'),
        preempted: tellsDisruptions ? this.countOf('preempted') : null,
        evicted: tellsDisruptions ? this.countOf('evicted') : null,
        pending: this.countOf('pending'),
      },
      scheduleSeconds: waitsOf(this.#waits.scheduled, this.countOf('neverScheduled')),
      startSeconds: waitsOf(this.#waits.ready, this.countOf('neverReady')),
      queueSeconds: waitsOf(this.#waits.admitted, this.countOf('neverAdmitted')),
    };
  }

  distributions(): Recording['distributions'] {
    return {
      scheduleSeconds: distributionOf(this.#waits.scheduled, this.countOf('neverScheduled')),
      startSeconds: distributionOf(this.#waits.ready, this.countOf('neverReady')),
    };
  }
}

export function waitsOf(latencies: Latencies, never: number): Waits {
  const { count } = latencies;
  const at = (percentile: number): number | null => (count > 0 ? inSeconds(latencies.at(percentile)) : null);
  return { count, never, p50: at(50), p90: at(90), p99: at(99), max: at(100) };
}

/** The cumulative distribution of waits. It ends below 1 by the share of pods that never got there. */
function distributionOf(latencies: Latencies, never: number): Curve {
  const { count } = latencies;
  const ranks = Array.from({ length: 200 }, (_, step) => Math.ceil(((step + 1) * count) / 200));
  const shares = [...new Set(count > 0 ? ranks : [])].map(
    // Half a rank less, so that no rounding can give the next.
    (rank) =>
      [inSeconds(latencies.at((100 * (rank - 0.5)) / count)), round(rank / (count + never), 4)] as const,
  );
  return [...new Map(shares)];
}

const WINDOW_MS = 1000;

/** How fast pods were bound, and how long all of them took. */
export class Throughput {
  #firstCreated = Infinity;
  #firstWaiting = Infinity;
  #lastFinished = -Infinity;
  #bindings = 0;
  #peak = 0;
  /** The times of the bindings of the last second. */
  readonly #window: number[] = [];

  /** `at` counts from the start. */
  add(at: number, { what, waitedMs }: Milestone): void {
    if (what === 'created') this.#firstCreated = Math.min(this.#firstCreated, at);
    if (what === 'succeeded' || what === 'failed') this.#lastFinished = at;
    if (what !== 'scheduled' || waitedMs === undefined) return;
    this.#firstWaiting = Math.min(this.#firstWaiting, Math.max(0, at - waitedMs));
    this.#bindings++;
    this.#window.push(at);
    while ((this.#window[0] ?? at) <= at - WINDOW_MS) this.#window.shift();
    this.#peak = Math.max(this.#peak, this.#window.length);
  }

  read(hasUnfinishedJobs: boolean): Pick<Metrics, 'scheduledPerSecond' | 'makespanSeconds'> {
    const span = (this.#window.at(-1) ?? 0) - Math.min(this.#firstCreated, this.#firstWaiting);
    const mean = span > 0 ? round((1000 * this.#bindings) / span, 1) : null;
    const makespan = this.#lastFinished - this.#firstCreated;
    return {
      // A burst that is shorter than the window does not fill it.
      scheduledPerSecond: { mean, peak: mean === null ? null : Math.max(mean, this.#peak) },
      makespanSeconds: makespan >= 0 && !hasUnfinishedJobs ? inSeconds(makespan) : null,
    };
  }
}
