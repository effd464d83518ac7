// Leases show a second kubelet only when one is renewed, which may take a minute. On one machine, a file shows it at once.
import { randomUUID } from 'node:crypto';
import { addAbortListener } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, basename } from 'node:path';
import { LRUCache } from 'lru-cache';
import type { Metadata } from '../api/object.js';
import { fleetOf } from '../fleet/labels.js';
import { type Shard, inShard } from '../fleet/shard.js';
import { parseFields } from '../maps.js';
import { identityOfProcess, findProcess } from '../processes.js';
import { stateFolder } from '../state-folder.js';

/** The nodes that a kubelet acts for: those of one fleet or of all, in one shard or in all. */
interface Registration {
  server: string;
  fleet?: string;
  shard?: Shard;
}

/**
 * Records this kubelet until the signal fires. Returns a function that tells whether a node belongs to another
 * kubelet of this machine, which was there first and is still running.
 */
export function registerKubelet(own: Registration, signal: AbortSignal): (node: Metadata) => boolean {
  const file = stateFolder('kubelets', `${identityOfProcess()}.${randomUUID()}`);
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    const earlier = readdirSync(dirname(file))
      .map((name) => join(dirname(file), name))
      .filter(isAlive)
      .map((path) => ({ path, ...(parseFields(readFileSync(path, 'utf8')) as Partial<Registration>) }))
      .filter(({ server }) => server === own.server);
    writeFileSync(file, JSON.stringify(own));
    addAbortListener(signal, () => rmSync(file, { force: true }));
    const running = new LRUCache<string, boolean>({ max: 1024, ttl: 500, memoMethod: isAlive });
    return (node) =>
      earlier.some(
        ({ path, fleet = fleetOf(node), shard }) =>
          fleet === fleetOf(node) && inShard(node.name, shard) && running.memo(path),
      );
  } catch {
    // In a pod the home folder is read-only. There, only the leases show a second kubelet.
    return () => false;
  }
}

/** Whether the kubelet of this record is running. The record of one that has ended is removed. */
function isAlive(path: string): boolean {
  const found = findProcess(basename(path).replace(/\..*/, ''));
  if (found === 'ended') rmSync(path, { force: true });
  return typeof found === 'number' && existsSync(path);
}
