import { round } from './numbers.js';

/** A histogram as Prometheus has it: for each upper bound, the number of values up to that. The last bound is Infinity. */
export type Buckets = Map<number, number>;

/** Estimates a quantile as `histogram_quantile` does, by taking the values in a bucket to be spread evenly. Null if there are none. */
export function quantileOf(buckets: Buckets, quantile: number): number | null {
  const rank = quantile * (buckets.get(Infinity) ?? 0);
  let [lower, below] = [0, 0];
  for (const [upper, count] of rank > 0 ? [...buckets].sort(([a], [b]) => a - b) : []) {
    if (count >= rank)
      return upper === Infinity
        ? lower
        : round(lower + ((upper - lower) * (rank - below)) / (count - below), 6);
    [lower, below] = [upper, count];
  }
  return null;
}
