import { keyOf, type LiveMetadata } from '../../api/object.js';
import {
  LEASE_NAMESPACE,
  LEASES,
  NODES,
  PODS,
  type Resource,
  resourceId,
  STATEFUL_SETS,
} from '../../api/resource.js';
import { pollUntil } from '../../clock.js';
import { type AdaptOptions, pauseControllersFor } from '../../cluster/adapt.js';
import { fleetOf, fleetSelector, isFakeNode, isMember } from '../../fleet/labels.js';
import { unless } from '../../kube/http/api-error.js';
import type { Client } from '../../kube/http/client.js';
import { listMetadata } from '../../kube/list.js';
import { get } from '../../kube/operations.js';
import type { Direct } from '../direct/direct.js';
import type { Task, Writer } from '../engine/writer.js';
import { deleteObject, type Removal } from '../object/delete-object.js';
import { markClaimsOf } from './claims.js';
import { listBindings, listMembers, type LiveKind } from './inventory.js';
import { removeSlices } from './resource-slices.js';

export const DEFAULT_REMOVAL_TIMEOUT_MS = 60_000;

export interface RemovalScope {
  fleet: string;
  /** Where to look, for a user who may not list across the cluster. */
  namespaces: string[];
  direct?: Direct;
  /** Present if a local cluster's controllers may be paused while many nodes are deleted. */
  pausing?: AdaptOptions;
}

/** Deletes these members, pods first and nodes last, and checks that they are gone. */
export async function removeMembers(
  writer: Writer,
  liveKinds: LiveKind[],
  scope: RemovalScope,
  timeoutMs: number,
): Promise<void> {
  const rank = ({ resource }: LiveKind): number => ({ pods: 0, nodes: 2 })[resourceId(resource)] ?? 1;
  const ordered = liveKinds.filter(({ members }) => members.size > 0).sort((a, b) => rank(a) - rank(b));
  const accepted = new Set<string>();
  const nodes = ordered.find(({ resource }) => resourceId(resource) === 'nodes');
  // A pod's finalizer may wait for its kubelet, which ends with the node, so such pods must be gone before their nodes.
  const held = ordered.find(
    ({ resource, members }) =>
      resourceId(resource) === 'pods' && [...members.values()].some(({ finalizers }) => finalizers?.length),
  );
  // Nodes go without any controller's help, and so do pods that have no finalizer and go straight from etcd.
  const isPlain = scope.direct && !held && ordered.every((kind) => rank(kind) !== 1);
  const lastKinds = nodes && isPlain ? ordered : [nodes ?? []].flat();
  let resume: (() => Promise<void>) | undefined;
  try {
    for (const kind of ordered) {
      if (held && kind === nodes)
        await confirmGone(writer, held.resource, accepted, scope, performance.now() + timeoutMs);
      if (writer.stopped) return;
      if (scope.pausing && kind === lastKinds[0]) {
        const deleting = lastKinds.reduce((sum, { members }) => sum + members.size, 0);
        resume = await pauseControllersFor(writer.client, { deleting }, scope.pausing);
      }
      await removeKind(writer, kind, scope, accepted);
    }
    if (nodes) await removeLeases(writer, scope, (name) => accepted.has(nodes.members.get(name)?.uid ?? ''));
  } finally {
    await resume?.();
  }
  await removeSlices(
    writer,
    scope.fleet,
    [...(nodes?.members.values() ?? [])].filter(({ uid }) => accepted.has(uid)),
  );
  const deadline = performance.now() + timeoutMs;
  for (const holding of ordered)
    if (!(nodes && holding === held)) await confirmGone(writer, holding.resource, accepted, scope, deadline);
}

/** Deletes the members of one kind, and adds to `accepted` the uid of each that the cluster has agreed to delete. */
async function removeKind(
  writer: Writer,
  { resource, members }: LiveKind,
  scope: RemovalScope,
  accepted: Set<string>,
): Promise<void> {
  const etcdWriter = await scope.direct?.forDeleting(writer.client, resource, scope.fleet);
  const removal = await prepareRemoval(
    { ...writer.client, listsFromCache: etcdWriter !== undefined },
    resource,
    scope.fleet,
  );
  // Where a pod is bound matters only if its node may be real, or the pod goes through the API.
  const goesAtOnce =
    etcdWriter && removal.areAllFake && ![...members.values()].some(({ finalizers }) => finalizers?.length);
  const bindings =
    removal.isFake && !goesAtOnce
      ? await listBindings(writer.client, scope.fleet, scope.namespaces)
      : undefined;
  await writer.run(
    (function* (): Generator<Task> {
      for (const member of members.values()) {
        const run: Task['run'] = async (client) => {
          const nodeName = bindings?.get(member.uid);
          // A real node's kubelet must get to stop its pod.
          const isGone =
            (!nodeName || (await removal.isFake?.(client, nodeName))) && (await etcdWriter?.take(member));
          if (isGone) writer.tally.counts.direct++;
          const action = isGone ? 'deleted' : await deleteObject(client, removal, member, nodeName);
          if (action === 'deleted') accepted.add(member.uid);
          return action;
        };
        yield { kind: resource.kind, name: member.name, namespace: member.namespace, run };
      }
    })(),
  );
  await etcdWriter?.settle();
}

export async function prepareRemoval(client: Client, resource: Resource, fleet: string): Promise<Removal> {
  const isOurs = (metadata: LiveMetadata): boolean => isMember(resource.kind, metadata, fleet);
  if (resourceId(resource) === resourceId(STATEFUL_SETS))
    return { resource, isOurs, prepare: (lister, set) => markClaimsOf(lister, set, fleet) };
  if (resourceId(resource) !== resourceId(PODS)) return { resource, isOurs };
  const nodes = await unless([403], listMetadata(client, NODES));
  const fakeness = new Map(nodes?.map((node) => [node.name, isFakeNode(node)]));
  const isFake = async (asker: Client, name: string): Promise<boolean> => {
    if (!nodes) return false;
    // A node that was not listed has come since, as an autoscaler's does, or is gone and so has no kubelet either.
    if (!fakeness.has(name) && !name.startsWith(`${fleet}-`)) {
      const lookup = get(asker, NODES, { name }).then((node) => !node || isFakeNode(node.metadata));
      fakeness.set(name, (await unless([403], lookup)) ?? false);
    }
    return fakeness.get(name) ?? true;
  };
  return { resource, isOurs, isFake, areAllFake: nodes?.every(isFakeNode) };
}

/** Deletes the leases of deleted nodes. The garbage collector would too, but at 20 a second, and only where one runs. */
export async function removeLeases(
  writer: Writer,
  { fleet, direct }: Omit<RemovalScope, 'namespaces'>,
  isOrphan: (name: string) => boolean,
): Promise<void> {
  const removal: Removal = { resource: LEASES, isOurs: (metadata) => fleetOf(metadata) === fleet };
  const sweep = async (): Promise<void> => {
    const leases = await listMetadata(writer.client, LEASES, {
      namespace: LEASE_NAMESPACE,
      labelSelector: fleetSelector(fleet),
    });
    const orphans = leases.filter(({ name }) => isOrphan(name));
    const etcdWriter =
      orphans.length > 0 ? await direct?.forDeleting(writer.client, LEASES, fleet) : undefined;
    await writer.runUncounted(orphans, async (lease, client) => {
      if (!(await etcdWriter?.take(lease))) await deleteObject(client, removal, lease);
    });
    await etcdWriter?.settle();
  };
  if (!writer.stopped) await unless([403], sweep());
}

/** Waits until deleted objects are gone, and counts the rest as failed. Finalizers and real kubelets can hold an object. */
async function confirmGone(
  writer: Writer,
  resource: Resource,
  accepted: Set<string>,
  scope: RemovalScope,
  deadline: number,
): Promise<void> {
  let remaining: LiveMetadata[] = [];
  const isGone = async (): Promise<boolean> => {
    const members = await listMembers(writer.client, resource, scope.fleet, scope.namespaces);
    remaining = [...members.values()].filter(({ uid }) => accepted.has(uid));
    return remaining.length === 0;
  };
  const intervalMs = (checks: number): number => Math.min(25 * 2 ** checks, 2000);
  await pollUntil(isGone, {
    intervalMs,
    timeoutMs: deadline - performance.now(),
    signal: writer.client.signal,
  });
  writer.tally.counts.deleted -= remaining.length;
  for (const member of remaining) {
    const cause = member.finalizers?.length
      ? `held by the finalizer ${member.finalizers.join(', ')}`
      : 'still terminating';
    writer.record({
      action: 'failed',
      kind: resource.kind,
      name: keyOf(member),
      cause: `deleted, but ${cause}`,
    });
  }
}
