import { typeId } from '../api/object.js';
import { CLAIMS } from '../api/resource.js';
import { ClusterError, InputError } from '../errors.js';
import { namespacesOf } from '../fleet/fleet.js';
import type { CheckedGroup } from '../fleet/group.js';
import { GROUP_LABEL } from '../fleet/labels.js';
import { inShard, type Shard } from '../fleet/shard.js';
import { discoverKind } from '../kube/discovery.js';
import type { Client } from '../kube/http/client.js';
import type { Connection } from '../kube/http/connection.js';
import { groupBy } from '../maps.js';
import { describeOtherFleets } from '../observe/fleet-view.js';
import type { Direct } from './direct/direct.js';
import type { Summary } from './engine/tally.js';
import { Writer, type WriterOptions } from './engine/writer.js';
import type { LargeLoadOptions } from './large-load.js';
import type { Batch } from './prepare.js';
import { removePrerequisites } from './prerequisites.js';
import { CLAIM_GROUP } from './removal/claims.js';
import { whileFinishingPodDeletion } from './removal/finish-pod-deletion.js';
import {
  describeUnlisted,
  type Inventory,
  type LiveKind,
  requireListing,
  takeInventory,
} from './removal/inventory.js';
import { findOrphanedPods } from './removal/orphaned-pods.js';
import { DEFAULT_REMOVAL_TIMEOUT_MS, removeLeases, removeMembers } from './removal/removal.js';

export interface DeleteObjectsOptions extends WriterOptions, Omit<LargeLoadOptions, 'dryRun'> {
  /** Also delete the namespaces, accounts and CRDs that were made for this fleet, where nothing else is in them. */
  prerequisites?: boolean;
  /** How long to wait for finalizers. Default: one minute. */
  timeoutMs?: number;
  /** More places to look, for a user who may not list across the cluster. */
  namespaces?: string[];
  /** The groups that the fleet is known to have. If any of their kinds cannot be listed, the deletion has failed. */
  groups?: CheckedGroup[];
  /** Look only for these kinds. */
  kinds?: string[];
  shard?: Shard;
}

/** The outcome of deleting a fleet. */
export interface DeleteSummary extends Summary {
  /** Kinds that could not be listed everywhere, so that objects of theirs may remain. */
  unlisted: string[];
  /** Other people's pods that are still bound to the deleted nodes. */
  podsLeft: number;
}

const MAX_ROUNDS = 5;

/** Removes a fleet by its name, and checks that it is gone. An absent fleet is a success. */
export async function deleteObjects(
  connection: Connection,
  fleet: string,
  options: DeleteObjectsOptions = {},
): Promise<DeleteSummary> {
  const writer = new Writer(connection, options);
  const { timeoutMs = DEFAULT_REMOVAL_TIMEOUT_MS, shard, groups } = options;
  const { namespace } = connection.target;
  const namespaces = [
    ...new Set([namespace, ...(options.namespaces ?? []), ...namespacesOf(groups ?? [], namespace)]),
  ];
  const extra = { unlisted: [] as string[], podsLeft: 0 };

  async function deleteAll(direct?: Direct): Promise<void> {
    const batches = await servedBatches(writer.client, groups ?? []);
    const own = batches.map(({ resource }) => resource);
    const look = (client: Client): Promise<Inventory> =>
      takeInventory(client, fleet, { namespaces, own, kinds: options.kinds });
    // The cache may lag. But etcd deletes only what is still as it was seen, and a search that finds nothing is never the cache's.
    const cached = direct && (await look({ ...writer.client, listsFromCache: true }));
    const inventory = cached && !shard && cached.liveKinds.size > 0 ? cached : await look(writer.client);
    const { liveKinds, unlisted } = inventory;
    extra.unlisted = unlisted;
    if (!groups && liveKinds.size === 0 && unlisted.includes('nodes'))
      throw new ClusterError(
        `cannot tell whether fleet "${fleet}" exists: this user may not list nodes (403). Grant that in a ClusterRole, or use another context`,
        { code: 'forbidden' },
      );
    if (!groups && !options.namespaces) refuseOtherNamespaces(liveKinds, connection.options.namespace);
    if (groups && unlisted.length > 0) writer.warn(describeUnlisted(unlisted));
    const search = { namespaces, own, kinds: options.kinds && [...options.kinds, CLAIMS.kind] };
    let left = inOwnShard(liveKinds, shard);
    const others = liveKinds.size === 0 ? await describeOtherFleets(writer.client, fleet) : '';
    if (others) writer.warn(`there is no fleet "${fleet}".${others}`);
    // A StatefulSet leaves its claims, and someone may be adding to the fleet meanwhile. So only an empty search ends this.
    for (let round = 1; left.length > 0; round++) {
      if (round > MAX_ROUNDS)
        throw new ClusterError('new objects of the fleet keep coming. Is something still creating it?');
      for (const { members } of left) writer.tally.total += members.size;
      const removing = (): Promise<void> =>
        removeMembers(
          writer,
          left,
          { fleet, namespaces, direct, pausing: options.mayPause ? options : undefined },
          timeoutMs,
        );
      // A claim is held until the pods that use it are gone, and their kubelet has ended with their nodes.
      await (round > 1 ? whileFinishingPodDeletion(connection, [fleet], removing) : removing());
      if (writer.stopped || writer.tally.counts.failed > 0) return;
      left = inOwnShard((await takeInventory(writer.client, fleet, search)).liveKinds, shard);
    }
    // An earlier delete may have been cut off before its leases, and a renewal may have crossed this one.
    await removeLeases(writer, { fleet, direct }, (name) => inShard(name, shard));
    await requireListing(writer.client, batches, inventory);
    if (!groups && unlisted.length > 0)
      writer.stop(
        `${describeUnlisted(unlisted)}. To look only for the fleet's own kinds, give its config and not only its name. "fake-nodes config view" prints one`,
      );
    if (writer.stopped) return;
    if (options.prerequisites)
      await whileFinishingPodDeletion(connection, [fleet], () => removePrerequisites(writer, fleet));

    const deleted = new Set(liveKinds.get('nodes')?.members.keys());
    const orphanReport = await findOrphanedPods(writer.client, fleet, { deleted, updated: new Set() });
    extra.podsLeft = orphanReport?.orphans.length ?? 0;
    for (const warning of orphanReport?.warnings ?? []) writer.warn(warning);
  }

  const summary = await writer.summarise(fleet, () => writer.withDirect(deleteAll));
  return { ...summary, ...extra };
}

/** Refuses a namespace that holds only part of the fleet. The user would expect it to limit the deletion, which it does not. */
function refuseOtherNamespaces(liveKinds: Inventory['liveKinds'], given: string | undefined): void {
  if (given === undefined) return;
  for (const { members } of liveKinds.values())
    for (const { namespace } of members.values())
      if (namespace && namespace !== given)
        throw new InputError(
          `nothing was deleted: the fleet also has objects in the namespace "${namespace}", and can only be deleted as a whole. Leave the namespace out`,
        );
}

/** The members that this shard deletes. Any shard takes StatefulSet claims, whose own shard may have ended before they were marked. */
function inOwnShard(liveKinds: Inventory['liveKinds'], shard: Shard | undefined): LiveKind[] {
  for (const { members } of liveKinds.values())
    for (const [key, { name, labels }] of members)
      if (!inShard(name, shard) && labels?.[GROUP_LABEL] !== CLAIM_GROUP) members.delete(key);
  return [...liveKinds.values()].filter(({ members }) => members.size > 0);
}

/** The groups by kind, without the kinds that the server lacks, since those can have no objects. */
async function servedBatches(client: Client, groups: CheckedGroup[]): Promise<Batch[]> {
  const batches: Batch[] = [];
  for (const alike of groupBy(groups, typeId).values()) {
    const resource = await discoverKind(client, alike[0]);
    if (resource) batches.push({ resource, groups: alike });
  }
  return batches;
}
