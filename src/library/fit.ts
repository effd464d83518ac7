import { applyOverrides } from '../config/fleet/overrides.js';
import { providerName } from '../config/fleet/schema.js';
import { readSchedulerConfig } from '../config/scheduler.js';
import { ClusterError, InputError } from '../errors.js';
import { describeUnplaceable, findFit } from '../fit/fit.js';
import type { Fit, FitResult } from '../fit/result.js';
import { oneOf } from '../yaml/scalars.js';
import { type Fleet, internalsOf } from './fleet.js';
import { begin, CALLBACK, listOf, type Rules, SIGNAL, TEXT } from './option-rules.js';
import { checked } from './options.js';

export interface FitOptions {
  /** Machine types to compare. One with GPUs replaces the groups that have GPUs, and any other the rest. */
  presets?: string[];
  /** Give every node group the reservation, pod limit and labels of this service. Default: that of each preset's cloud. */
  provider?: 'eks' | 'gke' | 'aks' | 'none';
  /** The pods must also fit with any one zone gone. */
  survive?: 'zone';
  /** A file with a KubeSchedulerConfiguration. */
  schedulerConfig?: string;
  signal?: AbortSignal;
  /** Called each time that the scheduler has judged a number of nodes. */
  onTrial?: (trial: FitResult['trials'][number] & { preset: string | null }) => void;
  onWarning?: (message: string) => void;
}

const RULES: Rules<FitOptions> = {
  presets: listOf(TEXT),
  provider: TEXT,
  survive: TEXT,
  schedulerConfig: TEXT,
  signal: SIGNAL,
  onTrial: CALLBACK,
  onWarning: CALLBACK,
};

/** Some pod fits on no number of nodes. */
export class FitError extends ClusterError {
  override readonly name: string = 'FitError';
  /** Its results name those pods, and hold the answers for the other presets. */
  readonly fit: Fit;

  constructor(message: string, fit: Fit) {
    super(message);
    this.fit = fit;
  }
}

/**
 * Finds the fewest nodes on which the real scheduler places all the fleet's pods, like `fake-nodes fit`.
 * It starts a local cluster of its own, and deletes it.
 * @throws {@link FitError} if some pod fits on no number of nodes.
 */
export async function fitFleet(fleet: Fleet, options: FitOptions = {}): Promise<Fit> {
  await begin('fitFleet', options, RULES);
  const { presets, schedulerConfig, signal, onTrial, onWarning } = options;
  const { spec, built, config } = internalsOf(fleet);
  if (built.shard)
    throw new InputError('shard: fitFleet places all the pods of a fleet. Load it with no shard');
  const provider = checked('provider', options.provider, providerName);
  const scheduler =
    schedulerConfig === undefined ? config.scheduler : await readSchedulerConfig(schedulerConfig);
  const fit = await findFit({
    ...{ presets, signal, onTrial, onWarning },
    specWith: (overrides) => applyOverrides(spec, { ...overrides, provider }),
    survive: checked('survive', options.survive, oneOf(['zone'])),
    settings: { ...config, scheduler, fleet: spec },
  });
  const problem = describeUnplaceable(fit);
  if (problem) throw new FitError(problem, fit);
  return fit;
}
