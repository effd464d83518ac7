import { dnsLabel, labelValue, objectName } from '../api/names.js';
import { failureMode } from '../config/failure-mode.js';
import { objectCount, seedNumber } from '../config/fleet/schema.js';
import { labelSelector } from '../config/kwok/schema.js';
import { at } from '../errors.js';
import { recoverFakeNodes, failFakeNodes } from '../outage/outage.js';
import type { OutageSummary } from '../outage/result.js';
import type { Selection } from '../outage/selection.js';
import type { WriteOptions } from '../write/engine/writer.js';
import { nonEmpty, type Parser, percentage } from '../yaml/scalars.js';
import { requireComplete } from './incomplete.js';
import { begin, NUMBER, oneOrListOf, type Rules, SWITCH, TEXT } from './option-rules.js';
import {
  checked,
  CONNECTION_RULES,
  type ClusterAccessOptions,
  connectWith,
  milliseconds,
  WAIT_RULES,
  WRITE_RULES,
  writeOptions,
} from './options.js';

/** Which fake nodes. `fleet`, `node`, `selector` and `zone` narrow them, and `count` or `percent` draws from those. */
export interface RecoverOptions extends ClusterAccessOptions, WriteOptions {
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

const RECOVER_RULES: Rules<RecoverOptions> = {
  ...CONNECTION_RULES,
  ...WRITE_RULES,
  fleet: TEXT,
  allFleets: { ...SWITCH, excludes: ['fleet'] },
  node: oneOrListOf(TEXT),
  selector: TEXT,
  zone: oneOrListOf(TEXT),
  count: NUMBER,
  percent: NUMBER,
  seed: { ...NUMBER, needs: ['count', 'percent'] },
};
const FAIL_RULES: Rules<FailOptions> = {
  ...RECOVER_RULES,
  ...WAIT_RULES,
  mode: TEXT,
  detectMs: NUMBER,
  taintAtOnce: SWITCH,
  forMs: NUMBER,
};

/**
 * Takes fake nodes down, like `fake-nodes fail`. It needs one of `node`, `selector`, `zone`, `count` and `percent`.
 * @throws {@link IncompleteError} if a node could not be changed, or the wait ended first.
 */
export async function failNodes(options: FailOptions): Promise<OutageSummary> {
  await begin('failNodes', options, FAIL_RULES);
  return requireComplete(
    await failFakeNodes(connectWith(options), {
      ...selectionOf(options),
      ...writeOptions(options),
      mode: checked('mode', options.mode, failureMode),
      detectMs: checked('detectMs', options.detectMs, milliseconds),
      taintAtOnce: options.taintAtOnce,
      forMs: checked('forMs', options.forMs, milliseconds),
      wait: options.wait,
      timeoutMs: checked('timeoutMs', options.timeoutMs, milliseconds),
    }),
  );
}

/**
 * Brings failed nodes back, like `fake-nodes recover`. Default: all of the fleet's.
 * @throws {@link IncompleteError} if a node could not be changed.
 */
export async function recoverNodes(options: RecoverOptions = {}): Promise<OutageSummary> {
  await begin('recoverNodes', options, RECOVER_RULES);
  return requireComplete(
    await recoverFakeNodes(connectWith(options), { ...selectionOf(options), ...writeOptions(options) }),
  );
}

function selectionOf(options: RecoverOptions): Selection {
  const each = (name: 'node' | 'zone', parse: Parser<string>): string[] | undefined => {
    const given = options[name];
    return given === undefined
      ? undefined
      : at(name, () => [given].flat().map((text) => parse(nonEmpty(text))));
  };
  return {
    fleet: checked('fleet', options.fleet, dnsLabel),
    allFleets: options.allFleets,
    names: each('node', objectName),
    selector: checked('selector', options.selector, labelSelector),
    zones: each('zone', labelValue),
    count: checked('count', options.count, objectCount),
    share: checked('percent', options.percent, percentage),
    seed: checked('seed', options.seed, seedNumber),
  };
}
