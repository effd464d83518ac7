import { keyOf, type KubeObject, type LiveMetadata } from '../api/object.js';
import { NODES } from '../api/resource.js';
import type { BuiltFleet } from '../fleet/fleet.js';
import type { Connection } from '../kube/http/connection.js';
import { plural } from '../message.js';
import type { Consent } from './checks/checks.js';
import type { Direct, EtcdWriter } from './direct/direct.js';
import type { Summary, WriteResult } from './engine/tally.js';
import { type Task, Writer, type WriterOptions } from './engine/writer.js';
import { type LargeLoadOptions, withClusterAdapted } from './large-load.js';
import { createObject } from './object/create-object.js';
import { isCurrent } from './object/patches.js';
import { objectsOf, prepare, type PreparedBatch } from './prepare.js';
import { listMembers } from './removal/inventory.js';

export interface CreateObjectsOptions extends WriterOptions, Omit<LargeLoadOptions, 'dryRun'> {
  /** What the user has agreed to. It is absent only where the caller has run `checkSideEffects` for all that it will write. */
  consent?: Consent;
  /** Called when the checks have passed, just before the first of the fleet's objects is written. */
  onPrepared?: () => Promise<void>;
}

/** Creates the objects that are missing. It changes and deletes nothing. */
export function createObjects(
  connection: Connection,
  fleet: BuiltFleet,
  options: CreateObjectsOptions = {},
): Promise<Summary> {
  const writer = new Writer(connection, options);

  let differing = 0;

  function* work(
    batch: PreparedBatch,
    existing: Map<string, LiveMetadata>,
    etcdWriter?: EtcdWriter<KubeObject>,
  ): Generator<Task | WriteResult> {
    for (const object of objectsOf(batch, fleet, connection.target.namespace)) {
      const { kind, metadata } = object;
      const { name, namespace } = metadata;
      const live = existing.get(keyOf(metadata));
      if (live && !isCurrent(live, metadata)) differing++;
      yield live && !live.deletionTimestamp
        ? { kind, name, namespace, action: 'unchanged' }
        : {
            kind,
            name,
            namespace,
            async run(client) {
              if (!etcdWriter || !(await etcdWriter.take(object)))
                return createObject(client, batch.resource, object, fleet.name);
              writer.tally.counts.direct++;
              return 'created';
            },
          };
    }
  }

  async function createAll(direct?: Direct): Promise<void> {
    const preparation = await prepare(writer, fleet, options);
    const { nodes, namespaces } = preparation;
    if (!writer.stopped) await writer.tally.offClock(() => options.onPrepared?.());
    for await (const batch of withClusterAdapted(writer, preparation, options)) {
      const existing =
        batch.resource === NODES
          ? nodes
          : await listMembers(writer.client, batch.resource, fleet.name, namespaces);
      const etcdWriter = await direct?.forCreating(writer.client, batch.resource);
      await writer.run(work(batch, existing, etcdWriter));
      await etcdWriter?.settle();
    }
    if (differing > 0 && !writer.stopped)
      writer.warn(
        `create changes nothing that exists, and left ${plural(differing, 'object')} different from the config. Use apply to update`,
      );
  }

  return writer.summarise(fleet.name, () => writer.withDirect(createAll));
}
