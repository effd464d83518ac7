import type { Metrics } from '../../results/recording/format.js';
import { inSeconds, round } from '../../stats/round.js';
import type { Milestone } from './pod-timelines.js';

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
