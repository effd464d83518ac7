import type { V1Container, V1ContainerStatus } from '@kubernetes/client-node';
import type { LiveNode, LivePod, Wire } from './object.js';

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

export type Container = Wire<V1Container>;
export type ContainerStatus = Wire<V1ContainerStatus>;

export function isSidecar({ restartPolicy }: Container): boolean {
  return restartPolicy === 'Always';
}

/** The containers that run for as long as the pod does: its sidecars, and its own. */
export function lastingContainers({ spec }: LivePod): Container[] {
  return [...(spec?.initContainers?.filter(isSidecar) ?? []), ...(spec?.containers ?? [])];
}

/** The statuses of a pod's init, regular and ephemeral containers, in the order in which they start. */
export function containerStatusesOf({ status }: LivePod): ContainerStatus[] {
  return [
    ...(status?.initContainerStatuses ?? []),
    ...(status?.containerStatuses ?? []),
    ...(status?.ephemeralContainerStatuses ?? []),
  ];
}

/** The status of the init, regular or ephemeral container of this name. */
export function statusOf(pod: LivePod, container: string): ContainerStatus | undefined {
  return containerStatusesOf(pod).find(({ name }) => name === container);
}

export const RESIZE_PENDING = 'PodResizePending';

/** The pod with the resources that it has been given, in place of those that it asks for. */
export function asAllocated(pod: LivePod): LivePod {
  const allocated = (container: Container): Container => ({
    ...container,
    resources: statusOf(pod, container.name)?.resources ?? container.resources,
  });
  const { containers = [], initContainers } = pod.spec ?? {};
  return {
    ...pod,
    spec: {
      ...pod.spec,
      containers: containers.map(allocated),
      initContainers: initContainers?.map(allocated),
    },
  };
}

/** The parts of `0/9 nodes are available: 3 Insufficient cpu, 6 Too many pods`. Any other message is one cause. */
export function schedulerCausesIn(reason: string): { nodes: number; cause: string }[] {
  const [, list] = /^0\/\d+ nodes are available: (.*)/s.exec(reason) ?? [];
  return (list?.split(/, (?=\d+ )/) ?? [reason]).map((part) => {
    const [, nodes = 1, cause = part] = (list && /^(\d+) (.*)/s.exec(part)) || [];
    return { nodes: Number(nodes), cause };
  });
}
