import { dnsLabel } from '../api/names.js';
import { withScheduler } from '../cluster/scheduler/config.js';
import { at } from '../errors.js';
import type { DeleteSummary } from '../write/delete.js';
import type { Summary } from '../write/engine/tally.js';
import { removeFleet } from '../write/remove.js';
import { type FleetWriteOptions, writeFleet } from '../write/write.js';
import { requireComplete } from './errors.js';
import { type Fleet, internalsOf } from './fleet.js';
import { SWITCH, readOptions, type ReadOptions } from './option-rules.js';
import {
  type ClusterOptions,
  type PaceOptions,
  type ConsentOptions,
  CLUSTER_RULES,
  PACE_RULES,
  CONSENT_RULES,
  WAIT_RULES,
  MILLISECONDS,
  connectWith,
  consentOf,
} from './options.js';

export interface CreateOptions extends ClusterOptions, PaceOptions, ConsentOptions {
  /** Resolve only when nodes are Ready and schedulable, pods are ready or have ended, and all replicas are ready. */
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

export interface DeleteOptions extends ClusterOptions, PaceOptions {
  /** Also delete the namespaces, accounts and CRDs that were made for this fleet, if nothing else is in them. */
  prerequisites?: boolean;
  /** Delete Nodes and Pods straight from the etcd of a local cluster, like `--direct`. */
  direct?: boolean;
  /** How long to wait for finalizers. Default: one minute. */
  timeoutMs?: number;
}

const SHARED_RULES = { ...CLUSTER_RULES, ...PACE_RULES, ...CONSENT_RULES, ...WAIT_RULES };
const CREATE_RULES = { ...SHARED_RULES, direct: SWITCH };
const APPLY_RULES = {
  ...SHARED_RULES,
  prune: SWITCH,
  dryRun: { ...SWITCH, excludes: ['wait', 'concurrency', 'rate'] },
};
const DELETE_RULES = {
  ...CLUSTER_RULES,
  ...PACE_RULES,
  prerequisites: SWITCH,
  direct: SWITCH,
  timeoutMs: MILLISECONDS,
};

/**
 * Creates the fleet's objects that are missing. It changes and deletes nothing.
 * @throws {@link IncompleteError} unless all of them are there.
 */
export async function createFleet(fleet: Fleet, options: CreateOptions = {}): Promise<Summary> {
  return write('create', fleet, await readOptions('createFleet', options, CREATE_RULES));
}

/**
 * Makes the cluster match the fleet: creates, updates, and deletes the fleet's surplus.
 * @throws {@link IncompleteError} unless it matches.
 */
export async function applyFleet(fleet: Fleet, options: ApplyOptions = {}): Promise<Summary> {
  return write('apply', fleet, await readOptions('applyFleet', options, APPLY_RULES));
}

/**
 * Removes a fleet, given itself or its name, and checks that it is gone. An absent fleet is a success.
 * @throws {@link IncompleteError} if any of it remains.
 */
export async function deleteFleet(fleet: Fleet | string, given: DeleteOptions = {}): Promise<DeleteSummary> {
  const options = await readOptions('deleteFleet', given, DELETE_RULES);
  const known = typeof fleet === 'string' ? at('name', () => dnsLabel(fleet)) : internalsOf(fleet).spec;
  const shard = typeof fleet === 'string' ? undefined : internalsOf(fleet).built.shard;
  return requireComplete(await removeFleet(connectWith(options), known, { ...options, shard }));
}

async function write(
  mode: FleetWriteOptions['mode'],
  fleet: Fleet,
  options: ReadOptions<CreateOptions, typeof CREATE_RULES>,
): Promise<Summary> {
  const { built, config } = internalsOf(fleet);
  const connect = withScheduler(connectWith(options), config.scheduler);
  return requireComplete(
    await writeFleet(connect, built, { ...options, mode, kubelet: config, consent: consentOf(options) }),
  );
}
