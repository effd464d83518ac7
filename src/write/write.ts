import { localRunAt } from '../cluster/local-kubelet.js';
import { localClusterAt } from '../cluster/state.js';
import { chooseAddons, PORTABLE_ADDONS } from '../config/addons.js';
import type { KubeletSettings } from '../config/kubelet-settings.js';
import { InputError } from '../errors.js';
import { type BuiltFleet, firstNodeOf } from '../fleet/fleet.js';
import type { Connect, Connection } from '../kube/http/connection.js';
import { hasFreshLease, isKeptAlive } from '../observe/leases.js';
import { applyObjects, type ApplyObjectsOptions } from './apply.js';
import type { Consent } from './checks/checks.js';
import { describeMemoryShortage } from './checks/memory.js';
import { createObjects } from './create.js';
import { describeShortfall, type Summary } from './engine/tally.js';
import { findOrphanedPods, type NodeChanges } from './removal/orphaned-pods.js';
import { waitForFleet } from './wait.js';

export interface FleetWriteOptions extends Omit<ApplyObjectsOptions, 'onPrepared'> {
  consent: Consent;
  mode: 'create' | 'apply';
  /** The settings that came with the fleet, for whatever of ours plays its kubelet. */
  kubelet: KubeletSettings;
  /** Start a `run` for the fleet in the background, unless the cluster has its own. */
  keepAlive?: boolean;
  wait?: boolean;
  timeoutMs?: number;
  onKeptAlive?: (process: { pid: number; logFile: string }) => void;
  /** Called when the writing has ended, well or not, and before any wait. */
  onWritten?: (summary: Summary) => void;
}

/** Creates or applies a fleet, sees to its kubelet, and waits until it is ready if asked. */
export function writeFleet(
  connect: Connect,
  fleet: BuiltFleet,
  options: FleetWriteOptions,
): Promise<Summary> {
  const { mode, kubelet, dryRun, wait, timeoutMs, signal, onWarning } = options;
  return connect(async (connection) => {
    const shortage = localClusterAt(connection.target) && describeMemoryShortage(fleet);
    if (shortage) onWarning?.(shortage);
    const onPrepared = kubeletStarter(connection, fleet, options);
    const warnInsteadOfAsking = async (question: string): Promise<boolean> => {
      if (!(await options.consent.confirm?.(question)))
        onWarning?.('to add fake nodes to this shared cluster, the real run needs --yes');
      return true;
    };
    const changes: NodeChanges = { deleted: new Set(), updated: new Set() };
    const written = await (mode === 'create' ? createObjects : applyObjects)(connection, fleet, {
      ...options,
      consent: dryRun ? { ...options.consent, confirm: warnInsteadOfAsking } : options.consent,
      onPrepared,
      onProgress(progress) {
        const { kind, action, name } = progress.result;
        if (kind === 'Node' && (action === 'deleted' || action === 'updated')) changes[action].add(name);
        options.onProgress?.(progress);
      },
    });
    const started = performance.now() - written.seconds * 1000;
    options.onWritten?.(written);
    if (dryRun || describeShortfall(written) !== undefined) return written;

    const orphanReport = await findOrphanedPods({ connection, signal }, fleet.name, changes);
    for (const warning of orphanReport?.warnings ?? []) onWarning?.(warning);
    if (!onPrepared && onWarning) {
      if (await isUnattended(connection, fleet, started)) onWarning(UNATTENDED);
      if (kubelet.lifecycle) onWarning(describeUnused('the PodLifecycle of this config holds', 'it'));
      if (kubelet.stages) onWarning(describeUnused('the Stages of this config hold', 'them'));
    }
    const summary = { ...written, ...(orphanReport && { podsLeft: orphanReport.orphans.length }) };
    if (!wait) return summary;
    const waiting = { started, timeoutMs, signal, onWarning, orphans: orphanReport?.orphans };
    return { ...summary, ...(await waitForFleet(connection, fleet, waiting)) };
  });
}

const UNATTENDED =
  'nothing is keeping these nodes alive, so they turn NotReady in about a minute and their pods stay Pending. ' +
  'Run "fake-nodes run" against this cluster, or pass --keep-alive';

function describeUnused(claim: string, pronoun: string): string {
  return `${claim} only if the "run" or simulate() for this cluster was given ${pronoun} too`;
}

/** What gives the fleet a kubelet with its settings. Nothing, if that is left to the user. */
function kubeletStarter(
  connection: Connection,
  { name: fleet, shard }: BuiltFleet,
  { kubelet, keepAlive, onKeptAlive }: FleetWriteOptions,
): (() => Promise<void>) | undefined {
  const { target } = connection;
  const localRun = localRunAt(target);
  if (localRun) return () => localRun.configure(kubelet);
  chooseAddons(kubelet.with, PORTABLE_ADDONS);
  if (!keepAlive && (kubelet.with ?? kubelet.admitAll))
    throw new InputError(
      '--with and --admit-all are for whatever plays the kubelet. Add --local or --keep-alive, or give them to "run"',
    );
  if (!keepAlive) return undefined;
  return async () => {
    const { startBackgroundRun } = await import('../cluster/background-kubelet.js');
    const started = await startBackgroundRun({ target, fleet, shard }, connection.options, kubelet);
    onKeptAlive?.(started);
  };
}

/** The time that `run` gets to answer the first node with a lease. */
const ANSWER_MS = 600;

async function isUnattended(connection: Connection, fleet: BuiltFleet, started: number): Promise<boolean> {
  const first = firstNodeOf(fleet);
  if (first === undefined || fleet.shard) return false;
  if ((await isKeptAlive(connection, first, started + ANSWER_MS - performance.now())) !== false) return false;
  // That node may have been failed on purpose.
  return (await hasFreshLease(connection, `${fleet.name}-`)) === false;
}
