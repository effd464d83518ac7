import { dnsLabel } from '../api/names.js';
import { withScheduler } from '../cluster/local-kubelet.js';
import { SIDE_EFFECTS } from '../config/side-effects.js';
import { at } from '../errors.js';
import type { DeleteSummary } from '../write/delete.js';
import type { Summary } from '../write/engine/tally.js';
import type { WriteOptions } from '../write/engine/writer.js';
import { removeFleet } from '../write/remove.js';
import { type FleetWriteOptions, writeFleet } from '../write/write.js';
import { type Fleet, internalsOf } from './fleet.js';
import { requireComplete } from './incomplete.js';
import { begin, NUMBER, type Rules, SWITCH } from './option-rules.js';
import {
  checked,
  CLUSTER_RULES,
  type ClusterOptions,
  connectWith,
  CONSENT_RULES,
  consentOf,
  type ConsentOptions,
  milliseconds,
  WAIT_RULES,
  WRITE_RULES,
  writeOptions,
} from './options.js';

export interface CreateOptions extends ClusterOptions, WriteOptions, ConsentOptions {
  /** Resolve only when nodes are Ready and schedulable, pods have started, and all replicas are ready. */
  wait?: boolean;
  /** How long to wait. Default: five minutes. */
  timeoutMs?: number;

  /** Write Nodes and Pods straight to the etcd of a local cluster, like `--direct`.  */
  direct?: boolean;
}

export interface ApplyOptions extends Omit<CreateOptions, 'direct'> {
  /** Also delete the fleet's groups that this fleet does not have. */
  prune?: boolean;
  /** Give the counts that there would be, and write nothing. */
  dryRun?: boolean;
}

export interface DeleteOptions extends ClusterOptions, WriteOptions {
  /** Also delete the namespaces, accounts and CRDs that were made for this fleet, if nothing else is in them. */
  prerequisites?: boolean;
  /** Delete Nodes and Pods straight from the etcd of a local cluster, like `--direct`. */
  direct?: boolean;
  /** How long to wait for finalizers. Default: one minute. */
  timeoutMs?: number;
}

const SHARED_RULES = { ...CLUSTER_RULES, ...WRITE_RULES, ...CONSENT_RULES, ...WAIT_RULES };
const CREATE_RULES: Rules<CreateOptions> = { ...SHARED_RULES, direct: SWITCH };
const APPLY_RULES: Rules<ApplyOptions> = {
  ...SHARED_RULES,
  prune: SWITCH,
  dryRun: { ...SWITCH, excludes: ['wait', 'concurrency', 'rate'] },
};
const DELETE_RULES: Rules<DeleteOptions> = {
  ...CLUSTER_RULES,
  ...WRITE_RULES,
  prerequisites: SWITCH,
  direct: SWITCH,
  timeoutMs: NUMBER,
};

/**
 * Creates the fleet's objects that are missing. It changes and deletes nothing.
 * @throws {@link IncompleteError} unless all of them are there.
 */
export async function createFleet(fleet: Fleet, options: CreateOptions = {}): Promise<Summary> {
  await begin('createFleet', options, CREATE_RULES);
  return write(fleet, options, { mode: 'create', direct: options.direct });
}

/**
 * Makes the cluster match the fleet: creates, updates, and deletes the fleet's surplus.
 * @throws {@link IncompleteError} unless it matches.
 */
export async function applyFleet(fleet: Fleet, options: ApplyOptions = {}): Promise<Summary> {
  await begin('applyFleet', options, APPLY_RULES);
  const { prune, dryRun } = options;
  return write(fleet, options, { mode: 'apply', prune, dryRun });
}

/**
 * Removes a fleet, given itself or its name, and checks that it is gone. An absent fleet is a success.
 * @throws {@link IncompleteError} if any of it remains.
 */
export async function deleteFleet(
  fleet: Fleet | string,
  options: DeleteOptions = {},
): Promise<DeleteSummary> {
  await begin('deleteFleet', options, DELETE_RULES);
  const known = typeof fleet === 'string' ? at('name', () => dnsLabel(fleet)) : internalsOf(fleet).spec;
  return requireComplete(
    await removeFleet(connectWith(options), known, {
      ...writeOptions(options),
      shard: typeof fleet === 'string' ? undefined : internalsOf(fleet).built.shard,
      prerequisites: options.prerequisites,
      direct: options.direct,
      timeoutMs: checked('timeoutMs', options.timeoutMs, milliseconds),
    }),
  );
}

async function write(
  fleet: Fleet,
  options: CreateOptions,
  how: Pick<FleetWriteOptions, 'mode' | 'prune' | 'dryRun' | 'direct'>,
): Promise<Summary> {
  const { built, config } = internalsOf(fleet);
  return requireComplete(
    await writeFleet(withScheduler(connectWith(options), config.scheduler), built, {
      ...how,
      ...writeOptions(options),
      kubelet: config,
      wait: options.wait,
      timeoutMs: checked('timeoutMs', options.timeoutMs, milliseconds),
      consent: consentOf(options, SIDE_EFFECTS),
    }),
  );
}
