import { type Container, type ContainerStatus, lastingContainers, statusOf } from '../../api/containers.js';
import type { LivePod } from '../../api/wire.js';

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
