import assert from 'node:assert';
import { isCore, type KubeObject, typeId } from '../api/object.js';
import { CRDS, NAMESPACES, placed } from '../api/resource.js';
import { pause } from '../clock.js';
import { type Copies, kindOfCopies } from '../fleet/copies.js';
import type { BuiltFleet } from '../fleet/fleet.js';
import { isPrerequisite, listPrerequisites } from '../fleet/prerequisites.js';
import type { Client } from '../kube/http/client.js';
import { Connection } from '../kube/http/connection.js';
import { groupBy } from '../maps.js';
import { Latencies, type Timekeeping } from '../stats/latency.js';
import { nameOfObject } from './checks/planned.js';
import type { CreateObjectsOptions } from './create.js';
import { requireSuccess, type WriteResult } from './engine/tally.js';
import { type Task, type WriteOptions, Writer } from './engine/writer.js';
import { deleteIfOurs, type Removal } from './object/delete-object.js';
import { type Register, registrationFor } from './object/registration.js';
import { createOrUpdate, updateIfPresent } from './object/update-object.js';
import { prepare } from './prepare.js';
import { ensurePrerequisite, removePrerequisites, resolveResource } from './prerequisites.js';
import { prepareRemoval } from './removal/removal.js';

/** One write of one copy of a group, with all its objects. */
export interface SingleWrite {
  /** `update` creates nothing, and only `apply` makes a copy's Namespace. */
  action: 'apply' | 'update' | 'delete' | 'recreate';
  group: Copies;
  index: number;
  /** When the write is due, from the start. Writes come in this order. */
  dueMs?: number;
  /** Gives the objects when the write is due. Default: those of the copy. */
  objects?: () => KubeObject[];
  /** Makes the write wait for those that other writers have under way for the same copy. */
  inTurn?: <T>(write: () => Promise<T>) => Promise<T>;
}

/** Makes the writes, and fails unless all succeed. Returns how those with a `dueMs` kept to their times. */
export type SingleWriter = (writes: Iterable<SingleWrite>) => Promise<Timekeeping>;

type Action = WriteResult['action'];

/** Prepares to write single objects of these groups. Unless `onlyToDelete` is set, it runs the checks and prerequisites of `create`. */
export async function prepareSingleWrites(
  connection: Connection,
  fleet: BuiltFleet,
  options: CreateObjectsOptions & { onlyToDelete?: boolean },
): Promise<SingleWriter> {
  const preparer = new Writer(connection, options);
  if (!options.onlyToDelete) await prepare(preparer, fleet, options);
  const writeObject = await objectWriterFor(preparer.client, fleet);

  async function writeCopy(client: Client, write: SingleWrite): Promise<Action> {
    const { action, group, index } = write;
    const all = write.objects?.() ?? group.objectsAt(index);
    const objects = all.filter((object) => !isPrerequisite(object));
    if (action === 'apply')
      for (const object of prerequisitesAmong(all, connection.target.namespace))
        await ensurePrerequisite(client, object, fleet.name);

    let done: Action = 'unchanged';
    for (const object of action === 'delete' ? objects.toReversed() : objects) {
      if (client.signal?.aborted) break;
      const result = await writeObject(client, action, object).catch((error: unknown) => {
        // The error keeps its class, by which the writer knows whether to go on.
        if (error instanceof Error && kindOfCopies(group) !== object.kind)
          error.message = `its ${nameOfObject(object)}: ${error.message}`;
        throw error;
      });
      if (result !== 'unchanged') done = result;
    }
    return done;
  }

  return async (writes) => {
    const writer = new Writer(connection, options);
    const [lag, started] = [new Latencies({ isPacked: true }), performance.now()];
    /** The latest write of each copy that is under way. When the writer is behind, the next must not overtake it. */
    const underWay = new Map<string, Promise<unknown>>();

    const taskOf = (write: SingleWrite): Task => {
      const { group, index, dueMs } = write;
      const key = `${group.name} ${index}`;
      const make = async (client: Client, earlier?: Promise<unknown>): Promise<Action> => {
        await earlier;
        const earlyMs = started + (dueMs ?? 0) - performance.now();
        if (earlyMs > 0) await pause(earlyMs, client.signal);
        if (writer.stopped) return 'unchanged';
        const done = await (write.inTurn?.(() => writeCopy(client, write)) ?? writeCopy(client, write));
        if (dueMs !== undefined && done !== 'unchanged') lag.record(performance.now() - started - dueMs);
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
      return { kind: kindOfCopies(group), name: group.nameAt(index), run };
    };
    const tasks = (function* (): Generator<Task> {
      // Stop at a failure, since what follows would be measured as if nothing had failed.
      for (const write of writes)
        if (writer.tally.counts.failed > 0) return;
        else yield taskOf(write);
    })();
    requireSuccess(await writer.summarise(fleet.name, () => writer.run(tasks)));
    return { lag, elapsedMs: performance.now() - started };
  };
}

/** Deletes those of these namespaces that were made for the fleet, unless something is still in them. */
export function removeNamespaces(
  connection: Connection,
  fleet: string,
  { names, sparedUids }: { names: ReadonlySet<string>; sparedUids: ReadonlySet<string> },
  options: WriteOptions,
): Promise<void> {
  return removePrerequisites(
    new Writer(connection, options),
    fleet,
    ({ name, uid }, resource) => resource !== NAMESPACES || !names.has(name) || sparedUids.has(uid),
  );
}

/** Returns a function that writes one object of any of the fleet's kinds. */
async function objectWriterFor(
  lister: Client,
  { name: fleet, groups, givenPrerequisites }: BuiltFleet,
): Promise<(client: Client, action: SingleWrite['action'], object: KubeObject) => Promise<Action>> {
  const kinds = new Map<string, { removal: Removal; register: Register }>();
  for (const [id, [group]] of groupBy(groups, typeId)) {
    const resource = await resolveResource(lister, group, givenPrerequisites);
    kinds.set(id, {
      removal: await prepareRemoval(lister, resource, fleet),
      register: await registrationFor(lister, resource),
    });
  }
  return async (client, action, given) => {
    const { removal, register } = kinds.get(typeId(given)) ?? assert.fail(`${given.kind} was not prepared`);
    const object = placed(given, removal.resource, client.connection.target.namespace);
    if (action === 'delete') return deleteIfOurs(client, removal, object.metadata);
    if (action === 'recreate') await deleteIfOurs(client, removal, object.metadata);
    return (action === 'update' ? updateIfPresent : createOrUpdate)(client, removal, register(object), fleet);
  };
}

/** The Namespaces and accounts that come with one copy, in order. CRDs take time to be served, and are made beforehand. */
function prerequisitesAmong(objects: KubeObject[], defaultNamespace: string): KubeObject[] {
  const given = objects.filter((object) => isPrerequisite(object) && object.kind !== CRDS.kind);
  const podNamespaces = objects.flatMap((object) =>
    given.length > 0 && isCore(object, 'Pod') ? (object.metadata.namespace ?? defaultNamespace) : [],
  );
  return listPrerequisites(given, [], podNamespaces);
}
