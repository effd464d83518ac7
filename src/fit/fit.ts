import { schedulerOf } from '../cluster/scheduler/config.js';
import type { ClusterSettings } from '../cluster/state.js';
import { applyOverrides, type Overrides } from '../config/fleet/overrides.js';
import type { FleetSpec } from '../config/fleet/spec.js';
import { ClusterError, InputError, INTERRUPTED } from '../errors.js';
import { buildFleet } from '../fleet/fleet.js';
import { priceOf } from '../fleet/labels.js';
import { combinations, groupBy } from '../maps.js';
import { listSome, message, option, quote, suggestAmong, type Warn } from '../message.js';
import { keyAndValue } from '../yaml/scalars.js';
import { demandOf } from './demand.js';
import type { Fit, FitResult } from './result.js';
import { findSize } from './sizing.js';
import { NodeSupply, type Pool } from './supply.js';
import { schedulerNamesOf, withTrialCluster } from './temporary-cluster.js';
import { type AdmittedShape, TrialCluster } from './trial-cluster.js';
import type { SizingProblem } from './trial-runner.js';

/** The fleet on one type of machine. All candidates have the same pods. */
interface Candidate {
  preset: string | null;
  spec: FleetSpec;
}

export interface FindFitOptions {
  /** Machine types to compare. One with GPUs replaces the groups that have GPUs, and any other the rest. `GROUP=TYPE` is for that group alone. */
  presets?: string[];
  /** What a node costs for an hour, by the name of its preset or else of its group. These come before the config's prices. */
  prices?: Record<string, number>;
  /** Keep the proportions of the groups' counts. Default: each group is sized by itself. */
  proportional?: boolean;
  /** The fleet with these settings laid over it. */
  specWith: (overrides: Pick<Overrides, 'preset' | 'count'>) => Promise<FleetSpec>;
  /** The pods must also fit with any one zone gone. */
  survive?: 'zone';
  /** The settings of the cluster on which the trials are held. */
  settings: ClusterSettings & { fleet?: FleetSpec };
  signal?: AbortSignal;
  onWarning?: Warn;
  onProgress?: (message: string) => void;
  /** Called each time that the scheduler has judged a number of nodes. */
  onTrial?: (trial: FitResult['trials'][number] & { preset: string | null }) => void;
}

/** Finds the fewest nodes on which the real scheduler places every pod. It uses no cluster but a new one of its own. */
export async function findFit(options: FindFitOptions): Promise<Fit> {
  const candidates = await candidatesOf(options);
  const { signal, onWarning = () => undefined, onTrial } = options;
  const settings = { ...options.settings, scheduler: await schedulerOf(options.settings) };
  const fleet = await buildFleet(candidates[0].spec);
  for (const warning of fleet.warnings) onWarning(warning);
  const demand = demandOf(fleet, {
    schedulers: schedulerNamesOf(settings.scheduler),
    zones: candidates[0].spec.nodes.flatMap(({ zones = [] }) => zones),
    onWarning,
  });
  checkPrices(candidates, options);
  const nodePlans = await Promise.all(candidates.map((candidate) => checkNodes(candidate, options)));

  const sizeAll = async (cluster: TrialCluster): Promise<FitResult[]> => {
    const shapes = await cluster.admit(demand);
    const daemons = shapes.filter(({ isDaemon }) => isDaemon);
    const answers: FitResult[] = [];
    for (const { preset, supplyWith, zones } of nodePlans) {
      const report: SizingProblem['onTrial'] = (trial) => onTrial?.({ preset, ...trial });
      const problem = {
        shapes,
        zones,
        supply: supplyWith(daemons),
        isProportional: options.proportional,
        onTrial: report,
      };
      answers.push({ preset, ...(await findSize(cluster, problem)) });
    }
    return answers;
  };
  const results = await withTrialCluster(settings, options, sizeAll).catch((error: unknown) => {
    throw signal?.aborted ? new ClusterError(INTERRUPTED, { cause: error }) : error;
  });
  return { format: 'fake-nodes/fit', version: 1, results };
}

/** Why not every pod could be placed, if so. */
export function describeUnplaceable({ results }: Fit): string | undefined {
  const lines = results.flatMap(({ preset, unplaceable = [] }) =>
    unplaceable.map(
      ({ owner, reason }) => `${owner} fits on no number of ${preset ?? 'these'} nodes: ${reason}`,
    ),
  );
  const more =
    lines.length > MOST_LINES ? [`and ${lines.length - MOST_LINES} more, which the JSON result lists`] : [];
  return lines.length > 0 ? [...lines.slice(0, MOST_LINES), ...more].join('\n') : undefined;
}

const MOST_LINES = 20;

const MAX_CANDIDATES = 100;

/** One for each combination of the presets for all groups with those for single groups. */
async function candidatesOf(options: FindFitOptions): Promise<[Candidate, ...Candidate[]]> {
  const { presets = [], settings, specWith } = options;
  const choices = [
    ...groupBy(new Set(presets), (text) => (text.includes('=') ? keyAndValue(text)[0] : '')).values(),
  ];
  if (choices.reduce((count, { length }) => count * length, 1) > MAX_CANDIDATES)
    throw new InputError(
      message`${option('presets')} gives more than the limit of ${String(MAX_CANDIDATES)} combinations`,
    );

  const candidate = async (chosen: string[]): Promise<Candidate> => {
    const preset = chosen.find((text) => !text.includes('='));
    // A preset makes a node group where the fleet has none.
    const count = preset !== undefined && !settings.fleet?.nodes.length ? 1 : undefined;
    let spec = await specWith({ preset, count });
    for (const text of chosen.filter((each) => each !== preset))
      spec = await withPresetFor(spec, ...keyAndValue(text));
    return { preset: chosen.join(' ') || null, spec };
  };
  const [first = [], ...others] = combinations(choices);
  return [await candidate(first), ...(await Promise.all(others.map(candidate)))];
}

async function withPresetFor(spec: FleetSpec, name: string, preset: string): Promise<FleetSpec> {
  const names = spec.nodes.map((group) => group.name);
  const index = names.indexOf(name);
  if (index < 0)
    throw new InputError(
      message`${option('presets')}: no node group is named ${quote(name)}.${suggestAmong(name, names)}`,
    );
  const { nodes } = await applyOverrides({ ...spec, nodes: spec.nodes.slice(index, index + 1) }, { preset });
  return { ...spec, nodes: spec.nodes.toSpliced(index, 1, ...nodes) };
}

/** Refuses a price of nothing, which is most likely a misspelt name. */
function checkPrices(candidates: Candidate[], { prices = {} }: FindFitOptions): void {
  const names = new Set(
    candidates.flatMap(({ spec }) => spec.nodes.flatMap(({ name, preset }) => [name, preset ?? name])),
  );
  const unknown = Object.keys(prices).find((name) => !names.has(name));
  if (unknown !== undefined)
    throw new InputError(
      message`${option('prices')}: no node group or preset is named ${quote(unknown)}.${suggestAmong(unknown, names)}`,
    );
}

async function poolsOf(
  spec: FleetSpec,
  { prices = {}, proportional, settings, onWarning }: FindFitOptions,
): Promise<Pool[]> {
  const { groups } = await buildFleet({ ...spec, pods: [], objects: [], manifests: [] });
  const given = new Map<string | undefined, number>(Object.entries(prices));
  // As with --count, a group of none stays so, unless all are.
  const used = groups.filter(
    ({ count }) => !proportional || count > 0 || groups.every((group) => group.count === 0),
  );
  const pools = used.map((group) => {
    const { zones, preset } = spec.nodes.find(({ name }) => name === group.name) ?? {};
    // A group's price is that of the machine in its config.
    const isReplaced = preset !== settings.fleet?.nodes.find(({ name }) => name === group.name)?.preset;
    const price =
      given.get(preset) ??
      (isReplaced ? undefined : given.get(group.name)) ??
      priceOf(group.objectAt(0).metadata);
    return { group, zones: zones?.length ?? 1, price: price === 0 ? undefined : price, preset };
  });
  const unpriced = pools
    .filter(({ price }) => price === undefined)
    .map(({ group, preset }) => preset ?? group.name);
  if (unpriced.length > 0 && given.size > 0)
    throw new InputError(`there is no price for ${listSome(unpriced, 5)}`, {
      fix: message`Add it to ${option('prices')}`,
    });
  if (unpriced.length > 0 && unpriced.length < pools.length)
    onWarning?.(
      `there is no price for ${listSome(unpriced, 5)}, so the answer is the fewest nodes, and not the cheapest`,
    );
  return pools;
}

interface NodePlan {
  preset: string | null;
  zones: (string | undefined)[];
  supplyWith: (daemons: AdmittedShape[]) => NodeSupply;
}

async function checkNodes({ preset, spec }: Candidate, options: FindFitOptions): Promise<NodePlan> {
  if (spec.nodes.length === 0)
    throw new InputError('this fleet has no nodes to scale', {
      fix: message`Give it a node group, or pass ${option('presets')}`,
    });
  const pools = await poolsOf(spec, options);
  const supplyWith = (daemons: AdmittedShape[]): NodeSupply => new NodeSupply(pools, daemons);
  if (!options.survive) return { preset, supplyWith, zones: [undefined] };
  const zones = [
    ...new Set(
      supplyWith([])
        .samples.flat()
        .flatMap(({ zone }) => zone ?? []),
    ),
  ];
  if (zones.length < 2)
    throw new InputError('to survive the loss of a zone, the nodes need two zones or more', {
      fix: message`Give them ${option('zones', 'a,b,c')}`,
    });
  return { preset, supplyWith, zones };
}
