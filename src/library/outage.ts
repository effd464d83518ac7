import { labelValue, objectName } from '../api/names.js';
import { failureMode } from '../config/failure-mode.js';
import { seedNumber } from '../config/fleet/schema.js';
import { labelSelector } from '../config/kwok/schema.js';
import { connectTo } from '../kube/http/connection.js';
import type { OutageSummary } from '../outage/displaced-pods.js';
import type { DrainSummary } from '../outage/drain-nodes.js';
import {
  drainFakeNodes,
  failFakeNodes,
  type FailureOptions,
  recoverFakeNodes,
  uncordonFakeNodes,
} from '../outage/outage.js';
import type { Selection } from '../outage/selection.js';
import type { WriteOptions } from '../write/engine/writer.js';
import { nonEmpty, percentage } from '../yaml/scalars.js';
import { requireComplete } from './errors.js';
import * as rules from './option-rules.js';
import type { ClusterAccessOptions, Public } from './options.js';
import { readOptions } from './read-options.js';

/** The options that a program may give in more forms than the feature takes. */
interface NodeChoice {
  /** Names of nodes. */
  node?: string | string[];
  zone?: string | string[];
  /** From 0 to 100. */
  percent?: number;
}

/** Which fake nodes. `fleet`, `node`, `selector` and `zone` narrow them, and `count` or `percent` draws from those. */
export interface RecoverOptions
  extends ClusterAccessOptions, NodeChoice, Public<Omit<Selection & WriteOptions, keyof NodeChoice>> {}

export interface FailOptions
  extends RecoverOptions, Omit<FailureOptions, keyof RecoverOptions | 'onWaiting' | 'onStatus'> {}

/** Which nodes of a fleet. */
export interface UncordonOptions
  extends
    ClusterAccessOptions,
    NodeChoice,
    Public<Omit<Selection & WriteOptions, keyof NodeChoice | 'allFleets'>> {}

export interface DrainOptions extends UncordonOptions {
  /** How long the pods may take to go. Default: ten minutes. */
  timeoutMs?: number;
}

const CHOICE_RULES = {
  ...{ ...rules.ACCESS, ...rules.PACE },
  fleet: rules.NAME,

  node: rules.oneOrListOf(rules.textOf((name) => objectName(nonEmpty(name)))),
  selector: rules.textOf(labelSelector),
  zone: rules.oneOrListOf(rules.textOf((zone) => labelValue(nonEmpty(zone)))),
  count: rules.COUNT,
  percent: rules.numberOf(percentage),
  seed: { ...rules.numberOf(seedNumber), needs: ['count', 'percent'] },
};

const RECOVER_RULES = { ...CHOICE_RULES, allFleets: { ...rules.SWITCH, excludes: ['fleet'] } };

const FAIL_RULES = {
  ...{ ...RECOVER_RULES, ...rules.WAIT },
  mode: rules.textOf(failureMode),
  detectMs: rules.MILLISECONDS,
  taintAtOnce: rules.SWITCH,
  forMs: rules.MILLISECONDS,
};

/**
 * Takes fake nodes down, like `fake-nodes fail`. It needs one of `node`, `selector`, `zone`, `count` and `percent`.
 * @throws {@link IncompleteError} if a node could not be changed, or the wait ended first.
 */
export async function failNodes(options: FailOptions): Promise<OutageSummary> {
  const read = await readOptions('failNodes', options, FAIL_RULES);
  return requireComplete(await failFakeNodes(connectTo(read), read));
}

/**
 * Brings failed nodes back, like `fake-nodes recover`. Default: all of the fleet's.
 * @throws {@link IncompleteError} if a node could not be changed.
 */
export async function recoverNodes(options: RecoverOptions = {}): Promise<OutageSummary> {
  const read = await readOptions('recoverNodes', options, RECOVER_RULES);
  return requireComplete(await recoverFakeNodes(connectTo(read), read));
}

/**
 * Cordons fake nodes and evicts their pods, as `kubectl drain` does, so disruption budgets hold. It needs one of `node`,
 * `selector`, `zone`, `count` and `percent`.
 * @throws {@link IncompleteError} if a node could not be cordoned, or a pod was still there when the time was up.
 */
export async function drainNodes(options: DrainOptions): Promise<DrainSummary> {
  const read = await readOptions('drainNodes', options, { ...CHOICE_RULES, timeoutMs: rules.MILLISECONDS });
  return requireComplete(await drainFakeNodes(connectTo(read), read));
}

/**
 * Lets pods onto cordoned fake nodes again. Default: all of the fleet's.
 * @throws {@link IncompleteError} if a node could not be changed.
 */
export async function uncordonNodes(options: UncordonOptions = {}): Promise<OutageSummary> {
  const read = await readOptions('uncordonNodes', options, CHOICE_RULES);
  return requireComplete(await uncordonFakeNodes(connectTo(read), read));
}
