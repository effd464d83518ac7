import type { LiveNode, LivePod } from '../api/object.js';
import { NODES, PODS } from '../api/resource.js';
import type { BuiltFleet } from '../fleet/fleet.js';
import { fleetSelector } from '../fleet/marks.js';
import { pause } from '../kube/client.js';
import type { Connection } from '../kube/connection.js';
import { follow } from '../kube/follow.js';
import { nodeObstacle } from '../write/wait.js';

export interface ReadinessWatch {
  /** When each node or pod was first seen ready, by its name. */
  readyAt: Map<string, number>;
  /** Returns when all of these are ready, or at the time-out. */
  until: (names: string[], timeoutMs: number, signal: AbortSignal | undefined) => Promise<void>;
  stop: () => Promise<void>;
}

/** Watches from before the first object is created, so that each has a time of its own. */
export async function watchReadiness(connection: Connection, fleet: BuiltFleet): Promise<ReadinessWatch> {
  const stopper = new AbortController();
  const client = { connection, signal: stopper.signal };
  const readyAt = new Map<string, number>();
  const resources = [NODES, PODS].filter(({ kind }) => fleet.groups.some((group) => group.kind === kind));
  let synced = 0;

  const following = Promise.all(
    resources.map((resource) =>
      follow(client, resource, { labelSelector: fleetSelector(fleet.name) }, new Map<string, string>(), {
        pick(object: LiveNode | LivePod) {
          const isReady =
            resource === NODES ? !nodeObstacle(object as LiveNode) : object.status?.phase !== 'Pending';
          return isReady ? object.metadata.name : undefined;
        },
        onChange(name) {
          if (name !== undefined && !readyAt.has(name)) readyAt.set(name, performance.now());
        },
        onSynced: () => synced++,
      }),
    ),
  );
  let failure: Error | undefined;
  following.catch((error: unknown) => {
    failure = error as Error;
    stopper.abort();
  });
  const poll = async (isDone: () => boolean): Promise<void> => {
    while (!failure && !isDone()) await pause(20);
    if (failure) throw failure;
  };

  await poll(() => synced >= resources.length);
  return {
    readyAt,
    until(names, timeoutMs, signal) {
      const deadline = performance.now() + timeoutMs;
      const allReady = (): boolean =>
        readyAt.size >= names.length && names.every((name) => readyAt.has(name));
      return poll(() => allReady() || performance.now() > deadline || signal?.aborted === true);
    },
    async stop() {
      stopper.abort();
      await following.catch(() => undefined);
    },
  };
}
