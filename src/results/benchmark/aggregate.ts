import { groupBy } from '../../maps.js';
import { formatCount } from '../../message.js';
import { round, median, spreadOf } from '../../stats/numbers.js';
import type { Aggregate, Measurement, Point } from './format.js';

export function aggregateRuns(runs: Measurement[][]): Aggregate[] {
  return groupByPhaseAndKind(runs.flat()).map((all) => {
    const [{ phase, kind }] = all;
    const latency = (name: keyof Measurement['latencyMs']): Aggregate['perSecond'] =>
      spreadOf(all.map(({ latencyMs }) => latencyMs[name]));
    const middle = (name: 'objects' | 'clientCpu' | 'eventLoopDelayMs'): number =>
      round(median(all.map((each) => each[name])));
    return {
      phase,
      kind,
      objects: middle('objects'),
      ...totalFaults(all),
      perSecond: spreadOf(all.map(({ perSecond }) => perSecond)),
      latencyMs: { p50: latency('p50'), p90: latency('p90'), p99: latency('p99'), max: latency('max') },
      clientCpu: middle('clientCpu'),
      eventLoopDelayMs: middle('eventLoopDelayMs'),
    };
  });
}

/** Measurements of the same phase and kind, together. */
export function groupByPhaseAndKind(measurements: Measurement[]): [Measurement, ...Measurement[]][] {
  return [...groupBy(measurements, ({ phase, kind }) => `${phase} ${kind}`).values()];
}

export function totalFaults(all: Measurement[]): Pick<Measurement, 'errors' | 'retries' | 'throttled'> {
  const total = (name: 'errors' | 'retries' | 'throttled'): number =>
    all.reduce((sum, each) => sum + each[name], 0);
  return { errors: total('errors'), retries: total('retries'), throttled: total('throttled') };
}

/** The measurement that verdicts and expectations go by: the creation of the kind that there is most of. */
export function headlineOf({ summary }: Point): Aggregate {
  const weight = ({ phase, objects, errors }: Aggregate): number =>
    phase === 'create' ? objects + errors : -1;
  return summary.reduce((best, each) => (weight(each) > weight(best) ? each : best));
}

export type PointSettings = Pick<Point, 'count' | 'concurrency' | 'rate'>;

export function describePoint({ count, concurrency, rate }: PointSettings): string {
  return `count ${formatCount(count)}, concurrency ${concurrency}${rate === null ? '' : `, rate ${rate}`}`;
}

export function findPoint(points: Point[], settings: PointSettings): Point | undefined {
  return points.find((point) => describePoint(point) === describePoint(settings));
}
