import { keyOf, typeId } from '../api/object.js';
import { NODES, PODS, type Resource, WORKLOADS } from '../api/resource.js';
import { type BuiltFleet, indexesOf, namespacesOf } from '../fleet/fleet.js';
import type { CheckedGroup } from '../fleet/group.js';
import { fleetOf, fleetSelector } from '../fleet/labels.js';
import { unless } from '../kube/http/api-error.js';
import type { Client } from '../kube/http/client.js';
import { type HasMetadata, list } from '../kube/list.js';
import { fieldsOf } from '../maps.js';
import type { View } from './observe.js';
import type { Awaited } from './readiness.js';
import { resolveReadyWhen } from './tracked.js';

const AWAITABLE = [NODES, PODS, ...WORKLOADS];

/** The view that shows those objects of a fleet that can be waited for. */
export async function viewOfFleet(client: Client, { name, groups }: BuiltFleet): Promise<View> {
  const awaited = groups.filter((group) => group.count > 0 && (group.readyWhen ?? resourceOf(group)));
  const resources = new Set(awaited.flatMap((group) => resourceOf(group) ?? []));
  const namespaced = awaited.filter(({ kind }) => kind !== 'Node');
  return {
    subjects: [...resources].map((resource) => ({ resource, labelSelector: fleetSelector(name) })),
    tracked: await resolveReadyWhen(client, name, awaited),
    namespaces: namespacesOf(namespaced, client.connection.target.namespace),
  };
}

/** The objects of a fleet that its view shows. */
export function* awaitedOf(
  { groups, shard }: BuiltFleet,
  view: View,
  defaultNamespace: string,
): Generator<Awaited> {
  for (const group of groups) {
    const isTracked = group.readyWhen !== undefined;
    const resource = isTracked
      ? view.tracked?.find((tracked) => typeId(tracked.resource) === typeId(group))?.resource
      : resourceOf(group);
    if (!resource) continue;
    const [only] = group.namespaces;
    const expires = group.kind === 'Job' && 'ttlSecondsAfterFinished' in fieldsOf(group.objectAt(0).spec);
    for (const index of indexesOf(group, shard)) {
      // An object is rendered only if its group has several namespaces.
      const { name, namespace = defaultNamespace } =
        group.namespaces.size > 1
          ? group.objectAt(index).metadata
          : { name: group.nameAt(index), namespace: only };
      yield {
        kind: group.kind,
        expires,
        ...(isTracked && { isTracked }),
        key: resource.namespaced ? keyOf({ name, namespace }) : name,
      };
    }
  }
}

function resourceOf({ apiVersion, kind }: CheckedGroup): Resource | undefined {
  return AWAITABLE.find((resource) => resource.apiVersion === apiVersion && resource.kind === kind);
}

/** A sentence that names the fleets which have nodes, for a user who asked for `wanted` in vain. Empty if there is none. */
export async function describeOtherFleets(client: Client, wanted: string): Promise<string> {
  const query = { labelSelector: fleetSelector(), metadataOnly: true };
  const pick = ({ metadata }: HasMetadata): string | undefined => fleetOf(metadata);
  const found = await unless([403], list(client, NODES, query, pick));
  const names = [...new Set(found)].filter((name) => name !== wanted).sort();
  return names.length > 0 ? ` The cluster has: ${names.join(', ')}.` : '';
}
