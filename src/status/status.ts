import { isDeepStrictEqual } from 'node:util';
import { NODES, PODS } from '../api/resource.js';
import { pause } from '../clock.js';
import { findTroubles } from '../cluster/health.js';
import { findMissingAddons } from '../cluster/missing-addons.js';
import { localClusterAt } from '../cluster/state.js';
import { InputError } from '../errors.js';
import { fleetSelector } from '../fleet/labels.js';
import { type Connect, Connection } from '../kube/http/connection.js';
import { withoutEmpty } from '../maps.js';
import { ClusterSnapshot } from '../observe/cluster-snapshot.js';
import { describeOtherFleets } from '../observe/fleet-view.js';
import { nodesWithFreshLeases } from '../observe/leases.js';
import { observe, observeOnce, type View } from '../observe/observe.js';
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

    // This comes first, since the lists of a large cluster would slow the answers that it times.
    const behind = await findTroubles(connection);

    const [freshLeases, wants] = await Promise.all([
      nodesWithFreshLeases(connection),
      findMissingAddons({ connection, signal }),
      observeOnce({ connection, signal }, viewOf(connection, fleet), [snapshot]),
    ]);
    const status = summarise(snapshot, freshLeases, fleet);
    if (fleet !== undefined && status.fleets.length === 0)
      throw new InputError(
        `there is no fleet "${fleet}" with nodes or pods.${await describeOtherFleets({ connection, signal }, fleet)}`,
      );
    return { ...status, ...withoutEmpty({ behind, wants }) };
  });
}

const REFRESH_MS = 1000;
const OUT_OF_SIGHT_MS = 30_000;
/** In a large cluster a refresh is slow, so the pause after one is this many times as long as it took. */
const PAUSE_FACTOR = 5;

/** Gives the status at once and then whenever it has changed, until the signal fires. Nodes and pods are listed only once. */
export function watchStatus(
  connect: Connect,
  { fleet, signal }: StatusQuery,
  onStatus: (status: Status) => void,
): Promise<void> {
  return connect((connection) => {
    const snapshot = new ClusterSnapshot();
    const view = { ...viewOf(connection, fleet), mayPoll: true };
    return observe({ connection, signal }, view, [snapshot], async (until, _, watching) => {
      let last: Status | undefined;
      // This throws if the cluster stays out of sight, so that an old status never passes for the present one.
      while ((await until(() => true, OUT_OF_SIGHT_MS)) && !watching.aborted) {
        const began = performance.now();
        const behind = await findTroubles(connection);
        const wants = await findMissingAddons({ connection, signal: watching });
        const status = {
          ...summarise(snapshot, await nodesWithFreshLeases(connection), fleet),
          ...withoutEmpty({ behind, wants }),
        };
        if (!isDeepStrictEqual(status, last)) onStatus((last = status));
        await pause(Math.max(REFRESH_MS, PAUSE_FACTOR * (performance.now() - began)), watching);
      }
    });
  });
}

function viewOf({ target }: Connection, fleet: string | undefined): View {
  return {
    subjects: [{ resource: NODES, labelSelector: fleetSelector(fleet) }, { resource: PODS }],
    fromCache: localClusterAt(target)?.isLarge,
  };
}
