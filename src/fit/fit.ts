import { schedulerOf } from '../cluster/scheduler/config.js';
import type { ClusterSettings } from '../cluster/state.js';
import type { Overrides } from '../config/fleet/overrides.js';
import type { FleetSpec } from '../config/fleet/spec.js';
import { ClusterError, InputError, INTERRUPTED } from '../errors.js';
import { buildFleet } from '../fleet/fleet.js';
import { type Warn, message, option } from '../message.js';
import { demandOf } from './demand.js';
import type { Fit, FitResult } from './result.js';
import { findSize } from './sizing.js';
import { NodeSupply } from './supply.js';
import { withTrialCluster, schedulerNamesOf } from './temporary-cluster.js';
import { type AdmittedShape, TrialCluster } from './trial-cluster.js';
import type { SizingProblem } from './trial-runner.js';

/** The fleet on one type of machine. All candidates have the same pods. */
interface Candidate {
  preset: string | null;
  spec: FleetSpec;
}

export interface FindFitOptions {
  /** Machine types to compare. One with GPUs replaces the groups that have GPUs, and any other the rest. */
  presets?: string[];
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
  const { survive, signal, onWarning = () => undefined, onTrial } = options;
  const settings = { ...options.settings, scheduler: await schedulerOf(options.settings) };
  const fleet = await buildFleet(candidates[0].spec);
  for (const warning of fleet.warnings) onWarning(warning);
  const demand = demandOf(fleet, {
    schedulers: schedulerNamesOf(settings.scheduler),
    zones: candidates[0].spec.nodes.flatMap(({ zones = [] }) => zones),
    onWarning,
  });
  const nodePlans = await Promise.all(candidates.map((candidate) => checkNodes(candidate, survive)));

  const sizeAll = async (cluster: TrialCluster): Promise<FitResult[]> => {
    const shapes = await cluster.admit(demand);
    const daemons = shapes.filter(({ isDaemon }) => isDaemon);
    const answers: FitResult[] = [];
    for (const { preset, supplyWith, zones } of nodePlans) {
      const report: SizingProblem['onTrial'] = (trial) => onTrial?.({ preset, ...trial });
      const problem = { shapes, zones, supply: supplyWith(daemons), onTrial: report };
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

async function candidatesOf(options: FindFitOptions): Promise<[Candidate, ...Candidate[]]> {
  const { presets, settings, specWith } = options;
  const candidate = async (preset?: string): Promise<Candidate> => {
    // A preset makes a node group where the fleet has none.
    const count = preset !== undefined && !settings.fleet?.nodes.length ? 1 : undefined;
    return { preset: preset ?? null, spec: await specWith({ preset, count }) };
  };
  const [first, ...others] = new Set(presets);
  return [await candidate(first), ...(await Promise.all(others.map(candidate)))];
}

interface NodePlan {
  preset: string | null;
  zones: (string | undefined)[];
  supplyWith: (daemons: AdmittedShape[]) => NodeSupply;
}

async function checkNodes(
  { preset, spec }: Candidate,
  survive: FindFitOptions['survive'],
): Promise<NodePlan> {
  if (spec.nodes.length === 0)
    throw new InputError('this fleet has no nodes to scale', {
      fix: message`Give it a node group, or pass ${option('presets')}`,
    });
  const { groups } = await buildFleet({ ...spec, pods: [], objects: [], manifests: [] });
  const supplyWith = (daemons: AdmittedShape[]): NodeSupply => new NodeSupply(spec, groups, daemons);
  if (!survive) return { preset, supplyWith, zones: [undefined] };
  const zones = [...new Set(supplyWith([]).samples.flatMap(({ zone }) => zone ?? []))];
  if (zones.length < 2)
    throw new InputError('to survive the loss of a zone, the nodes need two zones or more', {
      fix: message`Give them ${option('zones', 'a,b,c')}`,
    });
  return { preset, supplyWith, zones };
}
