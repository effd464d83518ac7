import { adaptToShrinking } from '../cluster/adapt.js';
import type { FleetSpec } from '../config/fleet/spec.js';
import { unlessError, InputError } from '../errors.js';
import { buildFleet } from '../fleet/fleet.js';
import type { Connect } from '../kube/http/connection.js';
import { releaseKubelet } from '../kubelet/ensure.js';
import { deleteObjects, type DeleteObjectsOptions, type DeleteSummary } from './delete.js';
import { describeShortfall } from './engine/tally.js';

/** Deletes a fleet, given its name or its config, and releases the kubelet that served it. */
export async function removeFleet(
  connect: Connect,
  fleet: string | FleetSpec,
  options: Omit<DeleteObjectsOptions, 'namespaces' | 'groups' | 'kinds' | 'mayPause'>,
): Promise<DeleteSummary> {
  const { shard, prerequisites } = options;
  if (prerequisites && shard)
    throw new InputError('all shards share the prerequisites, so one shard cannot delete them');
  const [name, hints] = typeof fleet === 'string' ? [fleet, {}] : [fleet.name, await whereToLook(fleet)];
  return connect(async (connection) => {
    const summary = await deleteObjects(connection, name, {
      ...options,
      ...hints,
      mayPause: options.rate === undefined,
    });
    if (describeShortfall(summary) !== undefined) return summary;
    await releaseKubelet(connection.target, name, shard);
    await adaptToShrinking({ connection }, options);
    return summary;
  });
}

async function whereToLook(spec: FleetSpec): Promise<Pick<DeleteObjectsOptions, 'namespaces' | 'groups'>> {
  const built = await unlessError(InputError, buildFleet(spec, { nodeTrials: 1 }));
  if (built) return { groups: built.groups.filter(({ count }) => count > 0) };
  // A template that is broken or gone must not keep anyone from cleaning up.
  const stated = [...spec.pods, ...spec.objects].flatMap(({ namespace = [] }) => namespace);
  return { namespaces: stated.filter((namespace) => !namespace.includes('{{')) };
}
