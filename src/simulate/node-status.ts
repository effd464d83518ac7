import type { V1NodeCondition, V1NodeStatus } from '@kubernetes/client-node';
import { timestamp } from '../api/conditions.js';
import type { LiveNode, Wire } from '../api/wire.js';
import { emptyFleet } from '../config/fleet-spec.js';
import type { Fields } from '../fields.js';
import { buildFleet } from '../fleet/fleet.js';
import { FAILED_ANNOTATION } from '../fleet/marks.js';

export type NodeStatus = Wire<V1NodeStatus>;
type Condition = Wire<V1NodeCondition>;

/** What a bare or dead node is given: the status of the built-in template. */
export async function healthyStatus(): Promise<NodeStatus> {
  const { groups } = await buildFleet({ ...emptyFleet(), nodes: [{ name: 'node', count: 1, places: {} }] });
  return groups[0]?.objectAt(0).status as NodeStatus;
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
