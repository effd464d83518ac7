import { hasStages } from '../../config/kubelet-settings.js';
import type { Config } from '../../config/load.js';
import { readSchedulerConfig } from '../../config/scheduler.js';
import { InputError } from '../../errors.js';
import type { Values } from '../command.js';
import { type ConnectionValues, wantsLocal } from '../connect.js';
import { kubeletFlags, localFlags } from './shared.js';

/** A flag beats a document under -f. */
export async function withLocalFlags(config: Config, values: Values<typeof localFlags>): Promise<Config> {
  const file = values['scheduler-config'];
  return {
    ...withKubeletFlags(config, values),
    ...(file !== undefined && { scheduler: await readSchedulerConfig(file) }),
  };
}

export function withKubeletFlags(
  config: Config,
  values: Values<typeof kubeletFlags> & { seed?: number },
): Config {
  const merged = {
    ...config,
    admitAll: values['admit-all'],
    with: values.with.length > 0 ? values.with.flat() : undefined,
  };
  return hasStages(merged) && values.seed !== undefined ? { ...merged, seed: values.seed } : merged;
}

/** For a command that plays no kubelet itself. */
export function requireLocalForKubeletFlags(values: ConnectionValues & Values<typeof kubeletFlags>): void {
  if (!wantsLocal(values) && (values.with.length > 0 || values['admit-all']))
    throw new InputError(
      'here --with and --admit-all are for the local cluster. Add --local, or give them to "run"',
    );
}

export const NO_STAGES =
  'is for Stages. Give them with -f, or follow those of the cluster with --with stages';
