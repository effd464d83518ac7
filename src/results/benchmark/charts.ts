import { groupBy } from '../../maps.js';
import { formatCount } from '../../message.js';
import { round } from '../../stats/numbers.js';
import type { Chart } from '../presentation.js';
import { describePoint, headlineOf } from './aggregate.js';
import type { Aggregate, Measurement, Point } from './format.js';
import type { NamedResult } from './merge.js';

export function chartsOf(results: NamedResult[]): Chart[] {
  const points = results.flatMap(({ name, result }) =>
    result.points.map((point) => ({ point, prefix: results.length > 1 ? `${name}: ` : '' })),
  );
  const overTime = (title: string, y: string, value: (slice: Slice) => number): Chart => ({
    title,
    x: 'seconds',
    y,
    series: points.map(({ point, prefix }) => {
      const slices = slicesOf(typicalRun(point, headlineOf(point)));
      // A last slice of a few milliseconds would be mostly noise.
      const shown = slices.filter(({ seconds }, index) => index === 0 || seconds >= 0.5);
      return {
        label: prefix + describePoint(point),
        points: shown.map((slice) => [slice.end, value(slice)]),
      };
    }),
  });
  const ready: Chart = {
    title: 'Ready over time',
    x: 'seconds',
    y: 'objects ready',
    series: points.flatMap(({ point, prefix }) =>
      point.summary
        .filter(({ phase }) => phase === 'ready')
        .map((aggregate) => {
          let total = 0;
          const curve = slicesOf(typicalRun(point, aggregate)).map(({ end, objects }): [number, number] => [
            end,
            (total += objects),
          ]);
          return { label: `${prefix}${describePoint(point)}, ${aggregate.kind}`, points: [[0, 0], ...curve] };
        }),
    ),
  };

  const axis =
    new Set(points.map(({ point }) => point.concurrency)).size === 1 &&
    points.every(({ point }) => point.rate !== null)
      ? 'rate'
      : 'concurrency';
  const sweeps = groupBy(
    points,
    ({ point, prefix }) =>
      `${prefix}count ${formatCount(point.count)}${axis === 'concurrency' && point.rate !== null ? `, rate ${point.rate}` : ''}`,
  );
  const againstLoad = (
    title: string,
    y: string,
    values: Record<string, (headline: Aggregate) => number>,
  ): Chart => ({
    title: `${title} against ${axis}`,
    x: axis,
    y,
    series: [...sweeps].flatMap(([label, sweep]) =>
      Object.entries(values).map(([suffix, value]) => ({
        label: label + suffix,
        points: sweep.map(({ point }): [number, number] => [point[axis] ?? 0, value(headlineOf(point))]),
      })),
    ),
  });

  return [
    overTime('Throughput over time', 'creates a second', ({ objects, seconds }) =>
      round(objects / seconds, 1),
    ),
    overTime('Latency p99 over time', 'ms', ({ p99 }) => p99),
    ...(ready.series.length > 0 ? [ready] : []),
    againstLoad('Throughput', 'creates a second', { '': ({ perSecond }) => perSecond.median }),
    againstLoad('Latency', 'ms', {
      ', p50': ({ latencyMs }) => latencyMs.p50.median,
      ', p99': ({ latencyMs }) => latencyMs.p99.median,
    }),
  ];
}

/** The run of median speed. */
function typicalRun(point: Point, { phase, kind }: Aggregate): Measurement | undefined {
  const runs = point.runs.flat().filter((each) => each.phase === phase && each.kind === kind);
  return runs.sort((a, b) => a.perSecond - b.perSecond)[Math.floor(runs.length / 2)];
}

type Slice = Measurement['timeline'][number] & { end: number; seconds: number };

/** The slices of a run's timeline. Each is a second long, except the last. */
function slicesOf(run: Measurement | undefined): Slice[] {
  return (run?.timeline ?? []).map((slice, index, { length }) => {
    const end = index === length - 1 ? Math.max(index, run?.seconds ?? 0) : index + 1;
    return { ...slice, end, seconds: end - index };
  });
}
