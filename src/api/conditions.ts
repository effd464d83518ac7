import type { LiveNode, LivePod } from './wire.js';

/** `True`, `False` or `Unknown`; nothing if the object has no such condition. */
export function conditionOf(object: LiveNode | LivePod, type: string): string | undefined {
  return object.status?.conditions?.find((condition) => condition.type === type)?.status;
}

export function isReady(object: LiveNode | LivePod): boolean {
  return conditionOf(object, 'Ready') === 'True';
}

export function isFinished(pod: LivePod): boolean {
  return pod.status?.phase === 'Succeeded' || pod.status?.phase === 'Failed';
}

/** Why a pod is pending, in words that are the same for pods that wait alike. */
export function pendingReason(pod: LivePod): string {
  if (pod.spec?.nodeName) {
    const waiting = pod.status?.containerStatuses?.find(({ state }) => state?.waiting?.message)?.state
      ?.waiting;
    return `bound to a node, but not started${waiting?.message ? `: ${waiting.message}` : ''}`;
  }
  const scheduled = pod.status?.conditions?.find(({ type }) => type === 'PodScheduled');
  // What follows the first sentence is about preemption, and doubles the length without saying more.
  const reason = scheduled?.message?.replace(/\.(\s+(no new claims|preemption:).*|\s*)$/s, '');
  return reason ?? 'not yet seen by a scheduler';
}

/** Kubernetes' times have whole seconds. */
export function timestamp(ms: number): string {
  return `${new Date(ms).toISOString().slice(0, 19)}Z`;
}
