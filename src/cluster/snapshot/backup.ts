// While a restore is replacing the objects, a copy of the data stands by. Whoever finds it later puts it back.
import { constants, existsSync } from 'node:fs';
import { cp, mkdir, rename, rm } from 'node:fs/promises';
import { COMPONENTS } from '../components/components.js';
import { stopComponents } from '../components/stop.js';
import { inWorkdir } from '../paths.js';
import { type ClusterState, writeState } from '../state.js';

/** etcd must be stopped. A copy counts only once it is whole. */
export async function makeBackup(state: ClusterState): Promise<void> {
  const partial = inWorkdir(state, 'etcd-backup', 'partial');
  // A cluster that has never run has no data yet, and is to have none again.
  await mkdir(inWorkdir(state, 'etcd'), { recursive: true, mode: 0o700 });
  await cp(inWorkdir(state, 'etcd'), partial, { recursive: true, mode: constants.COPYFILE_FICLONE });
  await rename(partial, wholeCopyOf(state));
}

/** From now on no later command puts it back. Gives the function that makes it stand by again. */
export async function retireBackup(state: ClusterState): Promise<() => Promise<void>> {
  const retired = inWorkdir(state, 'etcd-backup', 'retired');
  await rename(wholeCopyOf(state), retired);
  return () => rename(retired, wholeCopyOf(state));
}

export function dropBackup(state: ClusterState): Promise<void> {
  return rm(inWorkdir(state, 'etcd-backup'), { recursive: true, force: true });
}

/** Undoes a restore that failed or was killed, if there was one, and then leaves the cluster stopped. */
export async function rollBack(state: ClusterState): Promise<void> {
  if (existsSync(wholeCopyOf(state))) {
    await stopComponents(state, COMPONENTS, 0);
    writeState(state);
    await rm(inWorkdir(state, 'etcd'), { recursive: true, force: true });
    await rename(wholeCopyOf(state), inWorkdir(state, 'etcd'));
  }
  await dropBackup(state);
}

function wholeCopyOf(state: ClusterState): string {
  return inWorkdir(state, 'etcd-backup', 'whole');
}
