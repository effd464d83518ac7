import { seedNumber } from '../config/fleet/schema.js';
import { hasStages } from '../config/kubelet-settings.js';
import { InputError } from '../errors.js';
import { parseShard } from '../fleet/shard.js';
import { connectTo } from '../kube/http/connection.js';
import { runKubelet } from '../kubelet/kubelet.js';
import { type ConfigOptions, type KubeletOptions, KUBELET_RULES, CONFIG_RULES, configOf } from './config.js';
import * as rules from './option-rules.js';
import type { ClusterAccessOptions, CommonOptions } from './options.js';
import { readOptions } from './read-options.js';

export interface SimulateOptions extends ClusterAccessOptions, KubeletOptions, ConfigOptions, CommonOptions {
  /** Ends the simulation. */
  signal: AbortSignal;
  /** Act for the fleet of this name only. Default: the config's fleet, else the only one, else `fake`. */
  fleet?: string;
  /** Act for the nodes of every fleet, and kwok's. */
  allFleets?: boolean;

  /** This process's part, such as `0/4`. */
  shard?: string;
  /** Also run pods that are on fake nodes only because they tolerate everything. */
  runAllPods?: boolean;
  /** The seed of the random choices of Stages. Default: that of the config's fleet, else 0. */
  seed?: number;
  /** Let Stages for kinds other than Pod and Node act on objects that are not ours, like `--yes`. */
  allowRealCluster?: boolean;
  /** Called once, when the cluster has been listed and the work has begun. */
  onStarted?: () => void;
}

const RULES = {
  ...{ ...rules.ACCESS, ...KUBELET_RULES, ...rules.COMMON, ...CONFIG_RULES },
  fleet: rules.NAME,
  allFleets: { ...rules.SWITCH, excludes: ['fleet'] },
  shard: rules.textOf(parseShard),
  runAllPods: rules.SWITCH,
  seed: rules.numberOf(seedNumber),
  allowRealCluster: rules.SWITCH,
  onStarted: rules.CALLBACK,
};

/** Acts as the kubelet of the fake nodes, like `fake-nodes run`. It resolves when the signal has ended it. */
export async function simulate(given: SimulateOptions): Promise<void> {
  const options = await readOptions('simulate', given, RULES);
  const { allowRealCluster, seed, onStarted } = options;
  const config = await configOf(options);
  if (!hasStages(config) && (allowRealCluster || seed !== undefined))
    throw new InputError(
      `${allowRealCluster ? 'allowRealCluster' : 'seed'} is for Stages, and this simulation has none`,
    );
  await runKubelet(connectTo(options), {
    ...options,
    config: { ...config, seed: seed ?? config.seed },
    onStarted: () => onStarted?.(),
  });
}
