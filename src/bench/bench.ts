import { cpus, totalmem } from 'node:os';
import { type AdaptOptions, adaptToGrowth, adaptToShrinking } from '../cluster/adapt.js';
import type { FleetSpec } from '../config/fleet/spec.js';
import type { KubeletSettings } from '../config/kubelet-settings.js';
import { ClusterError, INTERRUPTED, unlessError } from '../errors.js';
import { type BuiltFleet, hasNodes, mostNodesOf, sizeOf } from '../fleet/fleet.js';
import { serverVersion } from '../kube/discovery.js';
import { withoutRetries } from '../kube/http/client.js';
import type { Connect, Connection } from '../kube/http/connection.js';
import { ensureKubelet } from '../kubelet/ensure.js';
import { groupBy } from '../maps.js';
import { formatCount, warningOnce } from '../message.js';
import { aggregateRuns, describePoint, type PointSettings } from '../results/benchmark/aggregate.js';
import { checkBenchCriteria, judgeBenchmark } from '../results/benchmark/expect.js';
import { BENCH_FORMAT, type BenchResult, type Measurement, type Point } from '../results/benchmark/format.js';
import { findBottleneck } from '../results/benchmark/verdict.js';
import { type Criteria, resultHeader } from '../results/expectations.js';
import {
  checkTemporaryFleets,
  removalCommandOf,
  type TemporaryFleetOptions,
} from '../write/temporary-fleets.js';
import { measureRun, type RunOptions } from './measure.js';
import { type BenchPlan, planBench, type Sweep } from './plan.js';

export { benchName } from './plan.js';

export interface BenchOptions
  extends Sweep, TemporaryFleetOptions, AdaptOptions, Criteria, Omit<RunOptions, 'concurrency' | 'rate'> {
  /** The settings that came with the fleet, for the kubelet of a local cluster. */
  kubelet: KubeletSettings;

  /** Gets a line after each run. */
  onRun?: (line: string) => void;
}

/** Measures how fast the cluster takes a copy of the fleet, and deletes the copy after each run. */
export async function runBench(
  connect: Connect,
  spec: FleetSpec,
  options: BenchOptions,
): Promise<BenchResult> {
  const plan = await planBench(spec, options);
  for (const warning of plan.warmUp.warnings) options.onWarning?.(warning);
  const points = plan.steps.map(({ settings, fleet }) => ({
    ...settings,
    kind: fleet.shard ? undefined : commonestKind(fleet),
  }));
  checkBenchCriteria(options, points, options.wait ?? false);
  return connect((connection) => runPlan(connection, plan, options));
}

async function runPlan(
  connection: Connection,
  { steps, warmUp, repeat }: BenchPlan,
  options: BenchOptions,
): Promise<BenchResult> {
  const { signal, onRun, wait = false } = options;
  const { name, shard } = warmUp;
  const header = {
    format: BENCH_FORMAT,
    ...resultHeader(await serverVersion({ connection, signal })),
    machine: {
      cpus: cpus().length,
      cpuModel: cpus()[0]?.model ?? 'unknown',
      memoryBytes: totalmem(),
      platform: `${process.platform}/${process.arch}`,
      node: process.version,
    },
    settings: { fleet: name, repeat, wait, warmUpObjects: sizeOf(warmUp.groups, shard), shard },
  } as const;
  const shared = { ...options, onWarning: warningOnce(options.onWarning) };
  const groups = steps.flatMap(({ fleet }) => fleet.groups);
  await checkTemporaryFleets(connection, new Map([[name, groups]]), shared);
  await ensureKubelet(connection, { fleet: name, hasNodes: hasNodes(warmUp), settings: options.kubelet });
  await adaptToGrowth({ connection, signal }, mostNodesOf(groups), shared);
  const runs = steps.map((): Measurement[][] => []);
  const measure = async (
    fleet: BuiltFleet,
    { concurrency, rate }: PointSettings,
    isWarmUp: boolean,
  ): ReturnType<typeof measureRun> => {
    const settings = { concurrency, rate: rate ?? undefined, wait: wait && !isWarmUp };
    const run = await measureRun(connection, fleet, { ...shared, ...settings });
    const { measurements, trouble } = signal?.aborted ? { measurements: [], trouble: INTERRUPTED } : run;
    if (run.leftover === undefined) return { measurements, trouble };
    const cause = run.leftover === trouble ? '' : ` (${run.leftover})`;
    const left = `The fleet "${name}" could not be deleted${cause}, so some of it may be left. Remove it: ${removalCommandOf(name, options)}`;
    return { measurements, trouble: `${trouble ?? ''}. ${left}` };
  };

  // The warm-up uses the highest concurrency, which opens all the connections that any point will use.
  const [widest] = steps.toSorted((a, b) => b.settings.concurrency - a.settings.concurrency);
  let stopped =
    widest && header.settings.warmUpObjects > 0
      ? (await measure(warmUp, widest.settings, true)).trouble
      : undefined;
  // Each round visits every point, so that a server which slows over time does not pass for a slow point.
  for (let round = 1; round <= repeat; round++) {
    for (const [index, { fleet, settings }] of steps.entries()) {
      if (stopped !== undefined) break;
      const { measurements, trouble } = await measure(fleet, settings, false);
      stopped = trouble;
      if (measurements.length === 0) continue;
      runs[index]?.push(measurements);
      const speeds = measurements.map(
        ({ phase, kind, perSecond }) => `${phase} ${kind} ${formatCount(perSecond)}/s`,
      );
      onRun?.(`Run ${round}/${repeat}, ${describePoint(settings)}: ${speeds.join(', ')}`);
    }
  }

  // A cluster that has failed the benchmark may not answer, and the result must not be lost for that.
  await unlessError(ClusterError, adaptToShrinking(withoutRetries(connection), shared));
  const points = steps.flatMap(({ settings }, index): Point[] => {
    const own = runs[index] ?? [];
    return own.length > 0 ? [{ ...settings, summary: aggregateRuns(own), runs: own }] : [];
  });
  const verdict = findBottleneck(points);
  return judgeBenchmark({ ...header, verdict, ...(stopped !== undefined && { stopped }), points }, options);
}

/** The kind that the verdict will be about. */
function commonestKind({ groups }: BuiltFleet): string | undefined {
  return [...groupBy(groups, ({ kind }) => kind)].sort(([, a], [, b]) => sizeOf(b) - sizeOf(a))[0]?.[0];
}
