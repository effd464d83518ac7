import { controllerOf, type LivePod, type TextMap } from '../api/object.js';
import { type Amounts, requestsOf } from '../api/requests.js';
import { workloadOf } from '../api/resource.js';
import {
  asAllocated,
  conditionOf,
  isFinished,
  isReady,
  pendingReason,
  RESIZE_PENDING,
} from '../api/status.js';
import { FLEET_LABEL, fleetOf, GROUP_LABEL, KWOK_KEY } from '../fleet/labels.js';

/** What an observer keeps of a Pod. */
export interface PodState {
  uid: string;
  fleet?: string;
  group?: string;
  /** The controller that made it. */
  owner?: { kind: string; uid: string };
  /** The Deployment, StatefulSet or Job that it belongs to, as `workloadId` names it. */
  workload?: string;
  priorityClass?: string;
  /** Present only if the view has `keepsPodLabels`. */
  labels?: TextMap;
  nodeName?: string;
  phase: string;
  isTerminating: boolean;
  /** Why it is being taken from its node: the reason of its DisruptionTarget condition. */
  disruption?: string;
  /** Where all nodes are observed too, a pod on one that is gone or not Ready is not ready, whatever it says. */
  isReady: boolean;
  /** Whether the scheduler has tried it, and found no room. */
  isUnschedulable: boolean;
  /** Present while scheduling gates hold it back: the time of its creation, by the server's clock. */
  heldSince?: string;
  /** Why it is still Pending, if it is. */
  pendingReason?: string;
  /** Whether its kubelet would not admit it, which is for good. */
  isRejected: boolean;
  /** What keeps it from being ready. Every wait goes by this. */
  obstacle?: string;
  /** Whether it tolerates the taint of fake nodes. */
  toleratesFakeTaint: boolean;
  /** The fleet whose nodes it selects, if it names one. */
  wantsFleet?: string;
  /** The pod's requests. A finished pod has none. */
  requests?: Amounts;
}

export function podState(pod: LivePod): PodState {
  const { metadata, spec, status } = pod;
  const owner = controllerOf(metadata);
  const phase = status?.phase ?? 'Pending';
  const waiting = phase === 'Pending' ? pendingReason(pod) : undefined;
  const rejection = /^(OutOf.*|NodeAffinity|PodOSNotSupported)$/.exec(status?.reason ?? '')?.[0];
  return {
    uid: metadata.uid,
    fleet: fleetOf(metadata),
    group: metadata.labels?.[GROUP_LABEL],
    owner: owner && { kind: owner.kind, uid: owner.uid },
    workload: workloadOf(metadata),
    priorityClass: spec?.priorityClassName,
    nodeName: spec?.nodeName,
    phase,
    isTerminating: metadata.deletionTimestamp !== undefined,
    disruption: status?.conditions?.find((each) => each.type === 'DisruptionTarget' && each.status === 'True')
      ?.reason,
    isReady: isReady(pod),
    isUnschedulable: conditionOf(pod, 'PodScheduled') === 'False',
    ...(spec?.schedulingGates?.length && { heldSince: metadata.creationTimestamp ?? '' }),
    pendingReason: waiting,
    isRejected: rejection !== undefined,
    obstacle: waiting ? `Pending: ${waiting}` : obstacleOf(pod, rejection),
    toleratesFakeTaint: spec?.tolerations?.some(({ key }) => !key || key === KWOK_KEY) ?? false,
    wantsFleet: spec?.nodeSelector?.[FLEET_LABEL],
    requests: isFinished(pod)
      ? undefined
      : requestsOf(conditionOf(pod, RESIZE_PENDING) ? asAllocated(pod) : pod),
  };
}

/** A pod that has started and then ended or crashed is not waited for, since lifecycles fail pods on purpose. */
function obstacleOf(pod: LivePod, rejection: string | undefined): string | undefined {
  if (rejection)
    return `its node ${rejection.startsWith('OutOf') ? 'has no room for it' : 'does not suit it'} (${rejection})`;
  const isStarting = pod.status?.containerStatuses?.some(
    ({ ready, restartCount, state }) => state?.running && !ready && restartCount === 0,
  );
  return isStarting && !isReady(pod) && !isFinished(pod)
    ? 'its containers have started, but are not ready'
    : undefined;
}
