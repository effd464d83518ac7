import type { LivePod } from '../../api/object.js';
import { isFinished } from '../../api/status.js';
import type { Exit } from './lifecycle.js';

/** Why a kubelet does not do what a pod asks, in its own words. */
export interface Cause {
  reason: string;
  message: string;
}

/** Where a pod's containers are. */
export type ContainerState =
  | { name: 'rejected'; cause: Cause }
  | { name: 'creating'; hold?: Cause }
  /** `unready` names the containers that are not ready yet. */
  | { name: 'running'; unready: string[] }
  /** The pause between an exit and a restart. */
  | { name: 'backOff'; exit: Exit; delayMs: number }
  | { name: 'finished'; exit: Exit; cause?: Cause };

/** The result of the kubelet's admission of a pod. */
export interface AdmissionResult {
  /** Why the node rejects the pod. */
  rejection?: Cause;
  /** Why the pod has to keep the size that it has. */
  resizeRefusal?: Cause;
  /** What the pod lacks to start. */
  hold?: Cause;
}

export function stateOf(pod: LivePod): 'pending' | 'running' | 'backOff' | 'finished' | 'terminating' {
  if (pod.metadata.deletionTimestamp) return 'terminating';
  if (isFinished(pod)) return 'finished';
  if (pod.status?.phase !== 'Running') return 'pending';
  const { waiting, terminated } = pod.status.containerStatuses?.[0]?.state ?? {};
  return (waiting ?? terminated) ? 'backOff' : 'running';
}

/** When the pod's present state began at the latest, by its own record, whose times have whole seconds. */
export function recordedSince({ metadata, status }: LivePod): number {
  const { deletionTimestamp, deletionGracePeriodSeconds = 0 } = metadata;
  if (deletionTimestamp) return Date.parse(deletionTimestamp) - deletionGracePeriodSeconds * 1000 + 1000;
  const times = (status?.containerStatuses ?? []).flatMap(
    ({ state, lastState }) =>
      state?.running?.startedAt ?? (state?.terminated ?? lastState?.terminated)?.finishedAt ?? [],
  );
  const latest = times.sort().at(-1) ?? status?.startTime;
  return latest === undefined ? Infinity : Date.parse(latest) + 1000;
}

/** Whether the pod has gone on to another state, or one of its containers to another run. */
export function hasMovedOn(before: LivePod, now: LivePod): boolean {
  const runsOf = ({ status }: LivePod): number =>
    status?.containerStatuses?.reduce((sum, { restartCount }) => sum + restartCount, 0) ?? 0;
  return stateOf(before) !== stateOf(now) || runsOf(before) !== runsOf(now);
}
