// Random distributions. Each checks its parameters, and returns a function of a key, so a value never depends on those before it.

import { InputError } from '../errors.js';
import { seededFraction } from '../random.js';

export type Distribution<T = number> = (key: string) => T;

/** Past this, most values of a log-normal distribution are next to zero, and the rest are vast. */
const MAX_SIGMA = 10;

/** Gives each choice with a chance in proportion to its weight. */
export function weighted<T>(choices: { value: T; weight: number }[]): Distribution<T> {
  const negative = choices.find(({ weight }) => weight < 0);
  if (negative) throw new InputError(`a weight must be 0 or more, but one is ${negative.weight}`);
  const last = choices.findLast(({ weight }) => weight > 0);
  if (!last) throw new InputError('the weights add up to zero');
  const total = choices.reduce((sum, { weight }) => sum + weight, 0);
  return (key) => {
    let rest = seededFraction(key) * total;
    return (choices.find(({ weight }) => (rest -= weight) < 0) ?? last).value;
  };
}

/** Gives k from 1 to n, with a chance in proportion to 1 / k^s. */
export function zipf(n: number, s: number): Distribution {
  if (n < 1) throw new InputError(`n must be 1 or more, but is ${n}`);
  if (s < 0) throw new InputError(`s must be 0 or more, but is ${s}`);
  // Rejection sampling needs no table of n chances. It draws x under the curve min(1, 1 / x^s), which covers them all.
  const area = 1 + (s === 1 ? Math.log(n) : Math.expm1((1 - s) * Math.log(n)) / (1 - s));
  const xAt = (left: number): number =>
    left <= 1 ? left : Math.exp(s === 1 ? left - 1 : Math.log1p((left - 1) * (1 - s)) / (1 - s));
  return (key) => {
    for (let attempt = 0; ; attempt++) {
      const x = xAt(seededFraction(key, attempt) * area);
      const k = Math.floor(x) + 1;
      if (k === 1 || (k <= n && seededFraction(key, attempt, 'keep') < (x / k) ** s)) return k;
    }
  };
}

/** `sigma` is the standard deviation of the natural logarithm of the values. */
export function logNormal(median: number, sigma: number): Distribution {
  if (median <= 0) throw new InputError('the median must be above 0');
  if (sigma < 0 || sigma > MAX_SIGMA)
    throw new InputError(`sigma must be from 0 to ${MAX_SIGMA}, but is ${sigma}`);
  return (key) => {
    // The Box-Muller transform turns two uniform numbers into a normal one.
    const radius = Math.sqrt(-2 * Math.log1p(-seededFraction(key, 'radius')));
    return median * Math.exp(sigma * radius * Math.cos(2 * Math.PI * seededFraction(key, 'angle')));
  };
}

export function exponential(mean: number): Distribution {
  if (mean <= 0) throw new InputError('the mean must be above 0');
  return (key) => -mean * Math.log1p(-seededFraction(key));
}
