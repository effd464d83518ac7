// Reads or replaces all of a cluster's data in etcd.
import { InputError } from '../../errors.js';
import type { FetchOptions } from '../binaries/binaries.js';
import { COMPONENTS, enabledComponents, extraArgsOf } from '../components/components.js';
import { isRunning } from '../components/daemon.js';
import { writeFiles } from '../components/files.js';
import { startComponents } from '../components/start.js';
import { ETCD_GRACE_MS, stopComponents } from '../components/stop.js';
import { Etcd } from '../etcd/client.js';
import { createState, removeCluster } from '../folder.js';
import { withClusterLock } from '../lock.js';
import { addonsFor, withRuntime } from '../runtime/choice.js';
import { type ClusterSettings, type ClusterState, readState, requireState, writeState } from '../state.js';
import { dropBackup, makeBackup, retireBackup, rollBack } from './backup.js';

type Work<T> = (etcd: Etcd, state: ClusterState) => Promise<T>;

/** Runs `work` with the cluster's etcd, which is started for that long if the cluster is stopped. */
export function readData<T>(name: string, options: FetchOptions, work: Work<T>): Promise<T> {
  return withClusterLock(name, options, async () => {
    const state = requireState(name);
    await rollBack(state);
    if (isRunning(state.processes.etcd)) return withEtcd(state, work);
    try {
      await startComponents(state, ['etcd'], options);
      return await withEtcd(state, work);
    } finally {
      await stopComponents(state, ['etcd'], ETCD_GRACE_MS);
      writeState(state);
    }
  });
}

/**
 * Lets `work` change the data while only etcd runs, and then starts the rest. A cluster that does not exist is made
 * with `settings`. If anything fails, all is as it was.
 */
export function replaceData(
  name: string,
  { settings, isLarge }: Pick<ClusterState, 'settings' | 'isLarge'>,
  options: FetchOptions,
  work: Work<void>,
): Promise<ClusterState> {
  return withClusterLock(name, options, async () => {
    const earlier = readState(name);
    const state = earlier ?? (await createRestored(name, settings, options));
    checkDataIsOurs(state);
    await rollBack(state);
    const wasRunning = COMPONENTS.filter((component) => isRunning(state.processes[component]));
    const wasLarge = state.isLarge;
    let reinstateBackup: (() => Promise<void>) | undefined;
    try {
      await stopComponents(state, COMPONENTS, ETCD_GRACE_MS);
      await makeBackup(state);
      await startComponents(state, enabledComponents(state.settings), options, async () => {
        await withEtcd(state, work);
        // If this process is killed from here on, the cluster may come up without it, and be used.
        reinstateBackup = await retireBackup(state);
        // Until now, a kill would have brought the old data back, which needs the old settings.
        state.isLarge = isLarge;
        writeState(state);
        await writeFiles(state);
      });
    } catch (error) {
      await stopComponents(state, COMPONENTS, 0);
      await reinstateBackup?.();
      state.isLarge = wasLarge;
      await (earlier ? rollBack(state) : removeCluster(state));
      // If the restart fails too, the first error is still the one to report.
      if (wasRunning.length > 0) await startComponents(state, wasRunning, {}).catch(() => undefined);
      throw error;
    }
    await dropBackup(state);
    return state;
  });
}

async function createRestored(
  name: string,
  saved: ClusterSettings,
  options: FetchOptions,
): Promise<ClusterState> {
  const settings = await withRuntime(saved, options);
  addonsFor(settings, settings.with ?? []);
  return { ...(await createState(name, settings)), settings };
}

function checkDataIsOurs({ settings }: ClusterState): void {
  const moved = extraArgsOf(settings, 'etcd').find(({ key }) => key === 'data-dir' || key === 'wal-dir');
  if (moved)
    throw new InputError(
      `with --${moved.key} etcd keeps its data outside the cluster's folder, so a failure could not be undone. Move the whole workdir instead`,
    );
}

async function withEtcd<T>(state: ClusterState, work: Work<T>): Promise<T> {
  const etcd = new Etcd(state);
  try {
    return await work(etcd, state);
  } finally {
    etcd.close();
  }
}
