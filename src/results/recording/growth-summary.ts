import { formatQuantity, UNIT } from '../../api/quantity.js';
import { MiB } from '../../limits.js';
import { formatBytes, formatCount, plural, pluralOf } from '../../message.js';
import { round } from '../../stats/numbers.js';
import { type Chart, type Table, tableOf } from '../presentation.js';
import type { Growth, GrowthPoint } from './format.js';
import { mostBytesAt } from './growth.js';

/** The measurements at each count. */
export function growthTable({ kind, points }: Growth): Table {
  const mebibytes = (bytes: number): string => `${formatCount(bytes / MiB)} Mi`;
  const seconds = (value: number): string => `${value.toFixed(1)} s`;
  return tableOf(
    points.map(({ count, memoryBytes, restartPeakBytes, restartSeconds, cpuSeconds, requests }) => ({
      [pluralOf(kind).toUpperCase()]: formatCount(count),
      MEMORY: mebibytes(memoryBytes),
      'PEAK AT RESTART': restartPeakBytes === null ? undefined : mebibytes(restartPeakBytes),
      RESTART: restartSeconds === null ? undefined : seconds(restartSeconds),
      CPU: seconds(cpuSeconds),
      REQUESTS: requests === null ? undefined : formatCount(requests),
    })),
  );
}

/** `manager needs 22 KiB a pod, and 41 KiB at a restart. It exceeds 512Mi at about 11,800 pods.` */
export function describeGrowth(growth: Growth): string {
  const { controller, points } = growth;
  const noun = nounOf(growth);
  const unsettled = points.filter(({ isUnsettled }) => isUnsettled).map(({ count }) => formatCount(count));
  return [
    describeSlopes(growth, noun),
    describeLimit(growth, noun) ?? [],
    unsettled.length > 0
      ? `At ${unsettled.join(' and ')} ${pluralOf(noun)}, ${controller} was still busy when it was measured.`
      : [],
  ]
    .flat()
    .join(' ');
}

export function growthChart(growth: Growth): Chart {
  const { controller, points, limitBytes } = growth;
  const line = (label: string, bytesOf: (point: GrowthPoint) => number | null): Chart['series'][number] => ({
    label,
    points: points.flatMap((point) => {
      const bytes = bytesOf(point);
      return bytes === null ? [] : [[point.count, round(bytes / MiB, 1)]];
    }),
  });
  return {
    title: `Memory of ${controller} against size`,
    x: pluralOf(nounOf(growth)),
    y: 'MiB',
    isLinear: true,
    series: [
      line('settled', ({ memoryBytes }) => memoryBytes),
      line('peak while growing', ({ peakBytes }) => peakBytes),
      line('peak at restart', ({ restartPeakBytes }) => restartPeakBytes),
    ].filter((series) => series.points.length > 0),
    ...(limitBytes !== null && {
      limit: { at: limitBytes / MiB, label: `limit ${formatLimit(limitBytes)}` },
    }),
  };
}

function describeSlopes(
  { controller, points, bytesPerObject, peakBytesPerObject }: Growth,
  noun: string,
): string {
  if (points.length < 2) return `One size does not show how the memory of ${controller} grows.`;
  const isRestarted = points.some(({ restartPeakBytes }) => restartPeakBytes !== null);
  const each = `${/^[aeiou]/i.test(noun) ? 'an' : 'a'} ${noun}`;
  if (bytesPerObject && peakBytesPerObject)
    return `${controller} needs ${formatBytes(bytesPerObject)} ${each}, and ${formatBytes(peakBytesPerObject)} at a restart.`;
  const describe = (subject: string, slope: number | null): string => {
    if (slope === null) return `${subject} does not lie on a line, so there is no figure for one ${noun}.`;
    return slope === 0
      ? `${subject} does not grow with the number of ${pluralOf(noun)}.`
      : `${subject} grows by ${formatBytes(slope)} ${each}.`;
  };
  const settled = describe(`The memory of ${controller}`, bytesPerObject);
  return isRestarted && peakBytesPerObject !== bytesPerObject
    ? `${settled} ${describe('Its peak at a restart', peakBytesPerObject)}`
    : settled;
}

function describeLimit(
  { points, limitBytes, limitReachedAt, isEstimate }: Growth,
  noun: string,
): string | undefined {
  if (limitBytes === null) return undefined;
  const limit = formatLimit(limitBytes);
  const index = points.findIndex((point) => mostBytesAt(point) > limitBytes);
  const [below, above] = index < 0 ? [points.at(-1)] : [points[index - 1], points[index]];
  if (limitReachedAt && isEstimate)
    return `It would exceed ${limit} at about ${plural(limitReachedAt, noun)}, which is an estimate ${above ? 'below' : 'beyond'} the sizes measured.`;
  if (limitReachedAt) return `It exceeds ${limit} at about ${plural(limitReachedAt, noun)}.`;
  if (!above) return `It stays below ${limit} up to ${plural(below?.count ?? 0, noun)}.`;
  return below
    ? `It exceeds ${limit} between ${formatCount(below.count)} and ${plural(above.count, noun)}.`
    : `It is above ${limit} already at ${plural(above.count, noun)}.`;
}

function nounOf({ kind }: Growth): string {
  return kind === 'Pod' || kind === 'Node' ? kind.toLowerCase() : kind;
}

/** A limit as a manifest has it: `512Mi` or `500M`. */
function formatLimit(bytes: number): string {
  return formatQuantity(BigInt(Math.round(bytes)) * UNIT, bytes % MiB === 0 ? 'Mi' : '');
}
