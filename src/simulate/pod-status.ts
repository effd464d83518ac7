import type { V1Container, V1ContainerStatus, V1PodCondition, V1PodStatus } from '@kubernetes/client-node';
import { conditionOf, timestamp } from '../api/conditions.js';
import type { LivePod, Wire } from '../api/wire.js';
import { type Exit, SUCCESS } from './lifecycle.js';

export type PodStatus = Wire<V1PodStatus>;
type ContainerStatus = Wire<V1ContainerStatus>;
type Condition = Wire<V1PodCondition>;

/** Where a pod's containers are. `backOff` is the pause between an exit and a restart. */
export type RunState = { name: 'creating' | 'running' } | { name: 'backOff' | 'finished'; exit: Exit };

export interface PodNetwork {
  hostIPs: string[];
  podIPs: string[];
}

/** The status that a kubelet would report in this state, as a merge patch. */
export function podStatus(
  pod: LivePod,
  runState: RunState,
  { hostIPs, podIPs }: PodNetwork,
  now: number,
): PodStatus {
  const time = timestamp(now);
  const { containers = [], initContainers } = pod.spec ?? {};
  const { containerStatuses, initContainerStatuses, startTime = time } = pod.status ?? {};
  const exit = 'exit' in runState ? runState.exit : SUCCESS;
  const phases = {
    creating: 'Pending',
    running: 'Running',
    backOff: 'Running',
    finished: exit.exitCode ? 'Failed' : 'Succeeded',
  };
  return {
    phase: phases[runState.name],
    startTime,
    conditions: podConditions(pod, runState, time),
    hostIP: hostIPs[0],
    hostIPs: hostIPs.map((ip) => ({ ip })),
    ...(podIPs.length > 0 && { podIP: podIPs[0], podIPs: podIPs.map((ip) => ({ ip })) }),
    initContainerStatuses: initContainers?.map((container) =>
      containerStatus(pod, container, initRunState(container, runState), initContainerStatuses, time, true),
    ),
    containerStatuses: containers.map((container) =>
      containerStatus(pod, container, runState, containerStatuses, time, false),
    ),
  };
}

/** The status of a pod whose node is down, as a strategic merge patch. */
export function unreadyStatus(now: number): PodStatus {
  return {
    conditions: [
      { type: 'Ready', status: 'False', reason: 'NodeNotReady', lastTransitionTime: timestamp(now) },
    ],
  };
}

/** Readiness gates are other controllers' to open. */
export function gatesAreOpen(pod: LivePod): boolean {
  return (
    pod.spec?.readinessGates?.every(({ conditionType }) => conditionOf(pod, conditionType) === 'True') ?? true
  );
}

/** Init containers finish at once. Sidecars run for as long as the pod does. */
function initRunState(container: V1Container, runState: RunState): RunState {
  if (runState.name === 'creating') return runState;
  return container.restartPolicy === 'Always' && runState.name !== 'finished'
    ? { name: 'running' }
    : { name: 'finished', exit: SUCCESS };
}

function containerStatus(
  pod: LivePod,
  { name, image = '' }: V1Container,
  runState: RunState,
  earlier: ContainerStatus[] | undefined,
  time: string,
  isInit: boolean,
): ContainerStatus {
  const before = earlier?.find((status) => status.name === name);
  const restarts = runState.name === 'running' && before?.state?.waiting?.reason === 'CrashLoopBackOff';
  const restartCount = (before?.restartCount ?? 0) + (restarts ? 1 : 0);
  const containerID = `fake://${pod.metadata.uid}-${name}-${restartCount}`;
  const idle = {
    name,
    image,
    imageID: '',
    restartCount,
    lastState: before?.lastState,
    ready: false,
    started: false,
  };
  const startedAt = before?.state?.running?.startedAt ?? time;
  const ended = (exit: Exit): ContainerStatus['state'] => ({
    terminated: before?.state?.terminated ?? { ...exit, startedAt, finishedAt: time, containerID },
  });
  switch (runState.name) {
    case 'creating':
      return {
        ...idle,
        state: { waiting: { reason: pod.spec?.initContainers ? 'PodInitializing' : 'ContainerCreating' } },
      };
    case 'running':
      return { ...idle, containerID, ready: true, started: true, state: { running: { startedAt } } };
    case 'backOff':
      return {
        ...idle,
        containerID,
        lastState: ended(runState.exit),
        state: { waiting: { reason: 'CrashLoopBackOff' } },
      };
    case 'finished':
      return { ...idle, containerID, ready: isInit, state: ended(runState.exit) };
  }
}

function podConditions(pod: LivePod, runState: RunState, time: string): Condition[] {
  const isRunning = runState.name === 'running';
  const isFinished = runState.name === 'finished';
  const notReady = !isFinished ? 'ContainersNotReady' : runState.exit.exitCode ? 'PodFailed' : 'PodCompleted';
  const wanted: [type: string, holds: boolean, reasonIfNot?: string][] = [
    ['PodReadyToStartContainers', runState.name !== 'creating' && !isFinished],
    ['Initialized', runState.name !== 'creating' || !pod.spec?.initContainers, 'ContainersNotInitialized'],
    ['Ready', isRunning && gatesAreOpen(pod), isRunning ? 'ReadinessGatesNotReady' : notReady],
    ['ContainersReady', isRunning, notReady],
    ['PodScheduled', true],
  ];
  const earlier = pod.status?.conditions ?? [];
  return [
    ...earlier.filter(({ type }) => !wanted.some(([ours]) => ours === type)),
    ...wanted.map(([type, holds, reason]): Condition => {
      const status = holds ? 'True' : 'False';
      const same = earlier.find((condition) => condition.type === type && condition.status === status);
      return {
        type,
        status,
        reason: holds ? undefined : reason,
        lastTransitionTime: same?.lastTransitionTime ?? time,
      };
    }),
  ];
}
