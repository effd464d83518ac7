import type { V1NodeCondition, V1NodeStatus } from '@kubernetes/client-node';
import type { LiveNode, Wire } from '../../api/object.js';
import { timestamp } from '../../api/status.js';
import type { FailureMode } from '../../config/failure-mode.js';
import { emptyFleet } from '../../config/fleet/spec.js';
import { buildFleet } from '../../fleet/fleet.js';
import { type NodeFailure, failureAnnotations } from '../../fleet/node/failure.js';
import type { Fields } from '../../maps.js';

export type NodeStatus = Wire<V1NodeStatus>;
type Condition = Wire<V1NodeCondition>;

/** What a bare or dead node is given: the status of the built-in template. */
export async function healthyStatus(): Promise<NodeStatus> {
  const { groups } = await buildFleet({ ...emptyFleet(), nodes: [{ name: 'node', count: 1, places: {} }] });
  return groups[0]?.objectAt(0).status as NodeStatus;
}

/** The patch that fails a node. Annotations and conditions go in one write to the status, so that they cannot disagree. */
export function failurePatch(node: LiveNode, failure: NodeFailure, now: number): Fields {
  return {
    metadata: { annotations: failureAnnotations(failure) },
    ...(now >= failure.detectAt && {
      status: { conditions: withConditions(node, FAILED_CONDITIONS[failure.mode], now) },
    }),
  };
}

/** A failed node's conditions, as the controller manager writes them for a silent node, and a kubelet for an unhealthy one. */
export const FAILED_CONDITIONS: Record<FailureMode, [ready: Condition, ...others: Condition[]]> = {
  unreachable: [unknown('Ready'), ...['MemoryPressure', 'DiskPressure', 'PIDPressure'].map(unknown)],
  'not-ready': [
    { type: 'Ready', status: 'False', reason: 'KubeletNotReady', message: 'taken down by fake-nodes fail' },
  ],
};

function unknown(type: string): Condition {
  return {
    type,
    status: 'Unknown',
    reason: 'NodeStatusUnknown',
    message: 'Kubelet stopped posting node status.',
  };
}

export function recoveryPatch(node: LiveNode, healthy: NodeStatus, now: number): Fields {
  return {
    metadata: { annotations: failureAnnotations(undefined) },
    status: { conditions: healthyConditions(node, healthy, now) },
  };
}

/** The conditions of a healthy node. A pressure condition that someone set on purpose stays. */
export function healthyConditions(node: LiveNode, healthy: NodeStatus, now: number): Condition[] {
  const isKnown = (type: string): boolean =>
    type !== 'Ready' &&
    (node.status?.conditions?.some((has) => has.type === type && has.status !== 'Unknown') ?? false);
  return withConditions(node, healthy.conditions?.filter(({ type }) => !isKnown(type)) ?? [], now);
}

function withConditions(node: LiveNode, conditions: Condition[], now: number): Condition[] {
  const others =
    node.status?.conditions?.filter((has) => !conditions.some(({ type }) => type === has.type)) ?? [];
  const time = timestamp(now);
  return [
    ...others,
    ...conditions.map((condition) => ({ ...condition, lastHeartbeatTime: time, lastTransitionTime: time })),
  ];
}
