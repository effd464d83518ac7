// A restore keeps a backup of etcd's data while it replaces the objects. A later command that finds the backup puts it back.
import { constants, existsSync } from 'node:fs';
import { cp, mkdir, rename, rm } from 'node:fs/promises';
import { COMPONENTS } from '../components/components.js';
import { stopComponents } from '../components/stop.js';
import { inWorkdir } from '../paths.js';
import { type ClusterState, writeState } from '../state.js';

/** Copies the data of a stopped etcd. The copy counts as a backup only once it is complete. */
export async function makeBackup(state: ClusterState): Promise<void> {
  const partial = inWorkdir(state, 'etcd-backup', 'partial');
  // A cluster that has never run has no data yet, and is to have none again.
  await mkdir(inWorkdir(state, 'etcd'), { recursive: true, mode: 0o700 });
  await cp(inWorkdir(state, 'etcd'), partial, { recursive: true, mode: constants.COPYFILE_FICLONE });
  await rename(partial, wholeCopyOf(state));
}

/** Keeps later commands from restoring the backup. Returns the function that undoes this. */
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
