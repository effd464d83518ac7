import { stopBackgroundRun } from '../cluster/background-kubelet.js';
import type { FleetSpec } from '../config/fleet/spec.js';
import { InputError } from '../errors.js';
import { buildFleet } from '../fleet/fleet.js';
import type { Connect } from '../kube/http/connection.js';
import { deleteObjects, type DeleteObjectsOptions, type DeleteSummary } from './delete.js';
import { describeShortfall } from './engine/tally.js';

/** Deletes a fleet, given its name or its config, and ends the background run that kept it alive. */
export async function removeFleet(
  connect: Connect,
  fleet: string | FleetSpec,
  options: Omit<DeleteObjectsOptions, 'namespaces' | 'groups' | 'kinds'>,
): Promise<DeleteSummary> {
  const { shard, prerequisites } = options;
  if (prerequisites && shard)
    throw new InputError('all shards share the prerequisites, so one shard cannot delete them');
  const [name, hints] = typeof fleet === 'string' ? [fleet, {}] : [fleet.name, await whereToLook(fleet)];
  return connect(async (connection) => {
    const summary = await deleteObjects(connection, name, { ...options, ...hints });
    if (describeShortfall(summary) === undefined)
      await stopBackgroundRun({ target: connection.target, fleet: name, shard });
    return summary;
  });
}

async function whereToLook(spec: FleetSpec): Promise<Pick<DeleteObjectsOptions, 'namespaces' | 'groups'>> {
  try {
    const { groups } = await buildFleet(spec, { nodeTrials: 1 });
    return { groups: groups.filter(({ count }) => count > 0) };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    // A template that is broken or gone must not keep anyone from cleaning up.
    const stated = [...spec.pods, ...spec.objects].flatMap(({ namespace = [] }) => namespace);
    return { namespaces: stated.filter((namespace) => !namespace.includes('{{')) };
  }
}
