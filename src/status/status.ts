import { NODES, PODS } from '../api/resource.js';
import { findTroubles } from '../cluster/health.js';
import { findMissingAddons } from '../cluster/missing-addons.js';
import { localClusterAt } from '../cluster/state.js';
import { InputError } from '../errors.js';
import { fleetSelector } from '../fleet/labels.js';
import type { Connect } from '../kube/http/connection.js';
import { ClusterSnapshot } from '../observe/cluster-snapshot.js';
import { describeOtherFleets } from '../observe/fleet-view.js';
import { nodesWithFreshLeases } from '../observe/leases.js';
import { observeOnce } from '../observe/observe.js';
import type { Status } from './result.js';
import { summarise } from './summarise.js';

export interface StatusQuery {
  /** Only the fleet of this name. Default: all. */
  fleet?: string;
  signal?: AbortSignal;
}

/** Reads the status of the fleets. It writes nothing. */
export function readStatus(connect: Connect, { fleet, signal }: StatusQuery): Promise<Status> {
  return connect(async (connection) => {
    const snapshot = new ClusterSnapshot();
    const subjects = [{ resource: NODES, labelSelector: fleetSelector(fleet) }, { resource: PODS }];
    // This comes first, since the lists of a large cluster would slow the answers that it times.
    const behind = await findTroubles(connection);
    const fromCache = localClusterAt(connection.target)?.isLarge;
    const [freshLeases, wants] = await Promise.all([
      nodesWithFreshLeases(connection),
      findMissingAddons({ connection, signal }),
      observeOnce({ connection, signal }, { subjects, fromCache }, [snapshot]),
    ]);
    const status = summarise(snapshot, freshLeases, fleet);
    if (fleet !== undefined && status.fleets.length === 0)
      throw new InputError(
        `there is no fleet "${fleet}" with nodes or pods.${await describeOtherFleets({ connection, signal }, fleet)}`,
      );
    return { ...status, ...(behind.length > 0 && { behind }), ...(wants.length > 0 && { wants }) };
  });
}
