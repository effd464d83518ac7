// Works out how a controller's memory follows the number of objects.

import { linearRegression } from 'simple-statistics';
import type { Growth, GrowthPoint } from './format.js';

type Sample = [count: number, bytes: number];

/** Resident memory moves by this share from one garbage collection to the next. */
const NOISE = 0.15;
/** The slope between two neighbouring points may differ by this share from that of the line. */
const SLOPE_TOLERANCE = 0.25;
/** Memory that grows by less than this share over all counts does not follow the count. */
const FLAT = 0.05;

export function fitGrowth(
  measured: Pick<Growth, 'controller' | 'group' | 'kind' | 'limitBytes' | 'points'>,
): Growth {
  const { points, limitBytes } = measured;
  const samplesOf = (bytesOf: (point: GrowthPoint) => number | null): Sample[] =>
    points.flatMap((point) => {
      const bytes = bytesOf(point);
      return bytes === null ? [] : [[point.count, bytes]];
    });
  const limitReachedAt = limitBytes === null ? null : countAt(limitBytes, samplesOf(mostBytesAt));
  const [first = 0, last = 0] = [points[0]?.count, points.at(-1)?.count];
  return {
    ...measured,
    bytesPerObject: slopeOf(samplesOf(({ memoryBytes }) => memoryBytes)),
    peakBytesPerObject: slopeOf(samplesOf(({ restartPeakBytes }) => restartPeakBytes)),
    limitReachedAt,
    isEstimate: limitReachedAt !== null && (limitReachedAt < first || limitReachedAt > last),
  };
}

export function mostBytesAt({ peakBytes, restartPeakBytes }: GrowthPoint): number {
  return Math.max(peakBytes, restartPeakBytes ?? 0);
}

/** The bytes for each object, by least squares. Null if there are too few samples, or they do not lie on a line. */
function slopeOf(samples: Sample[]): number | null {
  const [first, last] = [samples[0], samples.at(-1)];
  if (!first || !last || first === last) return null;
  const { m: slope } = linearRegression(samples);
  const isOnLine = samples.every(([count, bytes], index) => {
    const [countBefore, bytesBefore] = samples[index - 1] ?? [count, bytes];
    const predicted = slope * (count - countBefore);
    return Math.abs(bytes - bytesBefore - predicted) <= SLOPE_TOLERANCE * Math.abs(predicted) + NOISE * bytes;
  });
  if (!isOnLine) return null;
  return slope * (last[0] - first[0]) < FLAT * first[1] ? 0 : Math.round(slope);
}

/** The count at which memory reaches the limit: between the two samples around it, or else along the line from the nearest. */
function countAt(limit: number, samples: Sample[]): number | null {
  const slope = slopeOf(samples);
  const index = samples.findIndex(([, bytes]) => bytes > limit);
  const [below, above] = index < 0 ? [samples.at(-1)] : [samples[index - 1], samples[index]];
  const nearest = below ?? above;
  if (!slope || !nearest) return null;
  const localSlope = below && above ? (above[1] - below[1]) / (above[0] - below[0]) : slope;
  const count = nearest[0] + (limit - nearest[1]) / localSlope;
  return Math.max(0, Math.round(Number(count.toPrecision(3))));
}
