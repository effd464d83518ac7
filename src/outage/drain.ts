import { NODES } from '../api/resource.js';
import { pause } from '../clock.js';
import { ClusterError } from '../errors.js';
import { FLEET_LABEL, isMember } from '../fleet/labels.js';
import { unless } from '../kube/http/api-error.js';
import type { Client } from '../kube/http/client.js';
import { Connection } from '../kube/http/connection.js';
import { evict, patch } from '../kube/operations.js';
import { groupBy } from '../maps.js';
import { ClusterSnapshot } from '../observe/cluster-snapshot.js';
import type { PodState } from '../observe/pod-state.js';
import type { Obstacle } from '../observe/readiness.js';
import type { Summary } from '../write/engine/tally.js';
import { performAll, type Task, type WriteOptions, Writer } from '../write/engine/writer.js';
import { deleteIfOurs, type Removal } from '../write/object/delete-object.js';

// What `kubectl drain --ignore-daemonsets` does.

/** How soon a budget that refused is asked again. kubectl waits 5 s, which would be most of what is measured. */
const RETRY_MS = 200;

export type PodEntry = [key: string, pod: PodState];

export interface FleetNode {
  name: string;
  fleet: string;
}

export function setCordon(
  connection: Connection,
  nodes: FleetNode[],
  isCordoned: boolean,
  options: WriteOptions,
): Promise<Summary> {
  const writer = new Writer(connection, options);
  writer.tally.total = nodes.length;
  const tasks = nodes.map((node): Task => ({
    kind: 'Node',
    name: node.name,
    async run(client) {
      if (await tryCordon(client, node, isCordoned)) return 'updated';
      throw new ClusterError("it is gone, or no longer this fleet's");
    },
  }));
  const fleets = new Set(nodes.map(({ fleet }) => fleet));
  return writer.summarise([...fleets].sort().join(','), () => writer.run(tasks));
}

/** Returns whether the node was there, and still the fleet's. */
export async function tryCordon(
  client: Client,
  { name, fleet }: FleetNode,
  isCordoned: boolean,
): Promise<boolean> {
  const body = [
    // The name alone does not prove that the node is still ours.
    { op: 'test', path: `/metadata/labels/${FLEET_LABEL.replace('/', '~1')}`, value: fleet },
    { op: 'add', path: '/spec/unschedulable', value: isCordoned },
  ];
  return (await unless([404, 422], patch(client, NODES, { name }, { type: 'json', body }))) !== undefined;
}

export async function deleteNodes(
  connection: Connection,
  nodes: FleetNode[],
  options: WriteOptions,
): Promise<void> {
  const tasks = nodes.map(({ name, fleet }): Task => {
    const removal: Removal = { resource: NODES, isOurs: (metadata) => isMember('Node', metadata, fleet) };
    return { kind: 'Node', name, run: (client) => deleteIfOurs(client, removal, { name }) };
  });
  await performAll(connection, tasks, options);
}

/** Returns a function that lists the pods which a drain of these nodes has yet to remove. */
export function podsToEvict({ pods }: ClusterSnapshot, nodes: { name: string }[]): () => PodEntry[] {
  const names = new Set<string | undefined>(nodes.map(({ name }) => name));
  return () => [...pods].filter(([, pod]) => names.has(pod.nodeName) && isEvictable(pod));
}

export function obstacleToDrain([key, { isTerminating }]: PodEntry): Obstacle {
  const cause = isTerminating ? 'it is still terminating' : 'its disruption budget allows no eviction';
  return { kind: 'Pod', key, cause };
}

/** Evicts the pods that `listPods` gives, as their disruption budgets allow, until the signal fires. */
export async function keepEvicting(
  connection: Connection,
  listPods: () => PodEntry[],
  options: WriteOptions & { onEvicted?: () => void },
): Promise<void> {
  const writer = new Writer(connection, options);
  /** When each pod was last asked for, by uid. A pod that was refused goes to the back, since its budget may allow another. */
  const askedAt = new Map<string, number>();
  const evicted = new Set<string>();
  const ask = async ([key, { uid }]: PodEntry, client: Client): Promise<void> => {
    const [namespace, name = ''] = key.split('/');
    askedAt.set(uid, performance.now());
    if (!(await evict(client, { name, namespace, uid }))) return;
    evicted.add(uid);
    options.onEvicted?.();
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
      const batches = queues.map((queue) => queue.splice(0, size));
      await writer.runUncounted(batches.flat(), ask).catch((error: unknown) => {
        if (!writer.stopped) throw error;
      });
      queues = queues.filter(
        (queue, n) => queue.length > 0 && batches[n]?.every(([, { uid }]) => evicted.has(uid)),
      );
    }
    await pause(RETRY_MS, options.signal);
  }
}

/** Whether a drain removes this pod. A mirror pod is owned by its node, and a finished pod takes no room. */
function isEvictable({ owner, requests, isTerminating }: PodState): boolean {
  return (requests !== undefined || isTerminating) && owner?.kind !== 'DaemonSet' && owner?.kind !== 'Node';
}
