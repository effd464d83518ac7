import { InputError } from '../../errors.js';
import { formatCount } from '../../wording.js';
import { describePoint, findPoint, headlineOf, type PointSettings } from './aggregate.js';
import type { BenchResult } from './format.js';

export interface Gates {
  maxP99Ms?: number;
  minRate?: number;
  baseline?: BenchResult;
  /** How much worse than the baseline is still fine, as a fraction. */
  tolerance?: number;
}

const DEFAULT_TOLERANCE = 0.1;

/** A gate that compared nothing would always pass. */
export function checkComparable({ baseline }: Gates, planned: PointSettings[]): void {
  const stranger = baseline && planned.find((settings) => !findPoint(baseline.points, settings));
  if (stranger) {
    throw new InputError(
      `the baseline has no run with ${describePoint(stranger)}. It has: ${baseline.points.map(describePoint).join('; ')}`,
    );
  }
}

/** The thresholds that the result misses. They apply to each point's medians. */
export function missedGates({ points }: BenchResult, gates: Gates): string[] {
  const { maxP99Ms = Infinity, minRate = 0, baseline, tolerance = DEFAULT_TOLERANCE } = gates;
  checkComparable(gates, points);
  return points.flatMap((point) => {
    const { perSecond, latencyMs, kind } = headlineOf(point);
    const [speed, p99] = [perSecond.median, latencyMs.p99.median];
    const earlier = baseline && findPoint(baseline.points, point);
    const before = earlier && headlineOf(earlier);
    if (before && before.kind !== kind)
      throw new InputError(`the baseline measured the kind ${before.kind}, but this result ${kind}`);
    const beyond = `by more than ${Math.round(tolerance * 100)}%`;
    return [
      p99 > maxP99Ms && `p99 of ${p99} ms is above --max-p99 of ${maxP99Ms} ms`,
      speed < minRate && `${formatCount(speed)}/s is below --min-rate of ${minRate}`,
      before &&
        speed < before.perSecond.median * (1 - tolerance) &&
        `${formatCount(speed)}/s is below the baseline's ${formatCount(before.perSecond.median)}/s ${beyond}`,
      // At a fixed rate, a slower server shows in latency alone.
      before &&
        point.rate !== null &&
        p99 > before.latencyMs.p99.median * (1 + tolerance) &&
        `p99 of ${p99} ms is above the baseline's ${before.latencyMs.p99.median} ms ${beyond}`,
    ].flatMap((miss) => (miss ? `${describePoint(point)}: ${miss}` : []));
  });
}
