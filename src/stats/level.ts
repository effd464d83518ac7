import { groupBy } from '../maps.js';

/** A time, and the value that holds from then on. */
export type LevelSample = [at: number, value: number];

/** The most slices of time, which is all that a chart can show. Each keeps at most three samples. */
const SLICES = 200;

/** A value that changes in steps, over a span of time. Its memory does not grow with the span. */
export class Level {
  peak = -Infinity;
  /** The current value. Time in which it is undefined does not count. */
  value: number | undefined;
  #since = 0;
  #area = 0;
  #span = 0;
  #samples: LevelSample[] = [];

  set(at: number, value: number | undefined): void {
    if (value === this.value) return;
    this.#advance(at);
    this.value = value;
    this.peak = Math.max(this.peak, value ?? -Infinity);
    if (this.#samples.push([at, value ?? 0]) > 6 * SLICES) this.#samples = thin(this.#samples);
  }

  /** `area` is the sum of value × time. */
  readAt(at: number): { area: number; mean: number; samples: LevelSample[] } {
    this.#advance(at);
    return {
      area: this.#area,
      mean: this.#span > 0 ? this.#area / this.#span : (this.value ?? 0),
      samples: thin([...this.#samples, [at, this.value ?? 0]]),
    };
  }

  #advance(at: number): void {
    if (this.value !== undefined) {
      this.#area += this.value * (at - this.#since);
      this.#span += at - this.#since;
    }
    this.#since = at;
  }
}

/** Keeps the lowest, the highest and the last of each slice of time, so that no spike is lost. */
function thin(samples: LevelSample[]): LevelSample[] {
  const [first, last] = [samples[0], samples.at(-1)];
  if (!first || !last || samples.length <= 3 * SLICES) return samples;
  const width = (last[0] - first[0]) / (SLICES - 1) || 1;
  const slices = groupBy(samples, ([at]) => String(Math.floor((at - first[0]) / width)));
  return [...slices.values()].flatMap((slice) => {
    const sorted = slice.toSorted((a, b) => a[1] - b[1]);
    return slice.filter((sample) => [first, sorted[0], sorted.at(-1), slice.at(-1)].includes(sample));
  });
}
