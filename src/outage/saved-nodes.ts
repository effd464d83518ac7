// Remembers how some nodes of a fleet and their bare pods are, and puts that back after an outage.

import { isDeepStrictEqual } from 'node:util';
import {
  controllerOf,
  keyOf,
  type KubeObject,
  type Live,
  type LiveNode,
  type LivePod,
  type TextMap,
} from '../api/object.js';
import { NODES, PODS, typeMeta } from '../api/resource.js';
import { isFinished } from '../api/status.js';
import { pollUntil } from '../clock.js';
import { ClusterError, InputError } from '../errors.js';
import { fleetOf, fleetSelector, isMember } from '../fleet/labels.js';
import { failureOf, type NodeFailure } from '../fleet/node/failure.js';
import { retryOnConflict } from '../kube/conflict.js';
import { unless } from '../kube/http/api-error.js';
import type { Client } from '../kube/http/client.js';
import { Connection } from '../kube/http/connection.js';
import { list, withoutManagedFields } from '../kube/list.js';
import { get, patch, remove } from '../kube/operations.js';
import { failurePatch, healthyStatus, recoveryPatch } from '../kubelet/node/node-status.js';
import { deepMerge } from '../maps.js';
import { listSome } from '../message.js';
import { podState } from '../observe/pod-state.js';
import { performAll, type Task, type WriteOptions, Writer } from '../write/engine/writer.js';
import { createObject } from '../write/object/create-object.js';
import { type FleetNode, tryCordon } from './drain.js';

/** What an outage can change about a node. */
export type NodeAspect = 'failure' | 'cordon' | 'existence';

export interface SavedNode extends FleetNode {
  labels?: TextMap;
  failure?: NodeFailure;
  isCordoned: boolean;
  /** All of it, if it is to be deleted. */
  object?: KubeObject;
  /** The pods that no controller would make again. */
  barePods: KubeObject[];
}

export function listNodesOf(client: Client, fleet: string): Promise<SavedNode[]> {
  return list(client, NODES, { labelSelector: fleetSelector(fleet) }, ({ metadata, spec }: LiveNode) => ({
    ...{ name: metadata.name, fleet, labels: metadata.labels },
    failure: failureOf(metadata),
    isCordoned: spec?.unschedulable ?? false,
    barePods: [],
  }));
}

/** Saves the whole objects of nodes that are to be deleted. */
export async function saveObjects(client: Client, nodes: SavedNode[]): Promise<void> {
  await new Writer(client.connection, { signal: client.signal }).runUncounted(nodes, async (node, reader) => {
    const live = await get(reader, NODES, node);
    node.object = live && { ...asNew(live), status: live.status };
  });
}

/** Saves the bare pods of nodes that are to lose their pods. Those of no fleet are refused, since they are not ours to make again. */
export async function saveBarePods(client: Client, nodes: SavedNode[]): Promise<void> {
  const byName = new Map<string | undefined, SavedNode>(nodes.map((node) => [node.name, node]));
  const pick = (pod: LivePod): LivePod | undefined => {
    const { metadata, spec } = pod;
    const isOver = metadata.deletionTimestamp !== undefined || isFinished(pod);
    return byName.has(spec?.nodeName) && !controllerOf(metadata) && !isOver
      ? withoutManagedFields(pod)
      : undefined;
  };
  const pods = nodes.length > 0 ? await list(client, PODS, {}, pick) : [];
  const foreign = pods.filter(({ metadata }) => !isMember('Pod', metadata, undefined));
  if (foreign.length > 0)
    throw new InputError(
      `nothing was written, because the steps would evict pods that have no controller and belong to no fleet, and so could not be put back: ${listSome(
        foreign.map(({ metadata }) => keyOf(metadata)),
        5,
      )}. Choose other nodes, or remove these pods`,
    );
  for (const pod of pods) byName.get(pod.spec?.nodeName)?.barePods.push(asNew({ ...pod, ...typeMeta(PODS) }));
}

export type ChangedNodes = ReadonlyMap<SavedNode, ReadonlySet<NodeAspect>>;

/** Brings the nodes back, up or down as they were. One with bare pods stays cordoned, so that no other pod takes their room. */
export async function restoreNodes(
  connection: Connection,
  changed: ChangedNodes,
  options: WriteOptions,
): Promise<void> {
  const healthy = await healthyStatus();
  const restore = async (
    client: Client,
    saved: SavedNode,
    aspects: ReadonlySet<NodeAspect>,
  ): Promise<'updated'> => {
    const { fleet, failure, object, barePods } = saved;
    if (object && aspects.has('existence'))
      await createObject(client, NODES, deepMerge(object, { spec: { unschedulable: true } }), fleet);
    if (barePods.length > 0) await tryCordon(client, saved, true);
    const first = await get<LiveNode>(client, NODES, saved);
    await retryOnConflict({ client, resource: NODES, name: saved }, first, async (node) => {
      if (!node || !isMember('Node', node.metadata, fleet))
        throw new ClusterError('something else has deleted it. "fake-nodes apply" makes it again');
      if (!aspects.has('failure') || isDeepStrictEqual(failureOf(node.metadata), failure)) return;
      const body = failure
        ? failurePatch(node, failure, Date.now())
        : recoveryPatch(node, healthy, Date.now());
      await patch(client, NODES, node.metadata, { type: 'merge', body }, 'status');
    });
    return 'updated';
  };
  await performAll(connection, tasksFor(changed, restore), options);
}

/** Makes again those of the nodes' bare pods that are gone, and then puts each node's cordon back as it was. */
export async function restoreBarePods(
  connection: Connection,
  changed: ChangedNodes,
  options: WriteOptions,
): Promise<void> {
  const restore = async (
    client: Client,
    saved: SavedNode,
    aspects: ReadonlySet<NodeAspect>,
  ): Promise<'updated'> => {
    const { barePods, isCordoned } = saved;
    if (!(await get(client, NODES, saved))) return 'updated';
    try {
      const made: KubeObject[] = [];
      for (const pod of barePods)
        if ((await createObject(client, PODS, pod, fleetOf(pod.metadata) ?? '')) === 'created')
          made.push(pod);
      await requireAdmitted(client, made);
    } finally {
      if (aspects.has('cordon') || barePods.length > 0) await tryCordon(client, saved, isCordoned);
    }
    return 'updated';
  };
  await performAll(connection, tasksFor(changed, restore), options);
}

/** With no kubelet there is no answer, and the pods stay Pending as they would have. */
const ADMISSION_MS = 5000;

/** Fails if a node rejects one of these pods. Such a pod is deleted, since `apply` would take it for a good one. */
async function requireAdmitted(client: Client, pods: KubeObject[]): Promise<void> {
  let live: (LivePod | undefined)[] = [];
  const isAnswered = async (): Promise<boolean> => {
    live = await Promise.all(pods.map(({ metadata }) => get<LivePod>(client, PODS, metadata)));
    return live.every((pod) => pod?.status?.startTime !== undefined || pod?.status?.phase !== 'Pending');
  };
  await pollUntil(isAnswered, { intervalMs: 100, timeoutMs: ADMISSION_MS });
  const rejected = live.flatMap((pod) => (pod && podState(pod).isRejected ? pod.metadata : []));
  for (const { name, namespace, uid } of rejected)
    await unless([404, 409], remove(client, PODS, { name, namespace, uid }, 0));
  if (rejected.length > 0)
    throw new ClusterError(
      'other pods have taken the room of its bare pods. Once there is room, "fake-nodes apply" makes them again',
    );
}

function tasksFor(
  changed: ChangedNodes,
  restore: (client: Client, saved: SavedNode, aspects: ReadonlySet<NodeAspect>) => Promise<'updated'>,
): Task[] {
  return [...changed].map(([saved, aspects]) => ({
    kind: 'Node',
    name: saved.name,
    run: (client) => restore(client, saved, aspects),
  }));
}

/** An object without what the server has filled in. */
function asNew({ apiVersion, kind, metadata, spec }: Live): KubeObject {
  const { name, namespace, labels, annotations } = metadata;
  return { apiVersion, kind, metadata: { name, namespace, labels, annotations }, spec };
}
