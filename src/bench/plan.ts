import { dnsLabel } from '../api/names.js';
import { applyOverrides } from '../config/fleet/overrides.js';
import type { FleetSpec } from '../config/fleet/spec.js';
import { at, InputError } from '../errors.js';
import { buildFleet, type BuiltFleet, sizeOf } from '../fleet/fleet.js';
import type { Shard } from '../fleet/shard.js';
import { message, option } from '../message.js';
import type { PointSettings } from '../results/benchmark/aggregate.js';
import { DEFAULT_CONCURRENCY } from '../write/engine/writer.js';

export interface Sweep {
  /** Total nodes, or total pods in a fleet with no nodes. */
  counts?: number[];
  concurrencies?: number[];
  rates?: number[];
  /** Runs of each combination. Default: 3. */
  repeat?: number;
  /** Objects of each group to create first, unmeasured. Default: 200. */
  warmUp?: number;
  shard?: Shard;
}

export interface BenchPlan {
  steps: { settings: PointSettings; fleet: BuiltFleet }[];
  warmUp: BuiltFleet;
  repeat: number;
}

/** The name of a benchmark's copy of a fleet. It differs, so that the clean-up can never take a fleet that someone is using. */
export function benchName(fleet: string): string {
  return `${fleet}-bench`;
}

/** Builds every fleet of the sweep, so that a mistake shows before the first write. */
export async function planBench(given: FleetSpec, sweep: Sweep): Promise<BenchPlan> {
  const { concurrencies = [DEFAULT_CONCURRENCY], rates = [null], repeat = 3, warmUp = 200, shard } = sweep;
  const spec = {
    ...given,
    name: at('the name of the benchmark fleet', () => dnsLabel(benchName(given.name))),
  };
  const scaled = spec.nodes.length > 0 ? 'nodes' : spec.pods.length > 0 ? 'pods' : 'objects';
  if (scaled === 'objects' && sweep.counts)
    throw new InputError(message`${option('count')} scales nodes or pods, and this fleet has neither`);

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
  if (!first) throw new InputError('there is nothing to measure: a list of settings to try is empty');
  return {
    steps,
    repeat,
    warmUp: {
      ...first,
      groups: first.groups.map((group) => ({ ...group, count: Math.min(group.count, warmUp) })),
    },
  };
}
