import { dnsLabel } from '../api/names.js';
import { seedNumber } from '../config/fleet/schema.js';
import { hasStages } from '../config/kubelet-settings.js';
import { InputError } from '../errors.js';
import { parseShard } from '../fleet/shard.js';
import { runKubelet } from '../kubelet/kubelet.js';
import { configOf, KUBELET_RULES, type KubeletOptions, type LifecycleDefinition } from './config.js';
import {
  begin,
  CALLBACK,
  NUMBER,
  OBJECT,
  oneOrListOf,
  type Rules,
  SIGNAL,
  SWITCH,
  TEXT,
} from './option-rules.js';
import { checked, CONNECTION_RULES, type ClusterAccessOptions, connectWith } from './options.js';

export interface SimulateOptions extends ClusterAccessOptions, KubeletOptions {
  /** Ends the simulation. */
  signal: AbortSignal;
  /** Act for the fleet of this name only. Default: the config's fleet, else the only one, else `fake`. */
  fleet?: string;
  /** Act for the nodes of every fleet, and kwok's. */
  allFleets?: boolean;
  /** Files with `PodLifecycle`, `Stage` and `KwokConfiguration` documents. */
  config?: string | string[];
  /** How pods start, run and end. These rules come before those of the files. */
  lifecycle?: LifecycleDefinition;
  /** This process's part, such as `0/4`. */
  shard?: string;
  /** Also run pods that are on fake nodes only because they tolerate everything. */
  runAllPods?: boolean;
  /** Of the random choices of Stages. Default: that of the config's fleet, else 0. */
  seed?: number;
  /** Let Stages for kinds other than Pod and Node act on objects that are not ours, like `--yes`. */
  allowRealCluster?: boolean;
  /** Called once, when the cluster has been listed and the work has begun. */
  onStarted?: () => void;
  /** Called with trouble that the simulation will outlast. */
  onWarning?: (message: string) => void;
}

const RULES: Rules<SimulateOptions> = {
  ...CONNECTION_RULES,
  ...KUBELET_RULES,
  signal: SIGNAL,
  fleet: TEXT,
  allFleets: { ...SWITCH, excludes: ['fleet'] },
  config: oneOrListOf(TEXT),
  lifecycle: OBJECT,
  shard: TEXT,
  runAllPods: SWITCH,
  seed: NUMBER,
  allowRealCluster: SWITCH,
  onStarted: CALLBACK,
  onWarning: CALLBACK,
};

/** Acts as the kubelet of the fake nodes, like `fake-nodes run`. It resolves when the signal has ended it. */
export async function simulate(options: SimulateOptions): Promise<void> {
  await begin('simulate', options, RULES);
  const { signal, allFleets, runAllPods, allowRealCluster, onStarted, onWarning } = options;
  const config = await configOf(options);
  if (!hasStages(config) && (allowRealCluster || options.seed !== undefined))
    throw new InputError(
      `${allowRealCluster ? 'allowRealCluster' : 'seed'} is for Stages, and this simulation has none`,
    );
  await runKubelet(connectWith(options), {
    ...{ signal, allFleets, runAllPods, allowRealCluster, onWarning },
    config: { ...config, seed: checked('seed', options.seed, seedNumber) ?? config.seed },
    fleet: checked('fleet', options.fleet, dnsLabel),
    shard: checked('shard', options.shard, parseShard),
    onStarted: () => onStarted?.(),
  });
}
