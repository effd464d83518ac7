import { type Container, type ContainerStatus, lastingContainers, statusOf } from '../api/containers.js';
import type { LivePod } from '../api/wire.js';

export const RESIZE_PENDING = 'PodResizePending';

/** Which of a container's resources its spec has otherwise than its status. A server without resizing stores none there. */
export function resizedResources(
  { resources: wanted }: Container,
  status: ContainerStatus | undefined,
): string[] {
  const has = status?.resources;
  return ['cpu', 'memory'].filter(
    (name) =>
      has &&
      (has.requests?.[name] !== wanted?.requests?.[name] || has.limits?.[name] !== wanted?.limits?.[name]),
  );
}

export function wantsResize(pod: LivePod): boolean {
  return lastingContainers(pod).some(
    (container) => resizedResources(container, statusOf(pod, container.name)).length > 0,
  );
}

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
