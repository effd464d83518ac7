import { NODES, PODS } from '../api/resource.js';
import { findWants } from '../cluster/missing-addons.js';
import { InputError } from '../errors.js';
import { fleetSelector } from '../fleet/labels.js';
import type { Connect } from '../kube/http/connection.js';
import { Census } from '../observe/cluster-snapshot.js';
import { describeOtherFleets } from '../observe/fleets.js';
import { beatingNodes } from '../observe/leases.js';
import { observeOnce } from '../observe/observe.js';
import type { Status } from './result.js';
import { summarise } from './summarise.js';

export interface StatusOptions {
  /** Default: all fleets. */
  fleet?: string;
  signal?: AbortSignal;
}

/** How the fleets stand. It only reads. */
export function readStatus(connect: Connect, { fleet, signal }: StatusOptions): Promise<Status> {
  return connect(async (connection) => {
    const census = new Census();
    const subjects = [{ resource: NODES, labelSelector: fleetSelector(fleet) }, { resource: PODS }];
    const [beating, wants] = await Promise.all([
      beatingNodes(connection),
      findWants({ connection, signal }),
      observeOnce({ connection, signal }, { subjects }, [census]),
    ]);
    const status = summarise(census, beating, fleet);
    if (fleet !== undefined && status.fleets.length === 0)
      throw new InputError(
        `there is no fleet "${fleet}" with nodes or pods.${await describeOtherFleets({ connection, signal }, fleet)}`,
      );
    return { ...status, ...(wants.length > 0 && { wants }) };
  });
}
