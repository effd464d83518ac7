import { type AdaptOptions, adaptToShrinking } from '../cluster/adapt.js';
import { ClusterError } from '../errors.js';
import { namespacesOf } from '../fleet/fleet.js';
import type { CheckedGroup } from '../fleet/group.js';
import { inShard, type Shard } from '../fleet/shard.js';
import { unless } from '../kube/http/api-error.js';
import { Connection } from '../kube/http/connection.js';
import { type CheckOptions, checkSideEffects } from './checks/checks.js';
import { deleteObjects } from './delete.js';
import { requireSuccess } from './engine/tally.js';
import { type WriteOptions, Writer } from './engine/writer.js';
import { findPrerequisites, removePrerequisites } from './prerequisites.js';
import { type OtherNodes, whileFinishingPodDeletion } from './removal/finish-pod-deletion.js';
import { takeInventory } from './removal/inventory.js';

// Fleets that a measurement makes from nothing, and deletes again.

/** The groups that each fleet has at any time, by the fleet's name. */
export type FleetGroups = ReadonlyMap<string, CheckedGroup[]>;

export interface TemporaryFleetOptions extends CheckOptions {
  shard?: Shard;
  signal?: AbortSignal;
  /** The command that removes a fleet, for messages. */
  removalOf?: (fleet: string) => string;
}

export function removalCommandOf(fleet: string, { removalOf }: TemporaryFleetOptions): string {
  return removalOf?.(fleet) ?? `fake-nodes delete --name ${fleet}`;
}

/** Refuses fleets that exist already, since they would be changed and deleted, and fleets that would harm others. */
export async function checkTemporaryFleets(
  connection: Connection,
  fleets: FleetGroups,
  options: TemporaryFleetOptions,
): Promise<void> {
  const client = { connection, signal: options.signal };
  const { namespace } = connection.target;
  for (const [fleet, groups] of fleets) {
    const { liveKinds } = await takeInventory(client, fleet, {
      namespaces: [namespace, ...namespacesOf(groups, namespace)],
    });
    const live = [...liveKinds.values()].flatMap(({ members }) => [...members.values()]);
    if (live.some(({ name }) => inShard(name, options.shard)))
      throw new ClusterError(
        `the fleet "${fleet}" exists already, and a measurement starts from nothing. Give this one another name or, if nothing uses that fleet, remove it: ${removalCommandOf(fleet, options)}`,
      );
  }
  await checkSideEffects(client, fleets, options);
}

/** Returns a function that deletes the fleets, and the prerequisites that are made for them from now on. It fails if any is left. */
export async function prepareCleanUp(
  connection: Connection,
  fleets: FleetGroups,
  options: Omit<WriteOptions, 'signal'> & AdaptOptions & { otherNodes?: OtherNodes },
): Promise<() => Promise<void>> {
  const { concurrency, rate, onProgress, onNotice } = options;
  const names = [...fleets.keys()].reverse();
  const spared = await findPrerequisites({ connection }, names);
  return async () => {
    for (const fleet of names) {
      const groups = fleets.get(fleet)?.filter(({ count }) => count > 0);
      requireSuccess(
        await deleteObjects(connection, fleet, {
          concurrency,
          rate,
          groups,
          onProgress,
          onNotice,
          mayPause: rate === undefined,
        }),
      );
    }
    await whileFinishingPodDeletion(
      connection,
      names,
      async () => {
        for (const fleet of names)
          await unless(
            [403],
            removePrerequisites(new Writer(connection, options), fleet, ({ uid }) => spared.has(uid)),
          );
      },
      options.otherNodes,
    );
    await adaptToShrinking({ connection }, options);
  };
}
