import type { LivePod } from '../api/object.js';
import { DAEMON_SETS, NODES, PODS, type Resource } from '../api/resource.js';
import { pollUntil } from '../clock.js';
import { ClusterError } from '../errors.js';
import { unless } from '../kube/http/api-error.js';
import type { Client } from '../kube/http/client.js';
import { type Picker, wherePermitted } from '../kube/list.js';
import { Informer } from '../kube/watch/informer.js';
import type { Warn } from '../message.js';
import { withTasks } from '../tasks.js';
import { nodeState } from './node-state.js';
import { podState, type PodState } from './pod-state.js';
import { Timeline } from './timeline.js';
import { type Tracked, trackedStateOf } from './tracked.js';
import type { Fold, Gap, ObjectTransition } from './transition.js';
import { type LiveWorkload, workloadState } from './workload-state.js';

/** The objects to observe. */
export interface View {
  /** Nodes, Pods, or any of the `WORKLOADS`. An optional one is left out for a user who may not list it. */
  subjects: { resource: Resource; labelSelector?: string; isOptional?: boolean }[];
  /** Objects of any kind. Their transitions come beside those that `subjects` may give for the same objects. */
  tracked?: Tracked[];
  /** Where to look, for a user who may not list across the cluster. */
  namespaces?: string[];
  /** Look in this namespace alone. */
  onlyNamespace?: string;
  keepsPodLabels?: boolean;
  /** Lets a user who may list but not watch observe too, with coarser times. */
  mayPoll?: boolean;
  /** Make the first lists from the API server's cache, for a caller that can bear its lag or knows that it has none. */
  fromCache?: boolean;
}

/**
 * Waits until `isDone`, and returns whether it is. The time-out, either signal and a failure end it sooner.
 * It gives neither answer while the cluster is out of sight, and throws if that lasts to the end.
 */
export type Until = (isDone: () => boolean, timeoutMs?: number, signal?: AbortSignal) => Promise<boolean>;

/** What an observer can tell of its own watching. */
export interface WatchStatus {
  /** Whether this resource is observed. An optional one may not be. */
  has: (resource: Resource) => boolean;
  /** The gaps that have not ended yet. */
  openGaps: () => Gap[];
  /** Waits until the folds have received every change so far. It ends as `Until` does. */
  catchUp: (timeoutMs?: number, signal?: AbortSignal) => Promise<boolean>;
}

interface Source {
  resource: Resource;
  informer: Informer<unknown>;
}

const CHECK_MS = 20;

/** Passes the existing objects to the folds, starts `work`, and passes on each change for as long as that lasts. */
export function observe<T>(
  client: Client,
  view: View,
  folds: Fold[],
  work: (until: Until, watches: WatchStatus, signal: AbortSignal) => Promise<T>,
): Promise<T> {
  return withTasks(client.signal, async ({ signal, start }) => {
    const sources = await feed({ ...client, signal }, view, folds);
    let trouble = 'no reply';
    for (const { informer } of sources) {
      informer.subscribe({
        onTrouble(error) {
          trouble = error.message;
          if (error.fatal) start(Promise.reject(error));
        },
      });
      start(informer.follow());
    }
    const until: Until = async (isDone, timeoutMs, own) => {
      const isFresh = (): boolean => sources.every(({ informer }) => informer.isFresh);
      const polling = {
        intervalMs: CHECK_MS,
        timeoutMs,
        signal: own ? AbortSignal.any([signal, own]) : signal,
      };
      if (await pollUntil(() => isFresh() && isDone(), polling)) return true;
      if (isFresh()) return false;
      throw new ClusterError(`the cluster could not be watched: ${trouble}`);
    };
    return work(until, watchStatusOf(sources, until), signal);
  });
}

/** Passes the existing objects to the folds, without a watch. */
export async function observeOnce(client: Client, view: View, folds: Fold[]): Promise<void> {
  await feed(client, view, folds);
}

function watchStatusOf(sources: Source[], until: Until): WatchStatus {
  return {
    has: (wanted) => sources.some(({ resource }) => resource === wanted),
    openGaps: () =>
      sources.flatMap(({ resource: { kind }, informer: { outOfTouchSince: since } }) =>
        since === undefined ? [] : { type: 'gap', kind, since, at: performance.now() },
      ),
    async catchUp(timeoutMs, signal) {
      const marks = await Promise.all(sources.map(({ informer }) => informer.markPresent()));
      return until(() => marks.every((isReached) => isReached()), timeoutMs, signal);
    },
  };
}

async function feed(client: Client, view: View, folds: Fold[]): Promise<Source[]> {
  const { namespaces = [], mayPoll, fromCache } = view;
  const subjects = [
    ...view.subjects.map((subject) => ({ ...subject, ...readingOf(subject.resource, view) })),
    ...(view.tracked ?? []).map((tracked) => ({
      ...tracked,
      isOptional: false,
      type: 'tracked' as const,
      keep: trackedStateOf(tracked),
    })),
  ];
  const listed = await Promise.all(
    subjects.map(async ({ resource, labelSelector, isOptional, type, keep }) => {
      const listing = wherePermitted(resource, namespaces, (namespace = view.onlyNamespace) =>
        Informer.list<unknown>(client, resource, {
          query: { namespace, labelSelector, fromCache },
          keep,
          mayPoll,
        }),
      );
      const informers = (await unless(isOptional ? [403] : [], listing)) ?? [];
      return informers.map((informer) => ({ type, resource, labelSelector, informer }));
    }),
  );
  const sources = listed.flat();
  const seesAllNodes = sources.some(({ resource, labelSelector }) => resource === NODES && !labelSelector);
  const timeline = new Timeline(folds, seesAllNodes);
  for (const { type, resource, informer } of sources) {
    const { kind } = resource;
    informer.subscribe({
      onChange: (change) =>
        timeline.add({ ...change, type, kind, at: performance.now() } as ObjectTransition),
      onGap: (since) => timeline.add({ type: 'gap', kind, since, at: performance.now() }),
    });
  }
  return sources;
}

function readingOf(
  resource: Resource,
  { keepsPodLabels }: View,
): { type: ObjectTransition['type']; keep: Picker<unknown> } {
  if (resource === NODES) return { type: 'node', keep: nodeState };
  const labelled = (pod: LivePod): PodState => ({ ...podState(pod), labels: pod.metadata.labels });
  if (resource === PODS) return { type: 'pod', keep: keepsPodLabels ? labelled : podState };
  return {
    type: 'workload',
    keep: (workload: LiveWorkload) => workloadState(resource.kind, workload, keepsPodLabels),
  };
}

/** The time that a controller gets to bring its status up to date with what we have seen. */
const CATCH_UP_MS = 1000;

/** Whether a status in this view may look complete too early. A DaemonSet counts only the nodes that its controller has seen. */
export function mayLag({ subjects }: View): boolean {
  return subjects.some(({ resource }) => resource === DAEMON_SETS);
}

/** As `until`, but if a status may lag, `isDone` must also have held for a moment. */
export function untilSettled(
  until: Until,
  isDone: () => boolean,
  lags: boolean,
  timeoutMs?: number,
): Promise<boolean> {
  let doneSince = Infinity;
  return until(() => {
    const now = performance.now();
    doneSince = isDone() ? Math.min(doneSince, now) : Infinity;
    return now - doneSince >= (lags ? CATCH_UP_MS : 0);
  }, timeoutMs);
}

/** A fold that warns of each gap in a watch, since times measured across one may be too long. */
export function warnOfGaps(onWarning: Warn | undefined): Fold {
  return {
    add(transition) {
      if (transition.type !== 'gap') return;
      const seconds = ((transition.at - transition.since) / 1000).toFixed(1);
      onWarning?.(
        `the watch of ${transition.kind}s broke off for ${seconds} s, so times may be that much too long`,
      );
    },
  };
}
