import type { LiveNode } from '../../api/object.js';
import { NOT_READY_TAINT, taintId, UNREACHABLE_TAINT } from '../../api/placement.js';
import { platformOf } from '../../api/platform.js';
import { NODES } from '../../api/resource.js';
import { conditionOf, isReady, timestamp } from '../../api/status.js';
import { KUBELET_ADDRESS, OWNED_ANNOTATION } from '../../fleet/labels.js';
import { failureOf, type NodeFailure } from '../../fleet/node/failure.js';
import { declaredFeaturesFor, UNKNOWN_KUBELET_VERSION } from '../../fleet/node/registration.js';
import { unless } from '../../kube/http/api-error.js';
import { patch } from '../../kube/operations.js';
import type { Fields } from '../../maps.js';
import type { NodeContext, StagedKinds } from '../context.js';
import { WorkQueue } from '../work-queue.js';
import {
  FAILED_CONDITIONS,
  failurePatch,
  healthyConditions,
  type NodeStatus,
  recoveryPatch,
} from './node-status.js';

/** Keeps the status of each node healthy, unless it was failed on purpose. */
export function startNodeController(
  context: NodeContext,
  given: Omit<NodeDefaults, 'nodeIP'>,
  staged?: StagedKinds,
): void {
  const { client, clock, config, scope, nodes, activity } = context;
  const defaults = { ...given, nodeIP: config.kwok.nodeIP };

  const queue = new WorkQueue(context, 'updating a node', async (name) => {
    const node = nodes.cache.get(name);
    if (!node || scope.disregards(node.metadata)) return undefined;
    const step = nextNodeStep(node, defaults, clock.now(), staged?.governs(NODES));
    if (!step || step.type === 'wait') return step?.until;
    const subresource = step.type === 'status' ? 'status' : undefined;
    const writing = patch(client, NODES, node.metadata, { type: 'merge', body: step.patch }, subresource);
    // If the node has changed meanwhile, the informer brings it back here.
    if (await unless([404, 409], writing)) activity.writes.node++;
    return undefined;
  });
  nodes.subscribe({ onChange: ({ key }) => queue.add(key) });
  staged?.onChange(() => [...nodes.cache.keys()].forEach(queue.add));
}

export type NodeStep = { type: 'status' | 'spec'; patch: Fields } | { type: 'wait'; until: number };

export interface NodeDefaults {
  /** The status of the built-in Node. */
  status: NodeStatus;
  kubeletVersion: string;
  nodeIP?: string;
  /** The loopback port that serves logs. Null means that logs were turned off, so the node's kubelet address must be removed. */
  kubeletPort?: number | null;
}

/** The write that makes a node healthy, or undefined if none is needed. If Stages govern nodes, they decide its health. */
export function nextNodeStep(
  node: LiveNode,
  defaults: NodeDefaults,
  now: number,
  isStaged = false,
): NodeStep | undefined {
  const failure = failureOf(node.metadata);
  if (failure)
    return now >= failure.until
      ? { type: 'status', patch: recoveryPatch(node, defaults.status, now) }
      : nextFailureStep(node, failure, now);
  const status = {
    ...(!isStaged && lackOfHealth(node, defaults, now)),
    ...lackOfAddresses(node, isStaged ? { kubeletPort: defaults.kubeletPort } : defaults),
  };
  if (Object.keys(status).length > 0) return { type: 'status', patch: { status } };

  // The controller manager would remove these taints too, but at only 20 a second.
  const taints = node.spec?.taints ?? [];
  const kept = taints.filter(({ key }) => key !== NOT_READY_TAINT && key !== UNREACHABLE_TAINT);
  return isReady(node) && kept.length < taints.length
    ? { type: 'spec', patch: { spec: { taints: kept } } }
    : undefined;
}

/** Shows a failure once it is detected: in the node's conditions, and then if asked in its taints. */
function nextFailureStep(node: LiveNode, failure: NodeFailure, now: number): NodeStep | undefined {
  const { until, mode, detectAt, taintAtOnce } = failure;
  const waitFor = (time: number): NodeStep | undefined =>
    Number.isFinite(time) ? { type: 'wait', until: time } : undefined;
  if (now >= detectAt && conditionOf(node, 'Ready') !== FAILED_CONDITIONS[mode][0].status)
    return { type: 'status', patch: failurePatch(node, failure, now) };
  if (isReady(node)) return waitFor(Math.min(detectAt, until));

  const taints = node.spec?.taints ?? [];
  const taint = {
    key: mode === 'unreachable' ? UNREACHABLE_TAINT : NOT_READY_TAINT,
    effect: 'NoExecute',
    timeAdded: timestamp(now),
  };
  return taintAtOnce && !taints.some((has) => taintId(has) === taintId(taint))
    ? { type: 'spec', patch: { spec: { taints: [...taints, taint] } } }
    : waitFor(until);
}

function lackOfHealth(
  node: LiveNode,
  { status: healthy, kubeletVersion }: NodeDefaults,
  now: number,
): Fields {
  const { capacity, allocatable, nodeInfo, daemonEndpoints, phase } = node.status ?? {};
  const status: Fields = {};
  if (!isReady(node)) status.conditions = healthyConditions(node, healthy, now);
  if (!capacity || !allocatable) {
    // The API server requires capacity and allocatable together.
    status.capacity = capacity ?? allocatable ?? healthy.capacity;
    status.allocatable = allocatable ?? status.capacity;
  } else {
    const changes = extendedResourceChanges(node);
    if (Object.keys(changes).length > 0) status.allocatable = changes;
  }
  if (status.conditions && !nodeInfo?.kubeletVersion)
    status.nodeInfo = { ...healthy.nodeInfo, kubeletVersion, ...platformOf(node.metadata.labels) };
  // A node that fake-nodes has created has its version and its features. Where the API server drops those, they stay away.
  if ([undefined, '', UNKNOWN_KUBELET_VERSION].includes(nodeInfo?.kubeletVersion))
    Object.assign(status, declaredFeaturesFor({ ...node.status }, kubeletVersion));
  // The API server gives this phase to a node that is made with no status. A real node has none.
  if (phase === 'Pending') status.phase = null;
  if (status.conditions && !daemonEndpoints?.kubeletEndpoint?.Port)
    status.daemonEndpoints = healthy.daemonEndpoints;
  return status;
}

/** Makes each extended resource's allocatable follow its capacity, as a kubelet does, unless the fleet states that amount. */
function extendedResourceChanges({ metadata, status }: LiveNode): Record<string, string | null> {
  const { capacity = {}, allocatable = {} } = status ?? {};
  const differing = Object.keys({ ...capacity, ...allocatable }).filter(
    (name) => name.includes('/') && capacity[name] !== allocatable[name],
  );
  const isStated = (name: string): boolean =>
    name in allocatable &&
    (metadata.annotations?.[OWNED_ANNOTATION]?.includes(JSON.stringify(name)) ?? false);
  return Object.fromEntries(
    differing.filter((name) => !isStated(name)).map((name) => [name, capacity[name] ?? null]),
  );
}

function lackOfAddresses(
  node: LiveNode,
  { nodeIP, kubeletPort }: Pick<NodeDefaults, 'nodeIP' | 'kubeletPort'>,
): NodeStatus {
  const { addresses = [], daemonEndpoints } = node.status ?? {};
  const status: NodeStatus = {};
  if (kubeletPort && daemonEndpoints?.kubeletEndpoint?.Port !== kubeletPort)
    status.daemonEndpoints = { kubeletEndpoint: { Port: kubeletPort } };
  const lacking = [
    ...(nodeIP ? [{ type: 'InternalIP', address: nodeIP }] : []),
    ...(kubeletPort ? [{ type: KUBELET_ADDRESS, address: '127.0.0.1' }] : []),
  ].filter((wanted) => !addresses.some(({ type }) => type === wanted.type));
  const valid = addresses.filter(({ type }) => kubeletPort !== null || type !== KUBELET_ADDRESS);
  if (lacking.length > 0 || valid.length < addresses.length) status.addresses = [...valid, ...lacking];
  return status;
}
