import type { V1NodeCondition, V1NodeStatus } from '@kubernetes/client-node';
import { isReady, timestamp } from '../api/conditions.js';
import type { LiveNode, Wire } from '../api/object.js';
import { NOT_READY_TAINT, UNREACHABLE_TAINT } from '../api/taint.js';
import type { Fields } from '../fields.js';
import { FAILED_ANNOTATION } from '../fleet/marks.js';

export type NodeStatus = Wire<V1NodeStatus>;
type Condition = Wire<V1NodeCondition>;

export type NodeStep = { type: 'status' | 'spec'; patch: Fields } | { type: 'wait'; until: number };

export interface NodeDefaults {
  /** The status of the built-in Node. */
  status: NodeStatus;
  nodeIP?: string;
}

/** The write that makes a node healthy, or nothing when it is as it should be. */
export function nextNodeStep(node: LiveNode, defaults: NodeDefaults, now: number): NodeStep | undefined {
  const until = failedUntil(node);
  if (until !== undefined && now < until) return Number.isFinite(until) ? { type: 'wait', until } : undefined;
  if (until !== undefined) return { type: 'status', patch: recoveryPatch(node, defaults.status, now) };

  const { capacity, allocatable, addresses = [], nodeInfo, daemonEndpoints } = node.status ?? {};
  const status: NodeStatus = {};
  if (!isReady(node)) status.conditions = healthyConditions(node, defaults.status, now);
  if (!capacity || !allocatable) {
    // The API wants the two together.
    status.capacity = capacity ?? allocatable ?? defaults.status.capacity;
    status.allocatable = allocatable ?? status.capacity;
  }
  if (status.conditions && !nodeInfo?.kubeletVersion) status.nodeInfo = defaults.status.nodeInfo;
  if (status.conditions && !daemonEndpoints?.kubeletEndpoint?.Port)
    status.daemonEndpoints = defaults.status.daemonEndpoints;
  if (defaults.nodeIP && !addresses.some(({ type }) => type === 'InternalIP')) {
    status.addresses = [...addresses, { type: 'InternalIP', address: defaults.nodeIP }];
  }
  if (Object.keys(status).length > 0) return { type: 'status', patch: { status } };

  // A controller manager would lift these too, but at its own client's pace of 20 a second.
  const taints = node.spec?.taints ?? [];
  const kept = taints.filter(({ key }) => key !== NOT_READY_TAINT && key !== UNREACHABLE_TAINT);
  return kept.length < taints.length ? { type: 'spec', patch: { spec: { taints: kept } } } : undefined;
}

/** When a failed node is to recover; nothing if it has not been failed. */
export function failedUntil({ metadata }: Pick<LiveNode, 'metadata'>): number | undefined {
  const until = metadata.annotations?.[FAILED_ANNOTATION];
  return until === undefined ? undefined : Date.parse(until) || Infinity;
}

/** One write to the status, which carries the annotation too, so that the two cannot disagree. */
export function failurePatch(node: LiveNode, until: number, now: number): Fields {
  const down = {
    type: 'Ready',
    status: 'False',
    reason: 'FakeNodeFailed',
    message: 'taken down by fake-nodes fail',
  };
  return {
    metadata: {
      annotations: {
        [FAILED_ANNOTATION]: Number.isFinite(until) ? new Date(until).toISOString() : 'forever',
      },
    },
    status: { conditions: withConditions(node, [down], now) },
  };
}

export function recoveryPatch(node: LiveNode, healthy: NodeStatus, now: number): Fields {
  return {
    metadata: { annotations: { [FAILED_ANNOTATION]: null } },
    status: { conditions: healthyConditions(node, healthy, now) },
  };
}

/** A pressure that someone reported on purpose stays. */
function healthyConditions(node: LiveNode, healthy: NodeStatus, now: number): Condition[] {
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
