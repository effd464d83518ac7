import { applyOverrides } from '../config/fleet/overrides.js';
import { hourlyPrice, providerName } from '../config/fleet/schema.js';
import { readSchedulerConfig } from '../config/scheduler.js';
import { InputError } from '../errors.js';
import { describeUnplaceable, findFit, type FindFitOptions } from '../fit/fit.js';
import type { Fit } from '../fit/result.js';
import { inlineDocument } from '../yaml/document.js';
import { oneOf } from '../yaml/scalars.js';
import { keyedBy, scalar, validate } from '../yaml/schema.js';
import { FitError } from './errors.js';
import { type Fleet, internalsOf } from './fleet.js';
import * as rules from './option-rules.js';
import type { CommonOptions } from './options.js';
import { readOptions } from './read-options.js';

export interface FitOptions
  extends CommonOptions, Pick<FindFitOptions, 'presets' | 'prices' | 'proportional' | 'survive' | 'onTrial'> {
  /** Give every node group the reservation, pod limit and labels of this service. Default: that of each preset's cloud. */
  provider?: 'eks' | 'gke' | 'aks' | 'none';

  /** A file with a KubeSchedulerConfiguration. */
  schedulerConfig?: string;
}

const RULES = {
  ...rules.COMMON,
  presets: rules.listOf(rules.textOf(String)),
  prices: {
    read: (value: unknown) =>
      validate(keyedBy(String, scalar(hourlyPrice)), inlineDocument(value, 'the value')),
  },
  proportional: rules.SWITCH,
  provider: rules.textOf(providerName),
  survive: rules.textOf(oneOf(['zone'])),
  schedulerConfig: rules.TEXT,
  onTrial: rules.CALLBACK,
};

/**
 * Finds the fewest nodes, or with prices the cheapest, on which the real scheduler places all the fleet's pods, like `fake-nodes fit`.
 * It starts a local cluster of its own, and deletes it.
 * @throws {@link FitError} if some pod fits on no number of nodes.
 */
export async function fitFleet(fleet: Fleet, options: FitOptions = {}): Promise<Fit> {
  const { provider, schedulerConfig, ...search } = await readOptions('fitFleet', options, RULES);
  const { spec, built, config } = internalsOf(fleet);
  if (built.shard)
    throw new InputError('shard: fitFleet places all the pods of a fleet. Load it with no shard');

  const scheduler =
    schedulerConfig === undefined ? config.scheduler : await readSchedulerConfig(schedulerConfig);
  const fit = await findFit({
    ...search,
    specWith: (overrides) => applyOverrides(spec, { ...overrides, provider }),

    settings: { ...config, scheduler, fleet: spec },
  });
  const problem = describeUnplaceable(fit);
  if (problem) throw new FitError(problem, fit);
  return fit;
}
