import { readFile, rm } from 'node:fs/promises';
import { codeOf, messageOf } from '../errors.js';
import { parseFields } from '../fields.js';
import { findProcess, signalGroup } from '../processes.js';
import { pause } from '../tasks.js';
import { abandonedRecords } from '../temporary.js';

const GRACE_MS = 2000;

/** Removes the temporary files, clusters and programs of processes that were killed. What stays is tried again next time. */
export async function removeLeftovers(onWarning?: (message: string) => void): Promise<void> {
  for (const record of abandonedRecords()) {
    try {
      const { path, cluster, processGroup } = parseFields(await readFile(record, 'utf8'));
      if (typeof path === 'string') await rm(path, { recursive: true, force: true });
      if (typeof cluster === 'string') await (await import('./cluster.js')).clusterDown(cluster);
      if (typeof processGroup === 'string') await endGroup(processGroup);
      await rm(record, { force: true });
    } catch (error) {
      // Another process may have been quicker.
      if (codeOf(error) !== 'ENOENT')
        onWarning?.(`cannot remove what a killed command left, which ${record} names: ${messageOf(error)}`);
    }
  }
}

async function endGroup(leader: string): Promise<void> {
  const pid = findProcess(leader);
  if (typeof pid !== 'number') return;
  signalGroup(pid, 'SIGTERM');
  for (let waitedMs = 0; waitedMs < GRACE_MS && findProcess(leader) === pid; waitedMs += 50) await pause(50);
  signalGroup(pid, 'SIGKILL');
}
