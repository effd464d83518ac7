// Work on all of a cluster's data at once.
import { dropBackup, makeBackup, rollBack } from './backup.js';
import type { FetchOptions } from './binaries.js';
import { isRunning } from './daemon.js';
import { Etcd } from './etcd-client.js';
import { createState, removeFiles } from './folder.js';
import { withLock } from './lock.js';
import { startComponents } from './start.js';
import {
  clusterFolder,
  type ClusterSettings,
  type ClusterState,
  COMPONENTS,
  enabledComponents,
  readState,
  requireState,
  writeState,
} from './state.js';
import { ETCD_GRACE_MS, stopComponents } from './stop.js';

type Work<T> = (etcd: Etcd, state: ClusterState) => Promise<T>;

/** Gives `work` the cluster's etcd. That of a stopped cluster runs for just as long. */
export function readData<T>(name: string, options: FetchOptions, work: Work<T>): Promise<T> {
  return withLock(clusterFolder(name), async () => {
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
  settings: ClusterSettings,
  options: FetchOptions,
  work: Work<void>,
): Promise<ClusterState> {
  return withLock(clusterFolder(name), async () => {
    const earlier = readState(name);
    const state = earlier ?? { ...(await createState(name, settings)), settings };
    await rollBack(state);
    const wasRunning = COMPONENTS.filter((component) => isRunning(state.processes[component]));
    try {
      await stopComponents(state, COMPONENTS, ETCD_GRACE_MS);
      await makeBackup(state);
      await startComponents(state, enabledComponents(state.settings), options, () => withEtcd(state, work));
    } catch (error) {
      await stopComponents(state, COMPONENTS, 0);
      await (earlier ? rollBack(state) : removeFiles(state));
      // If that fails too, the first cause is still the one to tell.
      if (wasRunning.length > 0) await startComponents(state, wasRunning, {}).catch(() => undefined);
      throw error;
    }
    await dropBackup(state);
    return state;
  });
}

async function withEtcd<T>(state: ClusterState, work: Work<T>): Promise<T> {
  const etcd = new Etcd(state);
  try {
    return await work(etcd, state);
  } finally {
    etcd.close();
  }
}
