import type { KubeObject, LiveMetadata } from '../api/object.js';
import { isClusterScoped, NODES, placed, type Resource, resourceId } from '../api/resource.js';
import { InputError } from '../errors.js';
import {
  type BuiltFleet,
  indexesOf,
  members,
  namespacesOf,
  prerequisitesOf,
  sizeOf,
} from '../fleet/fleet.js';
import type { CheckedGroup } from '../fleet/group.js';
import { isMember } from '../fleet/labels.js';
import { listMetadata } from '../kube/list.js';
import { checkSideEffects, type Consent } from './checks/checks.js';
import type { Writer } from './engine/writer.js';
import { isCurrent } from './object/patches.js';
import { type Register, registrationFor } from './object/registration.js';
import { ensurePrerequisites, resolveResource } from './prerequisites.js';

/** Neighbouring groups of one kind, which can be written together. */
export interface Batch {
  resource: Resource;
  groups: CheckedGroup[];
}

export interface PreparedBatch extends Batch {
  register: Register;
}

export interface Preparation {
  batches: PreparedBatch[];
  /** The namespaces that the fleet uses. */
  namespaces: string[];
  /** The fleet's nodes, which the safety check has listed anyway. */
  nodes: Map<string, LiveMetadata>;
}

/** All that `create` and `apply` do before the first of the fleet's own objects: the checks, then the prerequisites. */
export async function prepare(
  writer: Writer,
  fleet: BuiltFleet,
  { consent, dryRun }: { consent?: Consent; dryRun?: boolean },
): Promise<Preparation> {
  const { client } = writer;
  const batches: PreparedBatch[] = [];
  for (const group of fleet.groups) {
    const resource = await resolveResource(client, group, fleet.givenPrerequisites);
    if (!resource.namespaced && !isClusterScoped(group)) checkNamesDiffer(group);
    const last = batches.at(-1);
    if (
      last &&
      resourceId(last.resource) === resourceId(resource) &&
      last.resource.apiVersion === resource.apiVersion
    )
      last.groups.push(group);
    else batches.push({ resource, groups: [group], register: await registrationFor(client, resource) });
  }
  writer.tally.total += sizeOf(fleet.groups, fleet.shard);

  const nodeGroups = fleet.groups.filter(({ kind, count }) => kind === 'Node' && count > 0);
  const liveNodes = nodeGroups.length > 0 ? await listMetadata(client, NODES) : [];
  const nodes = new Map(
    liveNodes.filter((node) => isMember('Node', node, fleet.name)).map((node) => [node.name, node]),
  );
  if (consent) {
    // A node group that is complete and current changes nothing in the cluster, and needs no check.
    const isSettled = (group: CheckedGroup, { register }: PreparedBatch): boolean => {
      for (const index of indexesOf(group, fleet.shard)) if (!nodes.has(group.nameAt(index))) return false;
      const [first = 0] = indexesOf(group, fleet.shard);
      const live = nodes.get(group.nameAt(first));
      return !live || isCurrent(live, register(group.objectAt(first)).metadata);
    };
    const due = batches.flatMap((batch) =>
      batch.groups.filter((group) => !nodeGroups.includes(group) || !isSettled(group, batch)),
    );
    await checkSideEffects(client, new Map([[fleet.name, due]]), {
      allow: consent.allow,
      liveNodes: nodeGroups.length > 0 ? liveNodes : undefined,
      onWarning: (message) => writer.warn(message),
      confirm: (question) => writer.tally.offClock(() => consent.confirm?.(question) ?? false),
    });
  }

  const { namespace } = client.connection.target;
  const groups = batches.flatMap((batch) => (batch.resource.namespaced ? batch.groups : []));
  if (!dryRun)
    await ensurePrerequisites(writer, prerequisitesOf({ ...fleet, groups }, namespace), fleet.name);
  return { batches, nodes, namespaces: namespacesOf(groups, namespace) };
}

/** Objects that were told apart by their namespaces are one and the same, if their kind turns out to have none. */
function checkNamesDiffer(group: CheckedGroup): void {
  const names = new Set<string>();
  for (const index of indexesOf(group)) {
    const name = group.nameAt(index);
    if (names.has(name))
      throw new InputError(
        `${group.origin}: the name "${name}" is used twice for a ${group.kind}, which has no namespace. Put {{name}} or {{index}} in it`,
      );
    names.add(name);
  }
}

/** The objects of a batch, each in the namespace where it will live. */
export function* objectsOf(
  { resource, groups, register }: PreparedBatch,
  fleet: BuiltFleet,
  defaultNamespace: string,
): Generator<KubeObject> {
  for (const group of groups) {
    for (const object of inBursts(members(group, fleet.shard)))
      yield register(placed(object, resource, defaultNamespace));
  }
}

/** Renders 64 objects at a time, which is a little cheaper than one between each two requests, when the CPU's caches are cold. */
function* inBursts<T>(items: Iterable<T>): Generator<T> {
  const burst: T[] = [];
  for (const item of items) if (burst.push(item) === 64) yield* burst.splice(0);
  yield* burst;
}
