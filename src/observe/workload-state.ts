import type { V1DaemonSet, V1Deployment, V1Job, V1ReplicaSet, V1StatefulSet } from '@kubernetes/client-node';
import type { LiveMetadata, TextMap, Wire } from '../api/object.js';
import { fleetOf } from '../fleet/labels.js';
import { formatCount } from '../message.js';

/** What an observer keeps of one of the `WORKLOADS`. */
export interface WorkloadState {
  uid: string;
  fleet?: string;
  /** The numbers of wanted and ready pods, as the workload's controller counts them. */
  wanted: number;
  ready: number;
  /** What keeps the workload from having all its pods ready or, if it is a Job, from running. */
  obstacle?: string;
  /** Whether the obstacle is there for good. */
  hasFailed: boolean;
  /** A Job that has ended, well or not. */
  isFinished?: boolean;
  /** Present while a Job is suspended, as one in a queue is: the time of its creation, by the server's clock. */
  heldSince?: string;
  /** Of a Job: the priority class of its pods and, if the view has `keepsPodLabels`, its labels over those of its pods. */
  priorityClass?: string;
  labels?: TextMap;
  isTerminating: boolean;
}

export interface LiveWorkload {
  metadata: LiveMetadata;
}

export function workloadState(kind: string, workload: LiveWorkload, keepsLabels = false): WorkloadState {
  const { uid, generation = 0, deletionTimestamp } = workload.metadata;
  const identity = { uid, fleet: fleetOf(workload.metadata), isTerminating: deletionTimestamp !== undefined };
  if (kind === 'Job') {
    const { suspend, template } = (workload as Wire<V1Job>).spec ?? {};
    const heldSince = suspend ? (workload.metadata.creationTimestamp ?? '') : undefined;
    const labels = keepsLabels ? { ...template?.metadata?.labels, ...workload.metadata.labels } : undefined;
    const priorityClass = template?.spec?.priorityClassName;
    return { ...identity, ...jobState(workload as Wire<V1Job>), heldSince, priorityClass, labels };
  }
  const { wanted, ready, outdated } = rolloutOf(kind, workload);
  const { observedGeneration = 0 } = (workload as Wire<V1ReplicaSet>).status ?? {};
  const obstacle = [
    observedGeneration < generation && 'not yet seen by its controller',
    describeUnreadyPods(ready, wanted),
    outdated > 0 && 'its rollout is under way',
  ].find((reason) => typeof reason === 'string');
  return { ...identity, wanted, ready, obstacle, hasFailed: false };
}

export function describeUnreadyPods(ready: number, wanted: number): string | undefined {
  return ready < wanted ? `${formatCount(ready)} of ${formatCount(wanted)} pods are ready` : undefined;
}

/** `outdated` counts the pods that the controller has yet to bring to the latest template. */
function rolloutOf(
  kind: string,
  workload: LiveWorkload,
): { wanted: number; ready: number; outdated: number } {
  if (kind === 'DaemonSet') {
    const { spec, status } = workload as Wire<V1DaemonSet>;
    const { desiredNumberScheduled: wanted = 0, numberReady = 0, updatedNumberScheduled = 0 } = status ?? {};
    const isRolling = spec?.updateStrategy?.type !== 'OnDelete';
    return { wanted, ready: numberReady, outdated: isRolling ? wanted - updatedNumberScheduled : 0 };
  }
  const { spec, status } = workload as Wire<V1Deployment & V1StatefulSet>;
  const { replicas: wanted = 1, paused, updateStrategy } = spec ?? {};
  const { replicas = 0, readyReplicas: ready = 0, updatedReplicas = 0 } = status ?? {};
  const isRolling = kind === 'Deployment' ? !paused : updateStrategy?.type === 'RollingUpdate';
  const due = Math.max(wanted, replicas) - (updateStrategy?.rollingUpdate?.partition ?? 0);
  return { wanted, ready, outdated: isRolling ? due - updatedReplicas : 0 };
}

function jobState({ spec, status }: Wire<V1Job>): Omit<WorkloadState, 'uid' | 'isTerminating'> {
  const { parallelism = 1, completions = parallelism, suspend } = spec ?? {};
  // Before Kubernetes 1.24 a Job does not count its ready pods.
  const { active = 0, ready = active, succeeded = 0, conditions = [] } = status ?? {};
  const holding = (type: string): (typeof conditions)[number] | undefined =>
    conditions.find((condition) => condition.type === type && condition.status === 'True');
  const wanted =
    suspend || holding('Complete') ? 0 : Math.min(parallelism, Math.max(0, completions - succeeded));
  // A Job gets the Failed condition only once its pods are gone, which on a dead node they never are.
  const failure = holding('Failed') ?? holding('FailureTarget');
  if (failure)
    return {
      wanted,
      ready,
      obstacle: `it has failed: ${failure.reason ?? 'no reason given'}`,
      hasFailed: true,
      isFinished: true,
    };
  const isIdle = wanted > 0 && ready + succeeded === 0;
  return {
    wanted,
    ready,
    obstacle: isIdle ? 'none of its pods is running' : undefined,
    hasFailed: false,
    isFinished: holding('Complete') !== undefined,
  };
}
