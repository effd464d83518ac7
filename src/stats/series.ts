/** What some series did over a span of time. */
export interface SpanValues {
  /** The increase of each counter. */
  increases: Map<string, number>;
  /** A gauge's `start` or `end` is null if it had no value then. */
  gauges: Map<string, { start: number | null; peak: number; end: number | null }>;
}

/** Counters and gauges by name, of which any number of overlapping spans of time can be read. */
export class Series {
  readonly #totals = new Map<string, number>();
  readonly #gauges = new Map<string, number>();
  readonly #peaksOfSpans = new Set<Map<string, number>>();
  readonly #sums = new Map<string, SpanValues>();

  add(counter: string, increase: number): void {
    this.#totals.set(counter, (this.#totals.get(counter) ?? 0) + increase);
  }

  /** Replaces all gauges. One that is left out has no value from now on. */
  setGauges(values: Iterable<[string, number]>): void {
    this.#gauges.clear();
    for (const [gauge, value] of values) {
      this.#gauges.set(gauge, value);
      for (const peaks of this.#peaksOfSpans) peaks.set(gauge, Math.max(peaks.get(gauge) ?? value, value));
    }
  }

  /** Begins a span, and returns the function that ends it. Spans with the same `sum` count as one, without the time between them. */
  open(sum?: string): () => SpanValues {
    const close = this.#open();
    if (sum === undefined) return close;
    return () => {
      const values = joinSpans(this.#sums.get(sum), close());
      this.#sums.set(sum, values);
      return values;
    };
  }

  #open(): () => SpanValues {
    const [totals, starts, peaks] = [new Map(this.#totals), new Map(this.#gauges), new Map(this.#gauges)];
    this.#peaksOfSpans.add(peaks);
    return () => {
      this.#peaksOfSpans.delete(peaks);
      return {
        increases: new Map([...this.#totals].map(([name, total]) => [name, total - (totals.get(name) ?? 0)])),
        gauges: new Map(
          [...peaks].map(([name, peak]) => [
            name,
            { start: starts.get(name) ?? null, peak, end: this.#gauges.get(name) ?? null },
          ]),
        ),
      };
    };
  }
}

function joinSpans(earlier: SpanValues | undefined, later: SpanValues): SpanValues {
  const [increases, gauges] = [new Map(earlier?.increases), new Map(earlier?.gauges)];
  for (const [name, increase] of later.increases) increases.set(name, (increases.get(name) ?? 0) + increase);
  for (const [name, { start, peak, end }] of later.gauges) {
    const before = gauges.get(name) ?? { start, peak };
    gauges.set(name, { start: before.start, peak: Math.max(before.peak, peak), end });
  }
  return { increases, gauges };
}
