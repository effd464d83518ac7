import { adaptToShrinking } from '../cluster/adapt.js';
import { liveComponentsAt } from '../cluster/health.js';
import type { KubeletSettings } from '../config/kubelet-settings.js';
import { hasNodes, type BuiltFleet } from '../fleet/fleet.js';
import type { Connect } from '../kube/http/connection.js';
import { checkKubeletRequest, type KubeletHandle, ensureKubelet } from '../kubelet/ensure.js';
import { message, option } from '../message.js';
import { applyObjects, type ApplyObjectsOptions } from './apply.js';
import type { Consent } from './checks/checks.js';
import { createObjects } from './create.js';
import { describeShortfall, type Summary } from './engine/tally.js';
import { findOrphanedPods, type NodeChanges } from './removal/orphaned-pods.js';
import { type WaitOptions, waitForFleet } from './wait.js';

export interface FleetWriteOptions
  extends Omit<ApplyObjectsOptions, 'onPrepared' | 'mayPause'>, Pick<WaitOptions, 'onStatus'> {
  consent: Consent;
  mode: 'create' | 'apply';
  /** The settings that came with the fleet, for a kubelet that we start or configure. */
  kubelet: KubeletSettings;
  /** Start a `run` for the fleet in the background, unless the cluster has its own. */
  keepAlive?: boolean;
  /** Wait until nodes are Ready and schedulable, pods are ready or have ended, and all replicas are ready. */
  wait?: boolean;
  /** How long to wait. Default: five minutes. */
  timeoutMs?: number;
  onKeptAlive?: (process: { pid: number; logFile: string }) => void;
  /** Called when the writing has ended, well or not, and before any wait. */
  onWritten?: (summary: Summary) => void;
}

/** The time that a kubelet gets to answer the first node with a lease. */
const ANSWER_MS = 600;

/** Creates or applies a fleet, makes sure that it has a kubelet, and waits until it is ready if asked. */
export function writeFleet(
  connect: Connect,
  fleet: BuiltFleet,
  options: FleetWriteOptions,
): Promise<Summary> {
  const { mode, kubelet, keepAlive, dryRun, wait, timeoutMs, signal, onWarning } = options;
  return connect(async (connection) => {
    const { name, shard } = fleet;
    const request = {
      fleet: name,
      shard,
      hasNodes: hasNodes(fleet),
      settings: kubelet,
      keepAlive,
      onWarning,
    };
    await checkKubeletRequest(connection.target, request);
    let handle: KubeletHandle | undefined;
    const onPrepared = async (): Promise<void> => {
      handle = await ensureKubelet(connection, request);
      if (handle.background) options.onKeptAlive?.(handle.background);
    };
    const warnInsteadOfAsking = async (question: string): Promise<boolean> => {
      if (!(await options.consent.confirm?.(question)))
        onWarning?.(
          message`to add fake nodes to this shared cluster, the real run needs ${option('allowRealCluster')}`,
        );
      return true;
    };
    const alive = liveComponentsAt(connection.target);
    const changes: NodeChanges = { deleted: new Set(), updated: new Set() };
    const written = await (mode === 'create' ? createObjects : applyObjects)(connection, fleet, {
      ...options,
      consent: dryRun ? { ...options.consent, confirm: warnInsteadOfAsking } : options.consent,
      onPrepared,
      // A user who sets a rate wants the controllers to see the nodes arrive.
      mayPause: options.rate === undefined,
      onProgress(progress) {
        const { kind, action, name } = progress.result;
        if (kind === 'Node' && (action === 'deleted' || action === 'updated')) changes[action].add(name);
        options.onProgress?.(progress);
      },
    });
    const started = performance.now() - written.seconds * 1000;
    options.onWritten?.(written);
    if (dryRun || describeShortfall(written) !== undefined) return written;

    if (changes.deleted.size > 0) await adaptToShrinking({ connection, signal }, options);
    const orphanReport = await findOrphanedPods({ connection, signal }, fleet.name, changes);
    for (const warning of orphanReport?.warnings ?? []) onWarning?.(warning);
    await handle?.confirm(fleet.name, started + ANSWER_MS - performance.now());
    const summary = { ...written, ...(orphanReport && { podsLeft: orphanReport.orphans.length }) };
    if (!wait) return summary;
    const waiting = {
      started,
      alive,
      timeoutMs,
      signal,
      onWarning,
      onStatus: options.onStatus,
      orphans: orphanReport?.orphans,
      isCacheCurrent: written.direct > 0 && written.direct === written.created,
    };
    return { ...summary, ...(await waitForFleet(connection, fleet, waiting)) };
  });
}
