import { InputError } from '../../errors.js';
import { Latencies } from '../../stats/latency.js';
import { round } from '../../stats/numbers.js';
import { aggregateRuns, groupByPhaseAndKind, findPoint, totalFaults } from './aggregate.js';
import type { BenchResult, Measurement, Point } from './format.js';
import { findBottleneck } from './verdict.js';

export interface NamedResult {
  name: string;
  result: BenchResult;
}

/** Makes one result of those that are shards of a benchmark, and leaves the others as they are. */
export function mergeShards(results: NamedResult[]): NamedResult[] {
  const shards = results.filter(({ result }) => result.settings.shard).map(({ result }) => result);
  const [first] = shards;
  if (!first || shards.length === 1) return results;

  const count = first.settings.shard?.count ?? 0;
  const given = shards.map(({ settings: { shard } }) => `${shard?.index ?? 0}/${shard?.count ?? 0}`);
  if (
    shards.length !== count ||
    new Set(given).size !== count ||
    !given.every((shard) => shard.endsWith(`/${count}`))
  )
    throw new InputError(`to merge shards, give each of the ${count} once. These are: ${given.join(', ')}`);
  const points = first.points.map((point) => mergePoint(point, shards));
  const result = {
    ...first,
    settings: { ...first.settings, shard: undefined },
    stopped: shards.find(({ stopped }) => stopped)?.stopped,
    expectations: undefined,
    verdict: findBottleneck(points),
    points,
  };
  return [...results.filter((each) => !each.result.settings.shard), { name: `${count} shards`, result }];
}

function mergePoint(point: Point, shards: BenchResult[]): Point {
  const parts = shards.map(({ points }) => findPoint(points, point));
  if (parts.some((part) => part?.runs.length !== point.runs.length))
    throw new InputError('the shards were not run with the same settings');
  const runs = point.runs.map((_, run) =>
    groupByPhaseAndKind(parts.flatMap((part) => part?.runs[run] ?? [])).map(mergeMeasurements),
  );
  // Each shard had its own concurrency and rate, so together they had the sum.
  const together = {
    concurrency: point.concurrency * shards.length,
    rate: point.rate && point.rate * shards.length,
  };
  return { ...point, ...together, summary: aggregateRuns(runs), runs };
}

/** Merges the measurements of shards. Percentiles cannot be averaged, so they come from the sum of the histograms. */
function mergeMeasurements(parts: [Measurement, ...Measurement[]]): Measurement {
  const latencies = new Latencies();
  for (const { histogram } of parts) latencies.addEncoded(histogram);
  const most = (of: (part: Measurement) => number): number => Math.max(...parts.map(of));
  const startedAt = Math.min(...parts.map((part) => part.startedAt));
  const offset = (part: Measurement): number => (part.startedAt - startedAt) / 1000;
  const seconds = most((part) => offset(part) + part.seconds);
  if (seconds > 24 * 3600) throw new InputError('the shards did not run at the same time');
  const objects = parts.reduce((sum, part) => sum + part.objects, 0);

  const timeline = Array.from(
    { length: most((part) => Math.round(offset(part)) + part.timeline.length) },
    (_, second) => {
      const slices = parts.flatMap((part) => part.timeline[second - Math.round(offset(part))] ?? []);
      // A second has no histogram, so its latency is that of the slowest shard.
      return slices.reduce(
        (a, b) => ({
          objects: a.objects + b.objects,
          errors: a.errors + b.errors,
          p50: Math.max(a.p50, b.p50),
          p99: Math.max(a.p99, b.p99),
        }),
        { objects: 0, errors: 0, p50: 0, p99: 0 },
      );
    },
  );
  return {
    ...parts[0],
    ...totalFaults(parts),
    objects,
    startedAt,
    seconds: round(seconds, 3),
    perSecond: round(objects / seconds, 1),
    latencyMs: latencies.percentiles(),
    histogram: latencies.encode(),
    timeline,
    clientCpu: most((part) => part.clientCpu),
    eventLoopDelayMs: most((part) => part.eventLoopDelayMs),
  };
}
