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
import { type PlannedObject, plannedName } from '../planned-state.js';
import { type StepContext, writingIn } from '../step.js';
import { waitUntilClear } from './wait.js';

/** How soon a budget that refused is asked again. kubectl waits 5 s, which would be most of what is measured. */
const RETRY_MS = 200;

type PodEntry = [key: string, pod: PodState];

/** Cordons the nodes, and evicts their pods until none is left. */
export async function drain(context: StepContext, nodes: PlannedObject[]): Promise<void> {
  const boundPods = await cordon(context, nodes);
  await withTasks(context.signal, ({ signal, start }) => {
    start(keepEvicting({ ...context, signal }, boundPods));
    return waitUntilClear({ ...context, signal }, () =>
      boundPods().map(([key, { isTerminating }]) => ({
        kind: 'Pod',
        key,
        cause: isTerminating ? 'it is still terminating' : 'its disruption budget allows no eviction',
      })),
    );
  });
}

/** As `drain`, but for as long as the signal allows, whatever is left then. */
export async function drainUntilStopped(context: StepContext, nodes: PlannedObject[]): Promise<void> {
  try {
    await keepEvicting(context, await cordon(context, nodes));
  } catch (error) {
    if (!context.signal.aborted || !(error instanceof ClusterError)) throw error;
  }
}

/** Gives the function that lists the pods which a drain has yet to remove. */
async function cordon(context: StepContext, nodes: PlannedObject[]): Promise<() => PodEntry[]> {
  await new Writer(context.connection, writingIn(context)).runUncounted(nodes, async (node, client) => {
    const body = [
      // The name alone does not prove that the node is still ours.
      { op: 'test', path: `/metadata/labels/${FLEET_LABEL.replace('/', '~1')}`, value: node.fleet },
      { op: 'add', path: '/spec/unschedulable', value: true },
    ];
    if (await unless([404, 422], patch(client, NODES, { name: plannedName(node) }, { type: 'json', body })))
      return;
    throw new ClusterError(`the node ${plannedName(node)} is gone, or no longer this fleet's`);
  });
  await context.session.catchUp(context.signal);
  const names = new Set(nodes.map(plannedName));
  return () =>
    [...context.conditions.snapshot.pods].filter(
      ([, pod]) => names.has(pod.nodeName ?? '') && isEvictable(pod),
    );
}

async function keepEvicting(context: StepContext, boundPods: () => PodEntry[]): Promise<void> {
  const writer = new Writer(context.connection, writingIn(context));
  /** By uid. A pod that was refused goes to the back, since its budget may allow another. */
  const askedAt = new Map<string, number>();
  const evicted = new Set<string>();
  const ask = async ([key, { uid }]: PodEntry, client: Client): Promise<void> => {
    const [namespace, name = ''] = key.split('/');
    askedAt.set(uid, performance.now());
    if (await evict(client, { name, namespace, uid })) evicted.add(uid);
  };
  while (!writer.stopped) {
    const waiting = boundPods()
      .filter(([, { uid, isTerminating }]) => !isTerminating && !evicted.has(uid))
      .sort(([, a], [, b]) => (askedAt.get(a.uid) ?? 0) - (askedAt.get(b.uid) ?? 0));
    // A budget mostly covers one workload. So each is asked for ever more at a time, and for no more once it refuses.
    let queues = [
      ...groupBy(waiting, ([key, { workload, owner }]) => workload ?? owner?.uid ?? key).values(),
    ] as PodEntry[][];
    for (let size = 1; queues.length > 0; size *= 2) {
      const waves = queues.map((queue) => queue.splice(0, size));
      await writer.runUncounted(waves.flat(), ask).catch((error: unknown) => {
        if (!writer.stopped) throw error;
      });
      queues = queues.filter(
        (queue, n) => queue.length > 0 && waves[n]?.every(([, { uid }]) => evicted.has(uid)),
      );
    }
    await pause(RETRY_MS, context.signal);
  }
}

/** As for `kubectl drain --ignore-daemonsets`. A mirror pod is owned by its node, and a finished pod takes no room. */
function isEvictable({ owner, requests, isTerminating }: PodState): boolean {
  return (requests !== undefined || isTerminating) && owner?.kind !== 'DaemonSet' && owner?.kind !== 'Node';
}
