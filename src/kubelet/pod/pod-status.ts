import type { V1PodCondition, V1PodStatus } from '@kubernetes/client-node';
import type { LivePod, Wire } from '../../api/object.js';
import {
  conditionOf,
  timestamp,
  type Container,
  type ContainerStatus,
  isSidecar,
  RESIZE_PENDING,
} from '../../api/status.js';
import type { Cause, AdmissionResult, ContainerState } from './container-state.js';
import { containerStatus, NEVER_STARTED, type StatusReport } from './container-status.js';
import { SUCCESS } from './lifecycle.js';

export type PodStatus = Wire<V1PodStatus>;
type Condition = Wire<V1PodCondition>;

export interface PodNetwork {
  hostIPs: string[];
  podIPs: string[];
}

/** The status that a kubelet would report in this state, as a merge patch. */
export function podStatus(
  pod: LivePod,
  containerState: ContainerState,
  { hostIPs, podIPs }: PodNetwork,
  now: number,
  { resizeRefusal }: AdmissionResult = {},
): PodStatus {
  const time = timestamp(now);
  const outline = {
    phase: phaseOf(containerState),
    ...('cause' in containerState && containerState.cause),
    observedGeneration: pod.metadata.generation,
    startTime: pod.status?.startTime ?? time,
  };
  if (containerState.name === 'rejected') return outline;

  const { containers = [], initContainers, ephemeralContainers } = pod.spec ?? {};
  const report = { pod, time, keepsSize: resizeRefusal !== undefined };
  return {
    ...outline,
    conditions: podConditions(pod, containerState, time, resizeRefusal),
    hostIP: hostIPs[0],
    hostIPs: hostIPs.map((ip) => ({ ip })),
    ...(podIPs.length > 0 && { podIP: podIPs[0], podIPs: podIPs.map((ip) => ({ ip })) }),
    initContainerStatuses: initContainers?.map((container) => initStatus(container, containerState, report)),
    containerStatuses: containers.map((container) => containerStatus(container, containerState, report)),
    ephemeralContainerStatuses: ephemeralContainers?.map((container) => ({
      ...containerStatus(container, besideMain(containerState), report),
      ready: false,
    })),
  };
}

const NODE_DOWN = 'NodeNotReady';

/** The status of a pod whose node is down, as a strategic merge patch. */
export function unreadyStatus(now: number): PodStatus {
  return {
    conditions: [{ type: 'Ready', status: 'False', reason: NODE_DOWN, lastTransitionTime: timestamp(now) }],
  };
}

/** The strategic merge patch that undoes `unreadyStatus`. Undefined if there is nothing to undo. */
export function readyAgainStatus({ status }: LivePod, now: number): object | undefined {
  const isDown = status?.conditions?.some(({ type, reason }) => type === 'Ready' && reason === NODE_DOWN);
  const ready = { type: 'Ready', status: 'True', reason: null, lastTransitionTime: timestamp(now) };
  return isDown && status?.phase === 'Running' ? { conditions: [ready] } : undefined;
}

/** Whether every readiness gate of a pod is True. Other controllers set those conditions. */
export function gatesAreOpen(pod: LivePod): boolean {
  return (
    pod.spec?.readinessGates?.every(({ conditionType }) => conditionOf(pod, conditionType) === 'True') ?? true
  );
}

function phaseOf(containerState: ContainerState): string {
  if (containerState.name === 'finished') return containerState.exit.exitCode ? 'Failed' : 'Succeeded';
  return { rejected: 'Failed', creating: 'Pending', running: 'Running', backOff: 'Running' }[
    containerState.name
  ];
}

/** The status of an init container. All but sidecars finish at once. */
function initStatus(
  container: Container,
  containerState: ContainerState,
  report: StatusReport,
): ContainerStatus {
  const own = besideMain(containerState);
  if (isSidecar(container) || !hasStarted(own)) return containerStatus(container, own, report);
  return { ...containerStatus(container, { name: 'finished', exit: SUCCESS }, report), ready: true };
}

/** The state of sidecars and ephemeral containers, which run for as long as the pod does and do not crash with it. */
function besideMain(containerState: ContainerState): ContainerState {
  if (containerState.name === 'backOff') return { name: 'running', unready: [] };
  return containerState.name === 'finished' && hasStarted(containerState)
    ? { name: 'finished', exit: SUCCESS }
    : containerState;
}

function hasStarted(containerState: ContainerState): boolean {
  return containerState.name === 'finished'
    ? containerState.exit !== NEVER_STARTED
    : containerState.name !== 'creating';
}

function podConditions(
  pod: LivePod,
  containerState: ContainerState,
  time: string,
  resizeRefusal: Cause | undefined,
): Condition[] {
  const unready = unreadiness(pod, containerState);
  const isInitialized = hasStarted(containerState) || !pod.spec?.initContainers;
  const ours: [type: string, holds: boolean, cause?: Partial<Cause>][] = [
    ['PodReadyToStartContainers', containerState.name === 'running' || containerState.name === 'backOff'],
    ['Initialized', isInitialized, isInitialized ? undefined : { reason: 'ContainersNotInitialized' }],
    [
      'Ready',
      !unready && gatesAreOpen(pod),
      unready ?? (gatesAreOpen(pod) ? undefined : { reason: 'ReadinessGatesNotReady' }),
    ],
    ['ContainersReady', !unready, unready],
    ['PodScheduled', true],
  ];
  if (resizeRefusal) ours.unshift([RESIZE_PENDING, true, resizeRefusal]);
  const earlier = pod.status?.conditions ?? [];
  return [
    ...earlier.filter(({ type }) => type !== RESIZE_PENDING && !ours.some(([own]) => own === type)),
    ...ours.map(([type, holds, cause]): Condition => {
      const status = holds ? 'True' : 'False';
      const same = earlier.find((condition) => condition.type === type && condition.status === status);
      return {
        ...{ type, status, ...cause },
        observedGeneration: pod.metadata.generation,
        lastTransitionTime: same?.lastTransitionTime ?? time,
      };
    }),
  ];
}

/** Why the containers are not all ready, if they are not. */
function unreadiness({ spec }: LivePod, containerState: ContainerState): Partial<Cause> | undefined {
  if (containerState.name === 'finished')
    return { reason: containerState.exit.exitCode ? 'PodFailed' : 'PodCompleted' };
  const names =
    containerState.name === 'running'
      ? containerState.unready
      : (spec?.containers.map(({ name }) => name) ?? []);
  if (names.length === 0) return undefined;
  return { reason: 'ContainersNotReady', message: `containers with unready status: [${names.join(' ')}]` };
}
