import type { V1Container, V1ContainerStatus } from '@kubernetes/client-node';
import type { LivePod, Wire } from './wire.js';

export type Container = Wire<V1Container>;
export type ContainerStatus = Wire<V1ContainerStatus>;

export function isSidecar({ restartPolicy }: Container): boolean {
  return restartPolicy === 'Always';
}

/** The containers that run for as long as the pod does: its sidecars, and its own. */
export function lastingContainers({ spec }: LivePod): Container[] {
  return [...(spec?.initContainers?.filter(isSidecar) ?? []), ...(spec?.containers ?? [])];
}

/** Of init containers, the pod's own and ephemeral ones, which is the order in which they start. */
export function containerStatusesOf({ status }: LivePod): ContainerStatus[] {
  return [
    ...(status?.initContainerStatuses ?? []),
    ...(status?.containerStatuses ?? []),
    ...(status?.ephemeralContainerStatuses ?? []),
  ];
}

/** A container's name is unique in its pod, whatever its sort. */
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
