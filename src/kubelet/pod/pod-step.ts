import type { LivePod } from '../../api/object.js';
import {
  conditionOf,
  isFinished,
  isReady,
  type Container,
  lastingContainers,
  RESIZE_PENDING,
  statusOf,
} from '../../api/status.js';
import { backOffMsOf, nextBackOffMs } from './back-off.js';
import { type Cause, type AdmissionResult, type ContainerState, stateOf } from './container-state.js';
import { mustReplace, NEVER_STARTED, wantsResize } from './container-status.js';
import { alwaysRestarts, type PodTimings, type Exit, SUCCESS } from './lifecycle.js';
import { gatesAreOpen } from './pod-status.js';

export type PodStep =
  { type: 'report'; containerState: ContainerState } | { type: 'remove' } | { type: 'wait'; until: number };

/** A pod at one moment. `since` is when its present state began. */
export interface PodSnapshot extends AdmissionResult {
  pod: LivePod;
  timings: PodTimings;
  since: number;
  now: number;
}

const TERMINATED: Exit = { exitCode: 143, reason: 'Error' };
const KILLED: Exit = { exitCode: 137, reason: 'Error' };
const OVERDUE: Cause = {
  reason: 'DeadlineExceeded',
  message: 'Pod was active on the node longer than the specified deadline',
};

/** The step that moves a pod on, or undefined when it is where it should be. */
export function nextPodStep(snapshot: PodSnapshot): PodStep | undefined {
  const { pod, now } = snapshot;
  const state = stateOf(pod);
  if (state === 'finished') return undefined;
  const changes =
    state === 'terminating' ? NEXT_CHANGES[state](snapshot) : [expiry(pod), ...NEXT_CHANGES[state](snapshot)];
  // The change that fell due first wins, however late the pod is reconciled.
  const [next] = changes.sort((a, b) => (a.at < b.at ? -1 : Number(a.at > b.at)));
  if (!next || next.at === Infinity) return undefined;
  if (next.at > now) return { type: 'wait', until: next.at };
  return next.to === 'gone' ? { type: 'remove' } : { type: 'report', containerState: next.to };
}

/** A change that a pod has ahead of it, and its time. */
interface PendingChange {
  at: number;
  to: ContainerState | 'gone';
}

const NEXT_CHANGES: Record<
  'pending' | 'running' | 'backOff' | 'terminating',
  (snapshot: PodSnapshot) => PendingChange[]
> = {
  pending(snapshot) {
    const { pod, timings, since, now, rejection, hold } = snapshot;
    if (rejection) return [{ at: now, to: { name: 'rejected', cause: rejection } }];
    const start = { at: hold ? Infinity : since + timings.startDelay, to: running(snapshot, 0) };
    const isReported =
      pod.status?.startTime && pod.status.containerStatuses?.[0]?.state?.waiting?.message === hold?.message;
    return isReported || start.at <= now ? [start] : [{ at: now, to: { name: 'creating', hold } }];
  },

  running(snapshot) {
    const { pod, timings, since, now } = snapshot;
    const { exit } = timings;
    const restarts = alwaysRestarts(pod) || (pod.spec?.restartPolicy === 'OnFailure' && exit !== SUCCESS);
    const delayMs = nextBackOffMs(pod.status?.containerStatuses?.[0], now);
    const present = running(snapshot, now - since);
    const unready = lastingContainers(pod).filter(({ name }) => present.unready.includes(name));
    const readyAt = since + Math.min(...unready.map(timings.readyDelay));
    return [
      {
        at: since + timings.runTime,
        to: restarts ? { name: 'backOff', exit, delayMs } : { name: 'finished', exit },
      },
      { at: isStale(snapshot, present.unready) ? now : readyAt, to: present },
    ];
  },

  backOff(snapshot) {
    const { pod, since } = snapshot;
    const hasNewImage = pod.spec?.containers.some(({ name, image }) => statusOf(pod, name)?.image !== image);
    const delayMs = hasNewImage ? 0 : backOffMsOf(pod.status?.containerStatuses?.[0]);
    return [{ at: since + delayMs, to: running(snapshot, 0) }];
  },

  terminating({ pod, timings, since, now }) {
    const { finalizers, deletionGracePeriodSeconds: grace = 0 } = pod.metadata;
    // With no grace period it is gone already, unless a finalizer such as a Job's waits for its last phase.
    if (grace === 0 && (isFinished(pod) || !finalizers?.length)) return [];
    if (isFinished(pod)) return [{ at: now, to: 'gone' }];
    if (pod.status?.phase !== 'Running') return [{ at: now, to: { name: 'finished', exit: NEVER_STARTED } }];
    // A long-running container exits with 0 on SIGTERM. A task that is cut short has failed.
    const exit =
      timings.terminationDelay > grace * 1000 ? KILLED : alwaysRestarts(pod) ? SUCCESS : TERMINATED;
    return [{ at: since + Math.min(timings.terminationDelay, grace * 1000), to: { name: 'finished', exit } }];
  },
};

/** The end of a pod's activeDeadlineSeconds. A second is added, since the start time is rounded down. */
function expiry({ spec, status }: LivePod): PendingChange {
  const { activeDeadlineSeconds: seconds } = spec ?? {};
  const at = seconds && status?.startTime ? Date.parse(status.startTime) + 1000 * (seconds + 1) : Infinity;
  return {
    at,
    to: { name: 'finished', exit: status?.phase === 'Running' ? TERMINATED : NEVER_STARTED, cause: OVERDUE },
  };
}

/** The state of a pod whose latest container has run for `ageMs`. */
function running(
  { pod, timings, resizeRefusal }: PodSnapshot,
  ageMs: number,
): ContainerState & { name: 'running' } {
  const isUnready = (container: Container): boolean => {
    const status = statusOf(pod, container.name);
    if (mustReplace(container, status, resizeRefusal !== undefined)) return timings.readyDelay(container) > 0;
    return !status?.ready && timings.readyDelay(container) > ageMs;
  };
  const unready = lastingContainers(pod).filter(isUnready);
  return { name: 'running', unready: unready.map(({ name }) => name) };
}

/** Whether a running pod's status is out of date, as after an outage or a change of its spec, a readiness gate or its node. */
function isStale({ pod, resizeRefusal }: PodSnapshot, unready: string[]): boolean {
  const { generation } = pod.metadata;
  // An older API server does not store observedGeneration.
  const { observedGeneration = generation, conditions } = pod.status ?? {};
  const areAllReady = unready.length === 0;
  return (
    observedGeneration !== generation ||
    isReady(pod) !== (areAllReady && gatesAreOpen(pod)) ||
    (conditionOf(pod, 'ContainersReady') === 'True') !== areAllReady ||
    lastingContainers(pod).some(({ name, image }) => {
      const status = statusOf(pod, name);
      return !status || status.image !== image || status.ready === unready.includes(name);
    }) ||
    (pod.spec?.ephemeralContainers?.some(({ name }) => !statusOf(pod, name)) ?? false) ||
    conditions?.find(({ type }) => type === RESIZE_PENDING)?.reason !== resizeRefusal?.reason ||
    (!resizeRefusal && wantsResize(pod))
  );
}
