import { entryOf } from '../../maps.js';
import type { ProcessMetrics } from '../../results/recording/format.js';
import { type Buckets, quantileOf } from '../../stats/buckets.js';
import { round } from '../../stats/numbers.js';
import { Series } from '../../stats/series.js';
import type { Sample } from './prometheus-text.js';

/** The most metrics of one program that are kept. */
const MAX_METRICS = 1000;

/** A program's own Prometheus metrics. Each is summed over its labels. */
export class ScrapedMetrics {
  readonly #series = new Series();
  readonly #types = new Map<string, Sample['type']>();
  /** The last value of each counter and bucket, by its name and labels. */
  #last = new Map<string, number>();
  #startTime: number | undefined;

  /** Takes in a scrape. Returns the increase of each counter since the last one, and the value of each gauge. */
  add(samples: Sample[]): { hasRestarted: boolean; values: Map<string, number> } {
    const startTime = samples.find(({ name }) => name === 'process_start_time_seconds')?.value;
    // The start time is worked out anew for each scrape, and can move by a second.
    const hasRestarted = Math.abs((startTime ?? NaN) - (this.#startTime ?? NaN)) > 1;
    if (hasRestarted) this.noteRestart();
    const [before, values, gauges] = [this.#last, new Map<string, number>(), new Map<string, number>()];
    [this.#last, this.#startTime] = [new Map<string, number>(), startTime];

    for (const { name, type, labels, value, upperBound } of samples) {
      if (this.#types.size >= MAX_METRICS && !this.#types.has(name)) continue;
      this.#types.set(name, type);
      if (type === 'gauge') {
        gauges.set(name, (gauges.get(name) ?? 0) + value);
        continue;
      }
      const key = name + JSON.stringify(labels);
      const earlier = before.get(key) ?? 0;
      const increase = value < earlier ? value : value - earlier;
      this.#last.set(key, value);
      this.#series.add(upperBound === undefined ? name : `${name} ${upperBound}`, increase);
      values.set(name, (values.get(name) ?? 0) + increase);
    }
    this.#series.setGauges(gauges);
    return { hasRestarted, values: new Map([...values, ...gauges]) };
  }

  /** The program's counters begin at 0 again. */
  noteRestart(): void {
    [this.#last, this.#startTime] = [new Map<string, number>(), undefined];
  }

  /** A scrape has failed, so the gauges have no value for now. */
  noteFailure(): void {
    this.#series.setGauges([]);
  }

  /** Begins a span of time, and returns the function that ends it. */
  open(sum?: string): () => NonNullable<ProcessMetrics['metrics']> {
    const close = this.#series.open(sum);
    return () => {
      const { increases, gauges } = close();
      const figures = new Map<string, number | Record<string, number | null>>();
      const histograms = new Map<string, Buckets>();
      for (const [key, increase] of increases) {
        const [name = '', upperBound] = key.split(' ');
        if (upperBound === undefined) figures.set(name, round(increase, 6));
        else entryOf(histograms, name, () => new Map()).set(Number(upperBound), increase);
      }
      for (const [name, { peak, end }] of gauges) figures.set(name, { peak, end });
      for (const [name, buckets] of histograms) {
        const [p50 = null, p90 = null, p99 = null] = [0.5, 0.9, 0.99].map((share) =>
          quantileOf(buckets, share),
        );
        figures.set(name, { count: buckets.get(Infinity) ?? 0, p50, p90, p99 });
      }
      return Object.fromEntries([...figures].sort(([a], [b]) => (a < b ? -1 : 1)));
    };
  }
}
