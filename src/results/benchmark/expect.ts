import { InputError } from '../../errors.js';
import { message, option, quote, didYouMean } from '../../message.js';
import { round } from '../../stats/numbers.js';
import { type Criteria, expectationsOf, judge, type Figures, type Baseline } from '../expectations.js';
import { onlyOfKind } from '../kinds.js';
import { type PointSettings, describePoint, headlineOf, findPoint } from './aggregate.js';
import { type BenchResult, type Point, BENCH_FORMAT } from './format.js';

const PERCENTILES = ['p50', 'p90', 'p99', 'max'] as const;
const PATHS = [
  'createdPerSecond',
  ...['create', 'ready', 'delete'].flatMap((phase) => PERCENTILES.map((name) => `${phase}Seconds.${name}`)),
];

/** The settings of a point, and the kind that it makes most of. */
type PlannedPoint = PointSettings & { kind?: string };

/** Refuses criteria that could not judge a benchmark of these points. */
export function checkBenchCriteria(criteria: Criteria, points: PlannedPoint[], wait: boolean): void {
  for (const { path, isOptional } of criteria.expect ?? []) {
    if (!PATHS.includes(path))
      throw new InputError(
        message`${option('expect')}: a benchmark has no figure ${quote(path)}.${didYouMean(path, PATHS) || ` It has ${PATHS.join(', ')}`}`,
      );
    if (path.startsWith('ready') && !wait && !isOptional)
      throw new InputError(message`${quote(path)} is measured only with ${option('wait')}`);
  }
  for (const point of points) expectationsOf(criteria, baselineOf(criteria, point, wait));
}

/** The result with the criteria's verdict on the medians of each point. */
export function judgeBenchmark(result: BenchResult, criteria: Criteria): BenchResult {
  const { points, settings } = result;

  const expectations = points.flatMap((point) =>
    judge(figuresOfPoint(point), criteria, baselineOf(criteria, point, settings.wait)).map((judgement) => ({
      ...judgement,
      point: describePoint(point),
    })),
  );
  return { ...result, expectations: expectations.length > 0 ? expectations : undefined };
}

/** The writes are those of the kind that there is most of. The time to ready is that of the slowest kind. */
function figuresOfPoint(point: Point): Figures {
  const headline = headlineOf(point);
  const figures = new Map([['createdPerSecond', headline.perSecond.median]]);
  for (const { phase, kind, latencyMs } of point.summary)
    for (const name of phase === 'ready' || kind === headline.kind ? PERCENTILES : []) {
      const path = `${phase}Seconds.${name}`;
      figures.set(path, Math.max(figures.get(path) ?? 0, round(latencyMs[name].median / 1000, 6)));
    }
  return figures;
}

function baselineOf({ baseline }: Criteria, point: PlannedPoint, wait: boolean): Baseline | undefined {
  if (!baseline) return undefined;
  const points = onlyOfKind(baseline, BENCH_FORMAT, 'the baseline').flatMap((result) => result.points);
  const earlier = findPoint(points, point);
  if (!earlier)
    throw new InputError(
      `the baseline has no run with ${describePoint(point)}. It has: ${points.map(describePoint).join('; ')}`,
    );
  const [before, now] = [headlineOf(earlier).kind, point.kind];
  if (now !== undefined && now !== before)
    throw new InputError(`the baseline measured the kind ${before}, but this benchmark ${now}`);
  const figures = figuresOfPoint(earlier);
  // At a fixed rate, a slower server shows in latency alone.
  const paths = ['createdPerSecond', point.rate !== null && 'createSeconds.p99', wait && 'readySeconds.p99'];
  return { figures, paths: PATHS.filter((path) => paths.includes(path) && figures.has(path)) };
}
