import type { LivePod } from '../../api/object.js';
import { PODS } from '../../api/resource.js';
import { type Container, type ContainerStatus, RESIZE_PENDING, statusOf } from '../../api/status.js';
import { entryOf } from '../../maps.js';
import type { PodContext } from '../context.js';
import { CRASH_LOOP } from '../pod/back-off.js';
import { wantsResize } from '../pod/container-status.js';
import { EventRecorder, type EventDetails } from './event-recorder.js';

/** Has a kubelet's events recorded for each change of a pod on our nodes. */
export function reportPodEvents({ nodes, pods, scope }: PodContext, recorder: EventRecorder): void {
  const images = new Map<string, Set<string>>();
  nodes.subscribe({ onChange: ({ key, now }) => now ?? images.delete(key) });
  pods.subscribe({
    onChange({ before, now, isInitial }) {
      const host = now?.spec?.nodeName ?? '';
      if (!now || !nodes.cache.has(host) || scope.disregards(now.metadata)) return;
      const present = entryOf(images, host, () => new Set());
      const events = podEvents(before?.metadata.uid === now.metadata.uid ? before : undefined, now, present);
      if (!isInitial)
        for (const each of events) recorder.record(PODS, now.metadata, { component: 'kubelet', host }, each);
    },
  });
}

/** The events that a kubelet would record between two statuses. `images` holds the node's images, and gains those pulled. */
function podEvents(before: LivePod | undefined, now: LivePod, images: Set<string>): EventDetails[] {
  const { reason, message = '' } = now.status ?? {};
  const hasNewReason = reason !== undefined && reason !== before?.status?.reason;
  const isStopped =
    hasNewReason || (now.metadata.deletionTimestamp !== undefined && !before?.metadata.deletionTimestamp);
  const ofContainers = (['initContainers', 'containers', 'ephemeralContainers'] as const).flatMap((list) =>
    (now.spec?.[list] ?? []).flatMap((container: Container) => {
      const [was, is] = [before && statusOf(before, container.name), statusOf(now, container.name)];
      return [
        ...stopEvents(was, is, isStopped),
        ...(is?.containerID && is.containerID !== was?.containerID ? startEvents(container, images) : []),
        ...(is?.state?.waiting?.message === was?.state?.waiting?.message ? [] : waitEvents(now, is)),
      ].map((details) => ({ ...details, fieldPath: `spec.${list}{${container.name}}` }));
    }),
  );
  return [
    ...(hasNewReason
      ? [(reason.startsWith('OutOf') ? warning : normal)(reason, message.replace('Pod was rejected: ', ''))]
      : []),
    ...mountEvents(before, now),
    ...ofContainers,
    ...(before ? resizeEvents(before, now) : []),
  ];
}

function stopEvents(
  was: ContainerStatus | undefined,
  is: ContainerStatus | undefined,
  isPodStopped: boolean,
): EventDetails[] {
  if (!was?.state?.running) return [];
  if (isPodStopped) return [normal('Killing', `Stopping container ${was.name}`)];
  return is?.state?.running && is.containerID !== was.containerID
    ? [normal('Killing', `Container ${was.name} definition changed, will be restarted`)]
    : [];
}

function startEvents({ name, image = '', imagePullPolicy }: Container, images: Set<string>): EventDetails[] {
  const isPresent = imagePullPolicy === 'Never' || (imagePullPolicy !== 'Always' && images.has(image));
  images.add(image);
  return [
    ...(isPresent
      ? [normal('Pulled', `Container image "${image}" already present on machine`)]
      : [
          normal('Pulling', `Pulling image "${image}"`),
          normal('Pulled', `Successfully pulled image "${image}" in 0s (0s including waiting)`),
        ]),
    normal('Created', `Created container: ${name}`),
    normal('Started', `Started container ${name}`),
  ];
}

function waitEvents(
  { metadata: { name, namespace = '', uid } }: LivePod,
  status: ContainerStatus | undefined,
): EventDetails[] {
  const { reason, message = '' } = status?.state?.waiting ?? {};
  const subject = `container ${status?.name ?? ''} in pod ${name}_${namespace}(${uid})`;
  if (reason === CRASH_LOOP) return [warning('BackOff', `Back-off restarting failed ${subject}`)];
  return reason === 'CreateContainerConfigError' ? [warning('Failed', `Error: ${message}`)] : [];
}

function mountEvents(before: LivePod | undefined, now: LivePod): EventDetails[] {
  const [was, is] = [before, now].map((pod) => pod?.status?.containerStatuses?.[0]?.state?.waiting?.message);
  return is?.startsWith('MountVolume') && is !== was ? [warning('FailedMount', is)] : [];
}

function resizeEvents(before: LivePod, now: LivePod): EventDetails[] {
  const [was, is] = [before, now].map((pod) =>
    pod.status?.conditions?.find(({ type }) => type === RESIZE_PENDING),
  );
  if (is?.reason && is.reason !== was?.reason)
    return [warning(`Resize${is.reason}`, `Pod resize ${is.reason}: ${is.message ?? ''}`)];
  const isDone =
    now.metadata.generation === before.metadata.generation && wantsResize(before) && !wantsResize(now);
  return isDone ? [normal('ResizeCompleted', 'Pod resize completed')] : [];
}

function normal(reason: string, message: string): EventDetails {
  return { type: 'Normal', reason, message };
}

function warning(reason: string, message: string): EventDetails {
  return { type: 'Warning', reason, message };
}
