import { NODES } from '../api/resource.js';
import { pause } from '../clock.js';
import { ClusterError } from '../errors.js';
import { FLEET_LABEL } from '../fleet/labels.js';
import { unless } from '../kube/http/api-error.js';
import type { Client } from '../kube/http/client.js';
import { Connection } from '../kube/http/connection.js';
import { patch, evict } from '../kube/operations.js';
import { groupBy } from '../maps.js';
import type { PodState } from '../observe/pod-state.js';
import { type WriteOptions, Writer } from '../write/engine/writer.js';

// What `kubectl drain --ignore-daemonsets` does.

/** How soon a budget that refused is asked again. kubectl waits 5 s, which would be most of what is measured. */
const RETRY_MS = 200;

export type PodEntry = [key: string, pod: PodState];

export async function cordonNodes(
  connection: Connection,
  nodes: { name: string; fleet: string }[],
  options: WriteOptions,
): Promise<void> {
  await new Writer(connection, options).runUncounted(nodes, async ({ name, fleet }, client) => {
    const body = [
      // The name alone does not prove that the node is still ours.
      { op: 'test', path: `/metadata/labels/${FLEET_LABEL.replace('/', '~1')}`, value: fleet },
      { op: 'add', path: '/spec/unschedulable', value: true },
    ];
    if (!(await unless([404, 422], patch(client, NODES, { name }, { type: 'json', body }))))
      throw new ClusterError(`the node ${name} is gone, or no longer this fleet's`);
  });
}

/** Evicts the pods that `listPods` gives, as their disruption budgets allow, until the signal fires. */
export async function keepEvicting(
  connection: Connection,
  listPods: () => PodEntry[],
  options: WriteOptions,
): Promise<void> {
  const writer = new Writer(connection, options);
  /** When each pod was last asked for, by uid. A pod that was refused goes to the back, since its budget may allow another. */
  const askedAt = new Map<string, number>();
  const evicted = new Set<string>();
  const ask = async ([key, { uid }]: PodEntry, client: Client): Promise<void> => {
    const [namespace, name = ''] = key.split('/');
    askedAt.set(uid, performance.now());
    if (await evict(client, { name, namespace, uid })) evicted.add(uid);
  };

  while (!writer.stopped) {
    const waiting = listPods()
      .filter(([, { uid, isTerminating }]) => !isTerminating && !evicted.has(uid))
      .sort(([, a], [, b]) => (askedAt.get(a.uid) ?? 0) - (askedAt.get(b.uid) ?? 0));
    // A budget mostly covers one workload. So each workload's pods are evicted in doubling batches, until one is refused.
    let queues: PodEntry[][] = [
      ...groupBy(waiting, ([key, { workload, owner }]) => workload ?? owner?.uid ?? key).values(),
    ];
    for (let size = 1; queues.length > 0; size *= 2) {
      const waves = queues.map((queue) => queue.splice(0, size));
      await writer.runUncounted(waves.flat(), ask).catch((error: unknown) => {
        if (!writer.stopped) throw error;
      });
      queues = queues.filter(
        (queue, n) => queue.length > 0 && waves[n]?.every(([, { uid }]) => evicted.has(uid)),
      );
    }
    await pause(RETRY_MS, options.signal);
  }
}

/** Whether a drain removes this pod. A mirror pod is owned by its node, and a finished pod takes no room. */
export function isEvictable({ owner, requests, isTerminating }: PodState): boolean {
  return (requests !== undefined || isTerminating) && owner?.kind !== 'DaemonSet' && owner?.kind !== 'Node';
}
