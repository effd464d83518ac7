import { ClusterError } from '../errors.js';
import { namespacesOf } from '../fleet/fleet.js';
import { unless } from '../kube/http/api-error.js';
import type { Client } from '../kube/http/client.js';
import { Connection } from '../kube/http/connection.js';
import { deleteObjects } from '../write/delete.js';
import { requireSuccess } from '../write/engine/tally.js';
import { type WriteOptions, Writer } from '../write/engine/writer.js';
import { findPrerequisites, removePrerequisites } from '../write/prerequisites.js';
import { whileFinishingPodDeletion } from '../write/removal/finish-pod-deletion.js';
import { takeInventory } from '../write/removal/inventory.js';
import type { Plan } from './plan.js';

/** Refuses a fleet that is there already, since a play would change and delete it. Gives what a clean-up must spare. */
export async function requireAbsent(
  client: Client,
  made: Plan['made'],
  removalOf: (fleet: string) => string,
): Promise<string[]> {
  const spared: string[] = [];
  for (const [fleet, groups] of made) {
    const { namespace } = client.connection.target;
    const { liveKinds } = await takeInventory(client, fleet, {
      namespaces: [namespace, ...namespacesOf(groups, namespace)],
    });
    if (liveKinds.size > 0)
      throw new ClusterError(
        `the fleet "${fleet}" exists already, and a play starts from nothing. Choose another --name, or remove it: ${removalOf(fleet)}`,
      );
    spared.push(...(await findPrerequisites(client, fleet)));
  }
  return spared;
}

/** Deletes the fleets, and the namespaces, accounts and CRDs that were made for them. It fails if any is left. */
export async function cleanUp(
  connection: Connection,
  made: Plan['made'],
  spared: string[],
  options: Omit<WriteOptions, 'signal'>,
): Promise<void> {
  const { concurrency, rate } = options;
  const fleets = [...made.keys()].reverse();
  for (const fleet of fleets) {
    const groups = made.get(fleet)?.filter(({ count }) => count > 0);
    requireSuccess(await deleteObjects(connection, fleet, { concurrency, rate, groups }));
  }
  await whileFinishingPodDeletion(connection, fleets, async () => {
    for (const fleet of fleets)
      await unless([403], removePrerequisites(new Writer(connection, options), fleet, spared));
  });
}
