import { conditionOf, isFinished, isReady } from '../api/conditions.js';
import type { LivePod } from '../api/wire.js';
import { type Course, restartsOf, SUCCESS } from './lifecycle.js';
import { gatesAreOpen, type RunState } from './pod-status.js';

export type PodStep =
  { type: 'report'; runState: RunState } | { type: 'remove' } | { type: 'wait'; until: number };

/** The step that moves a pod on, or nothing when it is where it should be. `since` is when its present state began. */
export function nextPodStep(pod: LivePod, course: Course, since: number, now: number): PodStep | undefined {
  const after = (delay: number, step: PodStep): PodStep | undefined => {
    if (now >= since + delay) return step;
    return Number.isFinite(delay) ? { type: 'wait', until: since + delay } : undefined;
  };
  const report = (runState: RunState): PodStep => ({ type: 'report', runState });

  switch (stateOf(pod)) {
    case 'terminating': {
      const { finalizers, deletionGracePeriodSeconds: grace = 0 } = pod.metadata;
      // The Job controller holds a pod by a finalizer until it has a final phase.
      const mustEnd = Boolean(finalizers?.length) && !isFinished(pod);
      if (!mustEnd && grace === 0) return undefined;
      const delay = pod.status?.phase === 'Running' ? Math.min(course.terminationDelay, grace * 1000) : 0;
      return after(
        delay,
        mustEnd ? report({ name: 'finished', exit: { exitCode: 143, reason: 'Error' } }) : { type: 'remove' },
      );
    }
    case 'finished':
      return undefined;
    case 'pending':
      if (course.startDelay > 0 && !pod.status?.startTime) return report({ name: 'creating' });
      return after(course.startDelay, report({ name: 'running' }));
    case 'backOff':
      return after(backOffMs(restartsOf(pod)), report({ name: 'running' }));
    case 'running': {
      const policy = pod.spec?.restartPolicy ?? 'Always';
      const restarts = policy === 'Always' || (policy === 'OnFailure' && course.exit !== SUCCESS);
      const end = after(
        course.runTime,
        report({ name: restarts ? 'backOff' : 'finished', exit: course.exit }),
      );
      return end?.type !== 'report' && isStale(pod) ? report({ name: 'running' }) : end;
    }
  }
}

export function stateOf(pod: LivePod): 'pending' | 'running' | 'backOff' | 'finished' | 'terminating' {
  if (pod.metadata.deletionTimestamp) return 'terminating';
  if (isFinished(pod)) return 'finished';
  if (pod.status?.phase !== 'Running') return 'pending';
  return pod.status.containerStatuses?.[0]?.state?.waiting ? 'backOff' : 'running';
}

/** When the pod's present state began at the latest, by its own record, whose times have whole seconds. */
export function recordedSince(pod: LivePod): number {
  const { deletionTimestamp = '', deletionGracePeriodSeconds = 0 } = pod.metadata;
  const { state, lastState } = pod.status?.containerStatuses?.[0] ?? {};
  const time = deletionTimestamp
    ? Date.parse(deletionTimestamp) - deletionGracePeriodSeconds * 1000
    : Date.parse(
        state?.running?.startedAt ?? lastState?.terminated?.finishedAt ?? pod.status?.startTime ?? '',
      );
  return Number.isNaN(time) ? Infinity : time + 1000;
}

/** A kubelet restarts at once the first time, then after 10 s, doubling up to five minutes. */
function backOffMs(restarts: number): number {
  return restarts === 0 ? 0 : Math.min(10_000 * 2 ** (restarts - 1), 300_000);
}

/** After an outage, a readiness gate's change, or a new image. */
function isStale(pod: LivePod): boolean {
  const statuses = pod.status?.containerStatuses ?? [];
  return (
    isReady(pod) !== gatesAreOpen(pod) ||
    conditionOf(pod, 'ContainersReady') !== 'True' ||
    (pod.spec?.containers.some(
      ({ name, image }) => statuses.find((status) => status.name === name)?.image !== image,
    ) ??
      false)
  );
}
