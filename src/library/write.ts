import { dnsLabel } from '../api/names.js';
import { at, ClusterError } from '../errors.js';
import type { BuiltFleet } from '../fleet/fleet.js';
import type { Connection } from '../kube/connection.js';
import { applyFleet as apply } from '../write/apply.js';
import { createFleet as create, type CreateOptions as Writing } from '../write/create.js';
import { deleteFleet as remove, type DeleteSummary } from '../write/delete.js';
import { describeShortfall, type Summary } from '../write/tally.js';
import { waitForFleet } from '../write/wait.js';
import type { WriteOptions } from '../write/writer.js';
import { type Fleet, insidesOf } from './fleet.js';
import { checked, type ClusterOptions, connector, milliseconds, writeOptions } from './options.js';

/** Some objects failed, were not ready in time, or were not reached because the signal fired. */
export class IncompleteError extends ClusterError {
  override readonly name: string = 'IncompleteError';
  /** What did happen. */
  readonly summary: Summary;

  constructor(message: string, summary: Summary) {
    super(message);
    this.summary = summary;
  }
}

export interface CreateOptions extends ClusterOptions, WriteOptions {
  /** Resolve only when nodes are Ready and schedulable, and pods have started. */
  wait?: boolean;
  /** How long to wait. Default: five minutes. */
  timeoutMs?: number;
  /** Allow fake nodes beside real ones on a server that is not on this machine, like `--yes`. */
  allowRealCluster?: boolean;
}

export interface ApplyOptions extends CreateOptions {
  /** Also delete the fleet's groups that this fleet does not have. */
  prune?: boolean;
  /** Give the counts that there would be, and write nothing. */
  dryRun?: boolean;
}

export interface DeleteOptions extends ClusterOptions, WriteOptions {
  /** Also delete the namespaces (with all in them), accounts and CRDs that were made for this fleet. */
  prerequisites?: boolean;
  /** How long to wait for finalizers. Default: one minute. */
  timeoutMs?: number;
}

/**
 * Creates the fleet's objects that are missing. It changes and deletes nothing.
 * @throws {@link IncompleteError} unless all of them are there.
 */
export function createFleet(fleet: Fleet, options: CreateOptions = {}): Promise<Summary> {
  return write(fleet, options, create);
}

/**
 * Makes the cluster match the fleet: creates, updates, and deletes the fleet's surplus.
 * @throws {@link IncompleteError} unless it matches.
 */
export function applyFleet(fleet: Fleet, options: ApplyOptions = {}): Promise<Summary> {
  const { prune, dryRun } = options;
  return write(fleet, { ...options, wait: options.wait && !dryRun }, (connection, built, writing) =>
    apply(connection, built, { ...writing, prune, dryRun }),
  );
}

/**
 * Removes a fleet, given itself or its name, and checks that it is gone. An absent fleet is a success.
 * @throws {@link IncompleteError} if any of it remains.
 */
export async function deleteFleet(
  fleet: Fleet | string,
  options: DeleteOptions = {},
): Promise<DeleteSummary> {
  const { name, shard } =
    typeof fleet === 'string'
      ? { name: at('name', () => dnsLabel(fleet)), shard: undefined }
      : insidesOf(fleet).built;
  const settings = {
    ...writeOptions(options),
    shard,
    prerequisites: options.prerequisites,
    timeoutMs: checked('timeoutMs', options.timeoutMs, milliseconds),
  };
  return complete(await connector(options)((connection) => remove(connection, name, settings)));
}

async function write(
  fleet: Fleet,
  options: CreateOptions,
  action: (connection: Connection, built: BuiltFleet, writing: Writing) => Promise<Summary>,
): Promise<Summary> {
  const { built } = insidesOf(fleet);
  const writing = { ...writeOptions(options), confirm: () => options.allowRealCluster === true };
  const timeoutMs = checked('timeoutMs', options.timeoutMs, milliseconds);
  return connector(options)(async (connection) => {
    const started = performance.now();
    const summary = complete(await action(connection, built, writing));
    if (!options.wait) return summary;
    return complete({
      ...summary,
      ...(await waitForFleet(connection, built, { timeoutMs, started, signal: options.signal })),
    });
  });
}

function complete<T extends Summary>(summary: T): T {
  const shortfall = describeShortfall(summary);
  if (shortfall !== undefined) throw new IncompleteError(shortfall, summary);
  return summary;
}
