import {
  build,
  decodeFromCompressedBase64,
  encodeIntoCompressedBase64,
  type Histogram,
} from 'hdr-histogram-js';
import { round } from './numbers.js';

/** Latency in milliseconds. */
export interface Percentiles {
  p50: number;
  p90: number;
  p99: number;
  max: number;
}

/** How writes kept to their timetable. `lag` has a sample for each that changed something: how long after its time it was done. */
export interface Timekeeping {
  lag: Latencies;
  elapsedMs: number;
}

/** Latencies in an HDR histogram of microseconds: three significant digits in constant memory. */
export class Latencies {
  readonly #histogram: Histogram;

  /** A packed histogram is slower, but takes next to no memory for few values. */
  constructor({ isPacked = false } = {}) {
    this.#histogram = build({ numberOfSignificantValueDigits: 3, bitBucketSize: isPacked ? 'packed' : 32 });
  }

  get count(): number {
    return this.#histogram.totalCount;
  }

  record(ms: number): void {
    this.#histogram.recordValue(Math.max(1, Math.round(ms * 1000)));
  }

  at(percentile: number): number {
    return this.count === 0 ? 0 : round(this.#histogram.getValueAtPercentile(percentile) / 1000);
  }

  percentiles(): Percentiles {
    return { p50: this.at(50), p90: this.at(90), p99: this.at(99), max: this.at(100) };
  }

  /** HdrHistogram's own compressed format, which its other implementations read. */
  encode(): string {
    return encodeIntoCompressedBase64(this.#histogram);
  }

  add(other: Latencies): void {
    this.#histogram.add(other.#histogram);
  }

  addEncoded(encoded: string): void {
    this.#histogram.add(decodeFromCompressedBase64(encoded));
  }
}
