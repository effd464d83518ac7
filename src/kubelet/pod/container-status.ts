import { hash } from 'node:crypto';
import type { LivePod } from '../../api/object.js';
import { type Container, type ContainerStatus, lastingContainers, statusOf } from '../../api/status.js';
import { CRASH_LOOP, describeBackOff } from './back-off.js';
import type { ContainerState } from './container-state.js';
import { type Exit, SUCCESS } from './lifecycle.js';

/** One report of a pod's status. */
export interface StatusReport {
  pod: LivePod;
  time: string;
  /** Whether the containers keep the resources that they have, whatever the spec now asks. */
  keepsSize: boolean;
}

export function containerStatus(
  container: Container,
  containerState: ContainerState,
  report: StatusReport,
): ContainerStatus {
  const { pod, time, keepsSize } = report;
  const { name } = container;
  const before = statusOf(pod, name);
  const isReplaced = containerState.name === 'running' && mustReplace(container, before, keepsSize);
  const hasRun = before?.containerID !== undefined;
  const starts = containerState.name === 'running' && (isReplaced || !before?.state?.running);
  const restartCount = (before?.restartCount ?? 0) + Number(starts && hasRun);
  // A container that is not started anew is still of the image that it had.
  const image = (hasRun && !starts ? before.image : container.image) ?? '';
  const containerID =
    hasRun && !starts
      ? before.containerID
      : `containerd://${hash('sha256', `${pod.metadata.uid} ${name} ${restartCount}`)}`;
  const resources = (keepsSize ? before?.resources : undefined) ?? container.resources ?? {};
  const idle = {
    ...{ name, image, restartCount, resources },
    allocatedResources: resources.requests,
    imageID: imageIdOf(image),
    containerID,
    lastState: before?.lastState,
    ready: false,
    started: false,
  };
  const startedAt = before?.state?.running?.startedAt ?? time;
  const ended = (exit: Exit): ContainerStatus['state'] => ({
    terminated: before?.state?.terminated ?? {
      ...exit,
      startedAt,
      finishedAt: time,
      containerID: before?.containerID ?? containerID,
    },
  });

  switch (containerState.name) {
    case 'rejected':
    case 'creating': {
      const hold = containerState.name === 'creating' ? containerState.hold : undefined;
      const reason = pod.spec?.initContainers ? 'PodInitializing' : 'ContainerCreating';
      return { ...idle, imageID: '', containerID: undefined, state: { waiting: hold ?? { reason } } };
    }
    case 'running':
      return {
        ...idle,
        lastState: isReplaced || before?.state?.terminated ? ended(SUCCESS) : before?.lastState,
        ready: !containerState.unready.includes(name),
        started: !(container.startupProbe && containerState.unready.includes(name)),
        state: { running: { startedAt: starts ? time : startedAt } },
      };
    case 'backOff': {
      const { exit, delayMs } = containerState;
      if (delayMs === 0) return { ...idle, state: ended(exit) };
      const message = describeBackOff(delayMs, name, pod.metadata);
      return { ...idle, lastState: ended(exit), state: { waiting: { reason: CRASH_LOOP, message } } };
    }
    case 'finished': {
      if (containerState.exit === NEVER_STARTED)
        return { ...idle, imageID: '', containerID: undefined, state: { terminated: NEVER_STARTED } };
      const isBackingOff = hasRun && before.state?.waiting;
      return isBackingOff
        ? { ...idle, lastState: {}, state: before.lastState }
        : { ...idle, state: ended(containerState.exit) };
    }
  }
}

/** How a kubelet reports the containers of a pod that ended before they began. */
export const NEVER_STARTED: Exit = { exitCode: 137, reason: 'ContainerStatusUnknown' };

/** Whether a running container has to be restarted, for a new image or for a resize that its policy wants so. */
export function mustReplace(
  container: Container,
  status: ContainerStatus | undefined,
  keepsSize: boolean,
): boolean {
  if (!status?.state?.running) return false;
  const resized = keepsSize ? [] : resizedResources(container, status);
  return (
    status.image !== container.image ||
    (container.resizePolicy?.some(
      ({ resourceName, restartPolicy }) =>
        restartPolicy === 'RestartContainer' && resized.includes(resourceName),
    ) ??
      false)
  );
}

function imageIdOf(image: string): string {
  const [reference = '', digest = `sha256:${hash('sha256', image)}`] = image.split('@');
  return `${reference.replace(/:[^/]*$/, '')}@${digest}`;
}

/** The resources in which a container's spec differs from its status. A server without in-place resize gives none. */
function resizedResources({ resources: wanted }: Container, status: ContainerStatus | undefined): string[] {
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
