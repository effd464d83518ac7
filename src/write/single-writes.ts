import assert from 'node:assert';
import { type KubeObject, typeId } from '../api/object.js';
import { placed } from '../api/resource.js';
import { pause } from '../clock.js';
import { ClusterError } from '../errors.js';
import type { BuiltFleet } from '../fleet/fleet.js';
import { identityOf, type CheckedGroup } from '../fleet/group.js';
import type { Client } from '../kube/http/client.js';
import { Connection } from '../kube/http/connection.js';
import { get } from '../kube/operations.js';
import { fieldsOf } from '../maps.js';
import { Latencies } from '../stats/latency.js';
import type { CreateObjectsOptions } from './create.js';
import { requireSuccess, type WriteResult } from './engine/tally.js';
import { type Task, Writer } from './engine/writer.js';
import { deleteObject, type Removal } from './object/delete-object.js';
import { type Register, registrationFor } from './object/registration.js';
import { createOrUpdate } from './object/update-object.js';
import { prepare } from './prepare.js';
import { resolveResource } from './prerequisites.js';
import { prepareRemoval } from './removal/removal.js';

/** One write of one of a fleet's objects. */
export interface SingleWrite {
  action: 'apply' | 'delete' | 'recreate';
  group: CheckedGroup;
  index: number;
  /** When the write is due, from the start. Writes come in this order. */
  dueMs?: number;
}

/** Makes the writes, and fails unless all succeed. Returns how late those with a `dueMs` were. */
export type SingleWriter = (writes: Iterable<SingleWrite>) => Promise<Latencies>;

/** Prepares to write single objects of these groups. Unless `onlyToDelete` is set, it runs the checks and prerequisites of `create`. */
export async function prepareSingleWrites(
  connection: Connection,
  fleet: BuiltFleet,
  options: CreateObjectsOptions & { onlyToDelete?: boolean },
): Promise<SingleWriter> {
  const preparer = new Writer(connection, options);
  if (!options.onlyToDelete) await prepare(preparer, fleet, options);
  const kinds = new Map<string, { removal: Removal; register: Register }>();
  for (const group of fleet.groups) {
    const resource = await resolveResource(preparer.client, group, fleet.givenPrerequisites);
    kinds.set(typeId(group), {
      removal: await prepareRemoval(preparer.client, resource, fleet.name),
      register: await registrationFor(preparer.client, resource),
    });
  }

  return async (writes) => {
    const [writer, lag, started] = [
      new Writer(connection, options),
      new Latencies({ isPacked: true }),
      performance.now(),
    ];
    /** The latest write of each object that is under way. When the writer is behind, the next must not overtake it. */
    const underWay = new Map<string, Promise<unknown>>();

    const taskOf = ({ action, group, index, dueMs }: SingleWrite): Task => {
      const { removal, register } = kinds.get(typeId(group)) ?? assert.fail(`${group.kind} was not prepared`);
      const object = placed(group.objectAt(index), removal.resource, connection.target.namespace);
      const key = identityOf(object);
      const make = async (client: Client, earlier?: Promise<unknown>): Promise<WriteResult['action']> => {
        await earlier;
        const earlyMs = started + (dueMs ?? 0) - performance.now();
        if (earlyMs > 0) await pause(earlyMs, client.signal);
        if (writer.stopped) return 'unchanged';
        const removed = action === 'apply' ? 'unchanged' : await deleteIfOurs(client, removal, object);
        const done =
          action === 'delete' ? removed : await createOrUpdate(client, removal, register(object), fleet.name);
        if (dueMs !== undefined) lag.record(performance.now() - started - dueMs);
        return done;
      };
      const run: Task['run'] = (client) => {
        const making = make(client, underWay.get(key));
        const over: Promise<unknown> = making
          .catch(() => undefined)
          .then(() => underWay.get(key) === over && underWay.delete(key));
        underWay.set(key, over);
        return making;
      };
      return { kind: object.kind, name: object.metadata.name, run };
    };

    const tasks = (function* (): Generator<Task> {
      // Stop at a failure, since what follows would be measured as if nothing had failed.
      for (const write of writes)
        if (writer.tally.counts.failed > 0) return;
        else yield taskOf(write);
    })();
    requireSuccess(await writer.summarise(fleet.name, () => writer.run(tasks)));
    return lag;
  };
}

async function deleteIfOurs(
  client: Client,
  removal: Removal,
  { metadata }: KubeObject,
): Promise<'deleted' | 'unchanged'> {
  const live = await get(client, removal.resource, metadata);
  if (!live) return 'unchanged';
  if (!removal.isOurs(live.metadata))
    throw new ClusterError("it is not this fleet's, and was left untouched");
  return deleteObject(client, removal, live.metadata, fieldsOf(live.spec).nodeName as string | undefined);
}
