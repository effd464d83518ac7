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
import { InputError } from '../errors.js';
import { fleetOf, fleetSelector, isMember } from '../fleet/labels.js';
import { failureOf, type NodeFailure } from '../fleet/node/failure.js';
import { retryOnConflict } from '../kube/conflict.js';
import type { Client } from '../kube/http/client.js';
import { Connection } from '../kube/http/connection.js';
import { list, withoutManagedFields } from '../kube/list.js';
import { get, patch } from '../kube/operations.js';
import { failurePatch, healthyStatus, recoveryPatch } from '../kubelet/node/node-status.js';
import { listSome } from '../message.js';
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
    const { metadata, spec, status } = pod;
    const isOver =
      metadata.deletionTimestamp !== undefined || /^(Succeeded|Failed)$/.test(status?.phase ?? '');
    return byName.has(spec?.nodeName) && !controllerOf(metadata) && !isOver
      ? withoutManagedFields(pod)
      : undefined;
  };
  const pods = nodes.length > 0 ? await list(client, PODS, {}, pick) : [];
  const foreign = pods.filter(({ metadata }) => !isMember('Pod', metadata, undefined));
  if (foreign.length > 0)
    throw new InputError(
      `nothing was written, because the steps would evict pods that have no controller and are of no fleet, and so could not be put back: ${listSome(
        foreign.map(({ metadata }) => keyOf(metadata)),
        5,
      )}. Choose other nodes, or remove these pods`,
    );
  for (const pod of pods) byName.get(pod.spec?.nodeName)?.barePods.push(asNew({ ...pod, ...typeMeta(PODS) }));
}

/** Makes these aspects of each node as they were saved. A node that someone else has deleted stays so. */
export async function restoreNodes(
  connection: Connection,
  changed: ReadonlyMap<SavedNode, ReadonlySet<NodeAspect>>,
  options: WriteOptions,
): Promise<void> {
  const healthy = await healthyStatus();
  const restore = async (
    client: Client,
    saved: SavedNode,
    aspects: ReadonlySet<NodeAspect>,
  ): Promise<'updated'> => {
    const { name, fleet, failure, isCordoned, object } = saved;
    if (object && aspects.has('existence')) await createObject(client, NODES, object, fleet);
    const change = { client, resource: NODES, name: saved };
    await retryOnConflict(change, await get<LiveNode>(client, NODES, saved), async (node) => {
      if (!node || !isMember('Node', node.metadata, fleet)) return;
      if (!aspects.has('failure') || isDeepStrictEqual(failureOf(node.metadata), failure)) return;
      const body = failure
        ? failurePatch(node, failure, Date.now())
        : recoveryPatch(node, healthy, Date.now());
      await patch(client, NODES, node.metadata, { type: 'merge', body }, 'status');
    });
    if (aspects.has('cordon')) await tryCordon(client, { name, fleet }, isCordoned);
    return 'updated';
  };
  const tasks: Task[] = [...changed].map(([saved, aspects]) => ({
    kind: 'Node',
    name: saved.name,
    run: (client) => restore(client, saved, aspects),
  }));
  await performAll(connection, tasks, options);
}

/** Makes again those of the nodes' bare pods that are gone, each on the node that it had. */
export async function restoreBarePods(
  connection: Connection,
  nodes: SavedNode[],
  options: WriteOptions,
): Promise<void> {
  const tasks = nodes.flatMap(({ name: node, barePods }) =>
    barePods.map((pod): Task => ({
      kind: 'Pod',
      name: pod.metadata.name,
      run: async (client) =>
        (await get(client, NODES, { name: node }))
          ? createObject(client, PODS, pod, fleetOf(pod.metadata) ?? '')
          : 'unchanged',
    })),
  );
  await performAll(connection, tasks, options);
}

/** An object without what the server has filled in. */
function asNew({ apiVersion, kind, metadata, spec }: Live): KubeObject {
  const { name, namespace, labels, annotations } = metadata;
  return { apiVersion, kind, metadata: { name, namespace, labels, annotations }, spec };
}
