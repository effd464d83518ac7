import { cpus, totalmem } from 'node:os';
import { localRunAt } from '../cluster/local-kubelet.js';
import type { FleetSpec } from '../config/fleet/spec.js';
import type { KubeletSettings } from '../config/kubelet-settings.js';
import { ClusterError, INTERRUPTED } from '../errors.js';
import { type BuiltFleet, sizeOf } from '../fleet/fleet.js';
import { inShard } from '../fleet/shard.js';
import { serverVersion } from '../kube/discovery.js';
import type { Connect, Connection } from '../kube/http/connection.js';
import { packageVersion } from '../package-files.js';
import { aggregateRuns, describePoint, type PointSettings } from '../results/benchmark/aggregate.js';
import { type BenchResult, type Measurement, type Point, BENCH_FORMAT } from '../results/benchmark/format.js';
import { findBottleneck } from '../results/benchmark/verdict.js';
import { formatCount } from '../wording.js';
import { checkSideEffects, type Consent } from '../write/checks/checks.js';
import { takeInventory } from '../write/removal/inventory.js';
import { warningOnce } from '../write/warning-once.js';
import { measureRun, type RunOptions } from './measure.js';
import { type BenchPlan, planBench, type Sweep } from './plan.js';

export { benchName } from './plan.js';

export interface BenchOptions extends Sweep, Consent, Omit<RunOptions, 'concurrency' | 'rate'> {
  /** The settings that came with the fleet, for the simulator of a local cluster. */
  kubelet: KubeletSettings;
  /** Called before the cluster is opened, with the settings that will be measured. It may refuse them. */
  onPlanned?: (settings: PointSettings[], warnings: string[]) => void;
  /** The command that removes this fleet, for messages. */
  removalOf?: (fleet: string) => string;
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
  options.onPlanned?.(
    plan.steps.map(({ settings }) => settings),
    plan.warmUp.warnings,
  );
  return connect((connection) => runPlan(connection, plan, options));
}

async function runPlan(
  connection: Connection,
  { steps, warmUp, repeat }: BenchPlan,
  options: BenchOptions,
): Promise<BenchResult> {
  const {
    signal,
    onRun,
    wait = false,
    removalOf = (fleet: string): string => `fake-nodes delete --name ${fleet}`,
  } = options;
  const { name, shard } = warmUp;
  const header = {
    format: BENCH_FORMAT,
    version: 1,
    startedAt: new Date().toISOString(),
    toolVersion: packageVersion(),
    serverVersion: await serverVersion({ connection, signal }),
    machine: {
      cpus: cpus().length,
      cpuModel: cpus()[0]?.model ?? 'unknown',
      memoryBytes: totalmem(),
      platform: `${process.platform}/${process.arch}`,
      node: process.version,
    },
    settings: { fleet: name, repeat, wait, warmUpObjects: sizeOf(warmUp.groups, shard), shard },
  } as const;
  if (await exists(connection, warmUp))
    throw new ClusterError(
      `the fleet "${name}" exists already. If no other benchmark is running, remove it: ${removalOf(name)}`,
    );
  const shared = { ...options, onWarning: warningOnce(options.onWarning) };
  await checkSideEffects(
    { connection, signal },
    new Map([[name, steps.flatMap(({ fleet }) => fleet.groups)]]),
    shared,
  );
  await localRunAt(connection.target)?.configure(options.kubelet);
  const runs = steps.map((): Measurement[][] => []);
  const measure = async (
    fleet: BuiltFleet,
    { concurrency, rate }: PointSettings,
    isWarmUp: boolean,
  ): ReturnType<typeof measureRun> => {
    const run = await measureRun(connection, fleet, {
      ...shared,
      concurrency,
      rate: rate ?? undefined,
      wait: wait && !isWarmUp,
    });
    const { measurements, trouble } = signal?.aborted ? { measurements: [], trouble: INTERRUPTED } : run;
    if (run.leftover === undefined) return { measurements, trouble };
    const cause = run.leftover === trouble ? '' : ` (${run.leftover})`;
    const left = `The fleet "${name}" could not be deleted${cause}, so some of it may be left. Remove it: ${removalOf(name)}`;
    return { measurements, trouble: `${trouble ?? ''}. ${left}` };
  };

  // The widest point opens all the connections that any will use.
  const [widest] = steps.toSorted((a, b) => b.settings.concurrency - a.settings.concurrency);
  let stopped =
    widest && header.settings.warmUpObjects > 0
      ? (await measure(warmUp, widest.settings, true)).trouble
      : undefined;
  // Repeats go round the points, so that a server that slows over time does not pass for a slow point.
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

  const points = steps.flatMap(({ settings }, index): Point[] => {
    const own = runs[index] ?? [];
    return own.length > 0 ? [{ ...settings, summary: aggregateRuns(own), runs: own }] : [];
  });
  return { ...header, verdict: findBottleneck(points), ...(stopped !== undefined && { stopped }), points };
}

async function exists(connection: Connection, { name, shard, groups }: BuiltFleet): Promise<boolean> {
  const search = { namespaces: [connection.target.namespace], kinds: groups.map(({ kind }) => kind) };
  const { liveKinds } = await takeInventory({ connection }, name, search);
  return [...liveKinds.values()].some(({ members }) =>
    [...members.values()].some((member) => inShard(member.name, shard)),
  );
}
