import { dnsLabel } from '../api/names.js';
import { withScheduler } from '../cluster/scheduler/config.js';
import { at } from '../errors.js';
import { connectTo } from '../kube/http/connection.js';
import type { DeleteObjectsOptions, DeleteSummary } from '../write/delete.js';
import type { Summary } from '../write/engine/tally.js';
import type { WriteOptions } from '../write/engine/writer.js';
import { removeFleet } from '../write/remove-fleet.js';
import { type FleetWriteOptions, writeFleet } from '../write/write.js';
import { requireComplete } from './errors.js';
import { type Fleet, internalsOf } from './fleet.js';
import * as rules from './option-rules.js';
import type { ReadOptions } from './option-rules.js';
import { type Public, type ClusterOptions, type ConsentOptions, consentOf } from './options.js';
import { readOptions } from './read-options.js';

interface WritingOptions extends ClusterOptions, Public<WriteOptions> {}
type Chosen<Name extends keyof FleetWriteOptions> = Pick<FleetWriteOptions, 'wait' | 'timeoutMs' | Name>;

export interface CreateOptions extends WritingOptions, ConsentOptions, Chosen<'direct'> {}
export interface ApplyOptions extends WritingOptions, ConsentOptions, Chosen<'prune' | 'dryRun'> {}
export interface DeleteOptions
  extends WritingOptions, Pick<DeleteObjectsOptions, 'prerequisites' | 'direct' | 'timeoutMs'> {}

const SHARED_RULES = { ...rules.CLUSTER, ...rules.PACE, ...rules.CONSENT, ...rules.WAIT };
const CREATE_RULES = { ...SHARED_RULES, direct: rules.SWITCH };
const APPLY_RULES = {
  ...SHARED_RULES,
  prune: rules.SWITCH,
  dryRun: { ...rules.SWITCH, excludes: ['wait', 'concurrency', 'rate'] },
};
const DELETE_RULES = {
  ...rules.CLUSTER,
  ...rules.PACE,
  prerequisites: rules.SWITCH,
  direct: rules.SWITCH,
  timeoutMs: rules.MILLISECONDS,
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
  return requireComplete(await removeFleet(connectTo(options), known, { ...options, shard }));
}

async function write(
  mode: FleetWriteOptions['mode'],
  fleet: Fleet,
  options: ReadOptions<CreateOptions, typeof CREATE_RULES>,
): Promise<Summary> {
  const { built, config } = internalsOf(fleet);
  const connect = withScheduler(connectTo(options), config.scheduler);
  return requireComplete(
    await writeFleet(connect, built, { ...options, mode, kubelet: config, consent: consentOf(options) }),
  );
}
