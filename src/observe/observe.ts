import { NODES, PODS, type Resource } from '../api/resource.js';
import { ClusterError } from '../errors.js';
import { unless } from '../kube/api-error.js';
import { type Client, pause } from '../kube/client.js';
import { wherePermitted } from '../kube/confinement.js';
import { Informer } from '../kube/informer.js';
import type { Picker } from '../kube/list.js';
import { withTasks } from '../tasks.js';
import { nodeState } from './node-state.js';
import { podState } from './pod-state.js';
import { Timeline } from './timeline.js';
import type { Fold, ObjectTransition } from './transition.js';
import { type LiveWorkload, workloadState } from './workload-state.js';

/** What to observe. */
export interface View {
  /** Nodes, Pods, or any of the `WORKLOADS`. An optional one is left out for a user who may not list it. */
  subjects: { resource: Resource; labelSelector?: string; isOptional?: boolean }[];
  /** Where to look, for a user who may not list across the cluster. */
  namespaces?: string[];
  /** Lets a user who may list but not watch observe too, with coarser times. */
  mayPoll?: boolean;
}

/**
 * Waits until `isDone`, and says whether it is. The time-out, the client's signal and a failure end it sooner.
 * It gives neither answer while the cluster is out of sight, and throws if that lasts to the end.
 */
export type Until = (isDone: () => boolean, timeoutMs?: number) => Promise<boolean>;

const CHECK_MS = 20;

/** Gives the folds all that is there, then starts `work`, and gives them each change for as long as it lasts. */
export function observe<T>(
  client: Client,
  view: View,
  folds: Fold[],
  work: (until: Until) => Promise<T>,
): Promise<T> {
  return withTasks(client.signal, async ({ signal, start }) => {
    const informers = await feed({ ...client, signal }, view, folds);
    let trouble = 'no reply';
    for (const informer of informers) {
      informer.subscribe({
        onTrouble(error) {
          trouble = error.message;
          if (error.fatal) start(Promise.reject(error));
        },
      });
      start(informer.follow());
    }
    return work(async (isDone, timeoutMs = Infinity) => {
      const deadline = performance.now() + timeoutMs;
      for (;;) {
        const isInSight = informers.every(({ isFresh }) => isFresh);
        if (isInSight && isDone()) return true;
        if (signal.aborted || performance.now() >= deadline) {
          if (isInSight) return false;
          throw new ClusterError(`the cluster could not be watched: ${trouble}`);
        }
        await pause(CHECK_MS, signal);
      }
    });
  });
}

/** Gives the folds all that is there, and watches nothing. */
export async function observeOnce(client: Client, view: View, folds: Fold[]): Promise<void> {
  await feed(client, view, folds);
}

async function feed(client: Client, view: View, folds: Fold[]): Promise<Informer<unknown>[]> {
  const { subjects, namespaces = [], mayPoll } = view;
  const sources = await Promise.all(
    subjects.map(async ({ resource, labelSelector, isOptional }) => {
      const { type, keep } = readingOf(resource);
      const listing = wherePermitted(resource, namespaces, (namespace) =>
        Informer.list(client, resource, { query: { namespace, labelSelector }, keep, mayPoll }),
      );
      const informers = (await unless(isOptional ? [403] : [], listing)) ?? [];
      return informers.map((informer) => ({ type, kind: resource.kind, informer }));
    }),
  );

  const seesAllNodes = subjects.some(({ resource, labelSelector }) => resource === NODES && !labelSelector);
  const timeline = new Timeline(folds, seesAllNodes);
  return sources.flat().map(({ type, kind, informer }) => {
    informer.subscribe({
      onChange: (change) =>
        timeline.add({ ...change, type, kind, at: performance.now() } as ObjectTransition),
      onGap: (since) => timeline.add({ type: 'gap', kind, since, at: performance.now() }),
    });
    return informer;
  });
}

function readingOf(resource: Resource): { type: ObjectTransition['type']; keep: Picker<unknown> } {
  if (resource === NODES) return { type: 'node', keep: nodeState };
  if (resource === PODS) return { type: 'pod', keep: podState };
  return { type: 'workload', keep: (workload: LiveWorkload) => workloadState(resource.kind, workload) };
}
