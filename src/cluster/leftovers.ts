import { readFile, rm } from 'node:fs/promises';
import { pollUntil } from '../clock.js';
import { codeOf, messageOf } from '../errors.js';
import { parseFields } from '../maps.js';
import type { Warn } from '../message.js';
import { findProcess, killProcessesWith, signalGroup } from '../processes.js';
import { abandonedRecords } from '../temporary.js';

const GRACE_MS = 2000;

/** Removes the temporary files, clusters and programs of processes that were killed. What stays is tried again next time. */
export async function removeLeftovers(onWarning?: Warn): Promise<void> {
  for (const record of abandonedRecords()) {
    try {
      const { path, cluster, settingsOn, processGroup, processesWith } = parseFields(
        await readFile(record, 'utf8'),
      );
      if (typeof path === 'string') await rm(path, { recursive: true, force: true });
      if (typeof cluster === 'string') await (await import('./cluster.js')).clusterDown(cluster);
      if (typeof settingsOn === 'string')
        await (await import('./cluster.js')).dropTemporarySettings(settingsOn);
      if (typeof processGroup === 'string') await endGroup(processGroup);
      if (typeof processesWith === 'string') killProcessesWith(processesWith);
      await rm(record, { force: true });
    } catch (error) {
      // Another process may have removed the record already.
      if (codeOf(error) !== 'ENOENT')
        onWarning?.(`cannot remove what a killed command left, which ${record} names: ${messageOf(error)}`);
    }
  }
}

async function endGroup(leader: string): Promise<void> {
  const pid = findProcess(leader);
  if (typeof pid !== 'number') return;
  signalGroup(pid, 'SIGTERM');
  await pollUntil(() => findProcess(leader) !== pid, { intervalMs: 50, timeoutMs: GRACE_MS });
  signalGroup(pid, 'SIGKILL');
}
