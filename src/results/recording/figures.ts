// Words for single figures.
import { unitOf } from '../../config/expectation.js';
import { formatBytes, formatCount, plural } from '../../message.js';
import { round } from '../../stats/numbers.js';
import type { Waits } from './format.js';

/** A figure with the unit that its path implies: `62.5%`, `0.042 s`, `61 MiB`, `5,000`. */
export function formatMetric(path: string, value: number | null): string {
  if (value === null) return '-';
  if (unitOf(path) === 'share') return `${round(100 * value, 1)}%`;
  if (unitOf(path) === 'seconds') return formatSeconds(value);
  if (unitOf(path) === 'bytes') return formatBytes(value);
  if (/(^|\.)cost\./.test(path)) return formatSignificant(value);
  return value < 100 ? String(round(value, 1)) : formatCount(value);
}

export function formatSeconds(seconds: number): string {
  return `${formatSignificant(seconds)} s`;
}

/** A line for some waits, or false if there were none. `outcome` is what they were for, such as `got a node`. */
export function describeWaits(
  title: string,
  { count, never, ...percentiles }: Waits,
  outcome: string,
  noun = 'pod',
): string | false {
  const times = Object.entries(percentiles).map(([name, value]) => `${name} ${formatMetric(name, value)}`);
  const parts = [count > 0 && times.join(', '), never > 0 && `${plural(never, noun)} never ${outcome}`];
  return count + never > 0 && `${title}: ${parts.filter(Boolean).join('; ')}`;
}

/** Keeps three digits of a small value, such as a short wait or the cost of a short recording. */
function formatSignificant(value: number): string {
  return value < 100 ? String(Number(value.toPrecision(3))) : formatCount(value);
}
