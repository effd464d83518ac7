import type { LiveNode } from '../api/object.js';
import { NOT_READY_TAINT, UNREACHABLE_TAINT } from '../api/placement.js';
import { type Amounts, amountsOf } from '../api/requests.js';
import { conditionOf, isReady } from '../api/status.js';
import { fleetOf, GROUP_LABEL, KWOK_KEY, priceOf, ZONE_LABEL } from '../fleet/labels.js';
import { isFailed, isUp } from '../fleet/node/failure.js';

/** What an observer keeps of a Node. */
export interface NodeState {
  uid: string;
  fleet?: string;
  group?: string;
  zone?: string;
  /** A failed node is not ready from the moment of its failure, even while Kubernetes has yet to notice. */
  isReady: boolean;
  /** Taken down by `fail`. */
  isFailed: boolean;
  /** Whether it has the taint that keeps ordinary pods off. */
  hasFakeTaint: boolean;
  /** What keeps it from being Ready and schedulable. */
  obstacle?: string;
  allocatable: Amounts;
  /** What it costs for an hour. */
  price?: number;
}

export function nodeState(node: LiveNode): NodeState {
  const { metadata, spec, status } = node;
  return {
    uid: metadata.uid,
    fleet: fleetOf(metadata),
    group: metadata.labels?.[GROUP_LABEL],
    zone: metadata.labels?.[ZONE_LABEL],
    isReady: isUp(node),
    isFailed: isFailed(metadata),
    hasFakeTaint: spec?.taints?.some(({ key }) => key === KWOK_KEY) ?? false,
    obstacle: obstacleOf(node),
    allocatable: amountsOf(status?.allocatable),
    price: priceOf(metadata),
  };
}

function obstacleOf(node: LiveNode): string | undefined {
  if (!isReady(node)) return `the Ready condition is ${conditionOf(node, 'Ready') ?? 'missing'}`;
  if (isFailed(node.metadata)) return 'fail has taken it down';
  if (node.spec?.unschedulable) return 'it is cordoned';
  const taint = node.spec?.taints?.find(({ key }) => key === NOT_READY_TAINT || key === UNREACHABLE_TAINT);
  return taint && `still has the taint ${taint.key}`;
}
