import { keyOf, type KubeObject, type LiveMetadata } from '../api/object.js';
import { PODS, resourceId } from '../api/resource.js';
import type { BuiltFleet } from '../fleet/fleet.js';
import { isMemberName } from '../fleet/group.js';
import { GROUP_LABEL } from '../fleet/labels.js';
import { inShard } from '../fleet/shard.js';
import type { Connection } from '../kube/http/connection.js';
import { message, option, plural } from '../message.js';
import type { CreateObjectsOptions } from './create.js';
import type { Summary, WriteResult } from './engine/tally.js';
import { type Task, Writer } from './engine/writer.js';
import { withClusterAdapted } from './large-load.js';
import type { Removal } from './object/delete-object.js';
import { correctionFor, listBodies, type LiveBody } from './object/drift.js';
import { bodyChanged, isCurrent } from './object/patches.js';
import { createOrUpdate, replaceObject, updateObject } from './object/update-object.js';
import { objectsOf, prepare, type PreparedBatch } from './prepare.js';
import {
  describeUnlisted,
  listBindings,
  type LiveKind,
  requireListing,
  takeInventory,
} from './removal/inventory.js';
import { DEFAULT_REMOVAL_TIMEOUT_MS, prepareRemoval, removeMembers } from './removal/removal.js';

export interface ApplyObjectsOptions extends CreateObjectsOptions {
  /** Also delete the fleet's groups that the config does not have. */
  prune?: boolean;
  /** Give the results that there would be, and write nothing. */
  dryRun?: boolean;
}

/** Makes the cluster match the fleet: creates and updates in order, and deletes the surplus. */
export function applyObjects(
  connection: Connection,
  fleet: BuiltFleet,
  options: ApplyObjectsOptions = {},
): Promise<Summary> {
  const writer = new Writer(connection, options);
  const { dryRun, prune = false } = options;
  /** The node of each pod, by uid, whose node was surplus. The garbage collector would take such a pod. */
  let orphans = new Map<string, string | undefined>();

  /** Yields the work for a batch. It takes each object of the fleet out of `unclaimed`, which leaves the surplus. */
  function* work(
    batch: PreparedBatch,
    removal: Removal,
    unclaimed: LiveKind['members'] | undefined,
    bodies: Map<string, LiveBody>,
  ): Generator<Task | WriteResult> {
    for (const object of objectsOf(batch, fleet, connection.target.namespace)) {
      const { kind, metadata } = object;
      const { name, namespace } = metadata;
      const live = unclaimed?.get(keyOf(metadata));
      unclaimed?.delete(keyOf(metadata));
      const nodeName = live && orphans.get(live.uid);
      const isSameConfig = live && !live.deletionTimestamp && !bodyChanged(live, metadata);
      const correction = isSameConfig ? correctionFor(bodies.get(live.uid), object) : undefined;
      const action = nodeName || correction ? 'updated' : actionFor(live, object);
      const run: Task['run'] = (client) => {
        if (!live) return createOrUpdate(client, removal, object, fleet.name);
        if (nodeName)
          return replaceObject(client, removal, { metadata: live, spec: { nodeName } }, object, fleet.name);
        return updateObject(
          client,
          removal,
          live,
          correction ?? object,
          fleet.name,
          correction !== undefined,
        );
      };
      yield dryRun || action === 'unchanged'
        ? { kind, name, namespace, action }
        : { kind, name, namespace, run };
    }
  }

  async function removeSurplus(unclaimed: LiveKind[], namespaces: string[]): Promise<void> {
    const surplus = findSurplus(writer, unclaimed, fleet, prune);
    for (const { members } of surplus) writer.tally.total += members.size;
    if (!dryRun)
      return removeMembers(
        writer,
        surplus,
        { fleet: fleet.name, namespaces, pausing: options.mayPause ? options : undefined },
        DEFAULT_REMOVAL_TIMEOUT_MS,
      );
    for (const { resource, members } of surplus) {
      for (const { name, namespace } of members.values())
        writer.record({ kind: resource.kind, name, namespace, action: 'deleted' });
    }
  }

  return writer.summarise(fleet.name, async () => {
    const preparation = await prepare(writer, fleet, options);
    const { batches, namespaces } = preparation;
    const own = batches.map(({ resource }) => resource);
    const inventory = await takeInventory(writer.client, fleet.name, { namespaces, own });
    const { liveKinds, unlisted } = inventory;
    // Objects that cannot be listed would pass for unchanged, so a refusal to list must end the work.
    await requireListing(writer.client, batches, inventory);
    if (prune && unlisted.length > 0) writer.warn(describeUnlisted(unlisted));
    if (!writer.stopped && !dryRun) await writer.tally.offClock(() => options.onPrepared?.());

    for await (const batch of withClusterAdapted(writer, preparation, options)) {
      const nodes = liveKinds.get('nodes');
      // Surplus nodes go before pods are written, or the scheduler would place those on them.
      if (batch.resource === PODS && nodes?.members.size) {
        liveKinds.delete('nodes');
        await removeSurplus([nodes], namespaces);
        // Other shards' nodes and kept groups have been taken out by now, which may leave none.
        const bindings =
          nodes.members.size > 0 ? await listBindings(writer.client, fleet.name, namespaces) : [];
        orphans = new Map([...bindings].filter(([, node = '']) => nodes.members.has(node)));
      }
      const removal = await prepareRemoval(writer.client, batch.resource, fleet.name);
      const members = liveKinds.get(resourceId(batch.resource))?.members;
      const bodies = members
        ? await listBodies(writer.client, batch.resource, fleet.name, namespaces)
        : new Map<string, LiveBody>();
      await writer.run(work(batch, removal, members, bodies));
    }
    // After an early stop, objects that were not reached would look like surplus.
    if (!writer.stopped) await removeSurplus([...liveKinds.values()], namespaces);
  });
}

function actionFor(live: LiveMetadata | undefined, desired: KubeObject): 'created' | 'updated' | 'unchanged' {
  if (!live || live.deletionTimestamp) return 'created';
  return isCurrent(live, desired.metadata) ? 'unchanged' : 'updated';
}

function findSurplus(writer: Writer, unclaimed: LiveKind[], fleet: BuiltFleet, prune: boolean): LiveKind[] {
  const given = new Set(fleet.groups.map(({ name }) => name));
  const kept = new Map<string, number>();
  for (const { resource, members } of unclaimed) {
    for (const [key, { name, labels }] of members) {
      const group = labels?.[GROUP_LABEL] ?? '';
      // An autoscaler copies a node with all its labels, but gives the copy a name of its own.
      const isCopy = resourceId(resource) === 'nodes' && !isMemberName(name, fleet.name, group);
      const isKept = !isCopy && !prune && !given.has(group);
      if (isKept) kept.set(group, (kept.get(group) ?? 0) + 1);
      if (isCopy || isKept || !inShard(name, fleet.shard)) members.delete(key);
    }
  }
  for (const [group, count] of kept) {
    writer.warn(
      message`group "${group}" (${plural(count, 'object')}) is in the cluster but not in the config. ${option('prune')} deletes it`,
    );
  }
  return unclaimed;
}
