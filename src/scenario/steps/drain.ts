import { NODES } from '../../api/resource.js';
import { ClusterError } from '../../errors.js';
import { FLEET_LABEL } from '../../fleet/labels.js';
import { unless } from '../../kube/http/api-error.js';
import type { Client } from '../../kube/http/client.js';
import { evict, patch } from '../../kube/operations.js';
import { groupBy } from '../../maps.js';
import type { PodState } from '../../observe/pod-state.js';
import { pause, withTasks } from '../../tasks.js';
import { Writer } from '../../write/engine/writer.js';
import { type Member, nameOf } from '../planned-state.js';
import { type Scene, writingIn } from '../step.js';
import { waitUntilClear } from './wait.js';

/** How soon a budget that refused is asked again. kubectl waits 5 s, which would be most of what is measured. */
const RETRY_MS = 200;

type Tenant = [key: string, pod: PodState];

/** Cordons the nodes, and evicts their pods until none is left. */
export async function drain(scene: Scene, nodes: Member[]): Promise<void> {
  const tenants = await cordon(scene, nodes);
  await withTasks(scene.signal, ({ signal, start }) => {
    start(keepEvicting({ ...scene, signal }, tenants));
    return waitUntilClear({ ...scene, signal }, () =>
      tenants().map(([key, { isTerminating }]) => ({
        kind: 'Pod',
        key,
        cause: isTerminating ? 'it is still terminating' : 'its disruption budget allows no eviction',
      })),
    );
  });
}

/** As `drain`, but for as long as the signal allows, whatever is left then. */
export async function drainUntilStopped(scene: Scene, nodes: Member[]): Promise<void> {
  try {
    await keepEvicting(scene, await cordon(scene, nodes));
  } catch (error) {
    if (!scene.signal.aborted || !(error instanceof ClusterError)) throw error;
  }
}

/** Gives the function that lists the pods which a drain has yet to remove. */
async function cordon(scene: Scene, nodes: Member[]): Promise<() => Tenant[]> {
  await new Writer(scene.connection, writingIn(scene)).runUncounted(nodes, async (node, client) => {
    const body = [
      // The name alone does not prove that the node is still ours.
      { op: 'test', path: `/metadata/labels/${FLEET_LABEL.replace('/', '~1')}`, value: node.fleet },
      { op: 'add', path: '/spec/unschedulable', value: true },
    ];
    if (await unless([404, 422], patch(client, NODES, { name: nameOf(node) }, { type: 'json', body })))
      return;
    throw new ClusterError(`the node ${nameOf(node)} is gone, or no longer this fleet's`);
  });
  await scene.session.catchUp(scene.signal);
  const names = new Set(nodes.map(nameOf));
  return () =>
    [...scene.watchlist.census.pods].filter(([, pod]) => names.has(pod.nodeName ?? '') && isEvictable(pod));
}

async function keepEvicting(scene: Scene, tenants: () => Tenant[]): Promise<void> {
  const writer = new Writer(scene.connection, writingIn(scene));
  /** By uid. A pod that was refused goes to the back, since its budget may allow another. */
  const askedAt = new Map<string, number>();
  const evicted = new Set<string>();
  const ask = async ([key, { uid }]: Tenant, client: Client): Promise<void> => {
    const [namespace, name = ''] = key.split('/');
    askedAt.set(uid, performance.now());
    if (await evict(client, { name, namespace, uid })) evicted.add(uid);
  };
  while (!writer.stopped) {
    const waiting = tenants()
      .filter(([, { uid, isTerminating }]) => !isTerminating && !evicted.has(uid))
      .sort(([, a], [, b]) => (askedAt.get(a.uid) ?? 0) - (askedAt.get(b.uid) ?? 0));
    // A budget mostly covers one workload. So each is asked for ever more at a time, and for no more once it refuses.
    let queues = [
      ...groupBy(waiting, ([key, { workload, owner }]) => workload ?? owner?.uid ?? key).values(),
    ] as Tenant[][];
    for (let size = 1; queues.length > 0; size *= 2) {
      const waves = queues.map((queue) => queue.splice(0, size));
      await writer.runUncounted(waves.flat(), ask).catch((error: unknown) => {
        if (!writer.stopped) throw error;
      });
      queues = queues.filter(
        (queue, n) => queue.length > 0 && waves[n]?.every(([, { uid }]) => evicted.has(uid)),
      );
    }
    await pause(RETRY_MS, scene.signal);
  }
}

/** As for `kubectl drain --ignore-daemonsets`. A mirror pod is owned by its node, and a finished pod takes no room. */
function isEvictable({ owner, requests, isTerminating }: PodState): boolean {
  return (requests !== undefined || isTerminating) && owner?.kind !== 'DaemonSet' && owner?.kind !== 'Node';
}
