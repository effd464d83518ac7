import { cpus, totalmem } from 'node:os';
import { dnsLabel } from '../api/names.js';
import type { FleetSpec } from '../config/fleet-spec.js';
import { applyOverrides } from '../config/overrides.js';
import { at, ClusterError, InputError } from '../errors.js';
import { buildFleet, type BuiltFleet, sizeOf } from '../fleet/fleet.js';
import { inShard, type Shard } from '../fleet/shard.js';
import type { Connection } from '../kube/connection.js';
import { serverVersion } from '../kube/discovery.js';
import { packageVersion } from '../package-files.js';
import { formatCount } from '../wording.js';
import { takeInventory } from '../write/inventory.js';
import { INTERRUPTED } from '../write/tally.js';
import { DEFAULT_CONCURRENCY } from '../write/writer.js';
import { aggregateRuns, describePoint, type Settings } from './aggregate.js';
import { type BenchResult, type Measurement, type Point, RESULT_FORMAT } from './result.js';
import { measureRun, type RunOptions } from './run.js';
import { judge } from './verdict.js';

export interface Sweep {
  /** Total nodes, or total pods in a fleet with no nodes. */
  counts?: number[];
  concurrencies?: number[];
  rates?: number[];
  repeat?: number;
  /** The most objects of each group in the warm-up. 0 leaves it out. */
  warmUp?: number;
  shard?: Shard;
}

export interface BenchPlan {
  steps: { settings: Settings; fleet: BuiltFleet }[];
  warmUp: BuiltFleet;
  repeat: number;
}

export interface BenchOptions extends Omit<RunOptions, 'concurrency' | 'rate'> {
  /** Gets a line after each run. */
  onRun?: (line: string) => void;
}

/** Builds every fleet of the sweep, so that a mistake shows before the first write. */
export async function planBench(given: FleetSpec, sweep: Sweep): Promise<BenchPlan> {
  const { concurrencies = [DEFAULT_CONCURRENCY], rates = [null], repeat = 3, warmUp = 200, shard } = sweep;
  // A name of its own, so that the clean-up can never take a fleet that someone is using.
  const spec = {
    ...given,
    name: at('the name of the benchmark fleet', () => dnsLabel(`${given.name}-bench`)),
  };
  const scaled = spec.nodes.length > 0 ? 'nodes' : spec.pods.length > 0 ? 'pods' : 'objects';
  if (scaled === 'objects' && sweep.counts)
    throw new InputError('--count scales nodes or pods, and this fleet has neither');

  const steps: BenchPlan['steps'] = [];
  for (const count of sweep.counts ?? [spec[scaled].reduce((sum, group) => sum + group.count, 0)]) {
    const fleet = await buildFleet(
      await applyOverrides(spec, { nodes: { count }, pods: { pods: count }, objects: {} }[scaled]),
      { shard },
    );
    if (sizeOf(fleet.groups, shard) === 0)
      throw new InputError('there is nothing to measure: the fleet is empty');
    for (const concurrency of concurrencies)
      for (const rate of rates) steps.push({ settings: { count, concurrency, rate }, fleet });
  }
  const first = steps[0]?.fleet;
  if (!first) throw new InputError('there is nothing to measure: a list of the sweep is empty');
  return {
    steps,
    repeat,
    warmUp: {
      ...first,
      groups: first.groups.map((group) => ({ ...group, count: Math.min(group.count, warmUp) })),
    },
  };
}

export async function runBench(
  connection: Connection,
  { steps, warmUp, repeat }: BenchPlan,
  options: BenchOptions = {},
): Promise<BenchResult> {
  const { signal, onRun, wait = false } = options;
  const { name, shard } = warmUp;
  const header = {
    format: RESULT_FORMAT,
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
  await checkAbsent(connection, warmUp);

  const shared = { ...options, ...askingOnce(options) };
  const runs = steps.map((): Measurement[][] => []);
  const measure = async (
    fleet: BuiltFleet,
    { concurrency, rate }: Settings,
    isWarmUp: boolean,
  ): ReturnType<typeof measureRun> => {
    const run = await measureRun(connection, fleet, {
      ...shared,
      concurrency,
      rate: rate ?? undefined,
      wait: wait && !isWarmUp,
    });
    return signal?.aborted ? { measurements: [], trouble: INTERRUPTED } : run;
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
  return { ...header, verdict: judge(points), ...(stopped !== undefined && { stopped }), points };
}

async function checkAbsent(connection: Connection, { name, shard, groups }: BuiltFleet): Promise<void> {
  const { holdings } = await takeInventory(
    { connection },
    name,
    [connection.target.namespace],
    groups.map(({ kind }) => kind),
  );
  if (
    [...holdings.values()].some(({ members }) =>
      [...members.values()].some((member) => inShard(member.name, shard)),
    )
  ) {
    throw new ClusterError(
      `the fleet "${name}" exists already. If no other benchmark is running, remove it: fake-nodes delete --name ${name}`,
    );
  }
}

/** Every run would repeat the same warnings and the same question. */
function askingOnce({ confirm, onWarning }: BenchOptions): Pick<BenchOptions, 'confirm' | 'onWarning'> {
  const said = new Set<string>();
  let answer: boolean | Promise<boolean> | undefined;
  return {
    confirm: (question) => (answer ??= confirm?.(question) ?? false),
    onWarning(message) {
      if (!said.has(message)) onWarning?.(message);
      said.add(message);
    },
  };
}
