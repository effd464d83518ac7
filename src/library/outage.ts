import { labelValue, objectName } from '../api/names.js';
import { failureMode } from '../config/failure-mode.js';
import { seedNumber } from '../config/fleet/schema.js';
import { labelSelector } from '../config/kwok/schema.js';
import type { OutageSummary } from '../outage/displaced-pods.js';
import { recoverFakeNodes, failFakeNodes } from '../outage/outage.js';
import { nonEmpty, percentage } from '../yaml/scalars.js';
import { requireComplete } from './errors.js';
import { SWITCH, oneOrListOf, textOf, numberOf, readOptions } from './option-rules.js';
import {
  type ClusterAccessOptions,
  type PaceOptions,
  ACCESS_RULES,
  PACE_RULES,
  NAME,
  COUNT,
  WAIT_RULES,
  MILLISECONDS,
  connectWith,
} from './options.js';

/** Which fake nodes. `fleet`, `node`, `selector` and `zone` narrow them, and `count` or `percent` draws from those. */
export interface RecoverOptions extends ClusterAccessOptions, PaceOptions {
  /** The name of a fleet. Default: the only one, else `fake`. */
  fleet?: string;
  /** Choose among the nodes of every fleet, and kwok's. */
  allFleets?: boolean;
  /** Names of nodes. */
  node?: string | string[];
  /** A label selector. */
  selector?: string;
  zone?: string | string[];
  count?: number;
  /** From 0 to 100. */
  percent?: number;
  /** Of the draw. Default: 0. */
  seed?: number;
}

export interface FailOptions extends RecoverOptions {
  /** `unreachable` (the default) is a machine that dies. With `not-ready`, its kubelet reports the trouble at once. */
  mode?: 'unreachable' | 'not-ready';
  /** The time until Kubernetes sees the failure. Default: as in production, about 50 s. */
  detectMs?: number;
  /** Start the eviction on all the nodes at once. By default Kubernetes takes one node of a zone every 10 s. */
  taintAtOnce?: boolean;
  /** Have the simulator recover the nodes after this long. */
  forMs?: number;
  /** Resolve only when the cluster has dealt with the nodes' pods, and tell what became of them. */
  wait?: boolean;
  /** How long to wait. Default: ten minutes, and ten seconds for each node. */
  timeoutMs?: number;
}

const RECOVER_RULES = {
  ...{ ...ACCESS_RULES, ...PACE_RULES },
  fleet: NAME,
  allFleets: { ...SWITCH, excludes: ['fleet'] },
  node: oneOrListOf(textOf((name) => objectName(nonEmpty(name)))),
  selector: textOf(labelSelector),
  zone: oneOrListOf(textOf((zone) => labelValue(nonEmpty(zone)))),
  count: COUNT,
  percent: numberOf(percentage),
  seed: { ...numberOf(seedNumber), needs: ['count', 'percent'] },
};

const FAIL_RULES = {
  ...{ ...RECOVER_RULES, ...WAIT_RULES },
  mode: textOf(failureMode),
  detectMs: MILLISECONDS,
  taintAtOnce: SWITCH,
  forMs: MILLISECONDS,
};

/**
 * Takes fake nodes down, like `fake-nodes fail`. It needs one of `node`, `selector`, `zone`, `count` and `percent`.
 * @throws {@link IncompleteError} if a node could not be changed, or the wait ended first.
 */
export async function failNodes(options: FailOptions): Promise<OutageSummary> {
  const {
    node: names,
    zone: zones,
    percent: share,
    ...rest
  } = await readOptions('failNodes', options, FAIL_RULES);
  return requireComplete(await failFakeNodes(connectWith(rest), { ...rest, names, zones, share }));
}

/**
 * Brings failed nodes back, like `fake-nodes recover`. Default: all of the fleet's.
 * @throws {@link IncompleteError} if a node could not be changed.
 */
export async function recoverNodes(options: RecoverOptions = {}): Promise<OutageSummary> {
  const {
    node: names,
    zone: zones,
    percent: share,
    ...rest
  } = await readOptions('recoverNodes', options, RECOVER_RULES);
  return requireComplete(await recoverFakeNodes(connectWith(rest), { ...rest, names, zones, share }));
}
