import pLimit from 'p-limit';
import { keyOf, type LiveMetadata, type LivePod } from '../../api/object.js';
import { isBuiltIn, PODS, type Resource, resourceId } from '../../api/resource.js';
import { namespacesOf } from '../../fleet/fleet.js';
import { fleetSelector, isMember } from '../../fleet/labels.js';
import { discoverAll, storesNothing, unlessBroken } from '../../kube/discovery.js';
import { unless } from '../../kube/http/api-error.js';
import type { Client } from '../../kube/http/client.js';
import { type HasMetadata, listPage, listWherePermitted, slimMetadata } from '../../kube/list.js';
import { listSome } from '../../message.js';
import type { Batch } from '../prepare.js';

/** A fleet's live objects of one kind, by namespace and name. */
export interface LiveKind {
  resource: Resource;
  members: Map<string, LiveMetadata>;
}

export interface Inventory {
  /** The kinds that have members, by `resourceId`. */
  liveKinds: Map<string, LiveKind>;
  /** Kinds that the user may not list everywhere, and kinds and API versions that did not answer. */
  unlisted: string[];
}

export interface Search {
  /** Where to look, for a user who may not list across the cluster. */
  namespaces: string[];
  /** Only these kinds. Default: all. */
  kinds?: string[];
  /** Kinds that the fleet is known to have. They are listed whatever discovery says, and with full retries. */
  own?: Resource[];
}

/** Finds a fleet's objects, with no need of its config. With no name, those of all fleets. */
export async function takeInventory(
  client: Client,
  fleet: string | undefined,
  { namespaces, kinds, own = [] }: Search,
): Promise<Inventory> {
  const { resources, unavailable } = await discoverAll(client);
  const inventory: Inventory = {
    liveKinds: new Map(),
    unlisted: unavailable.filter(
      (version) => !storesNothing(version) && !own.some(({ apiVersion }) => apiVersion === version),
    ),
  };
  const served = resources.filter(
    ({ verbs, kind }) =>
      verbs.includes('list') && verbs.includes('delete') && (kinds?.includes(kind) ?? true),
  );
  const candidates = new Map([...served, ...own].map((resource) => [resourceId(resource), resource]));
  await pLimit(8).map(candidates, async ([id, resource]) => {
    const onForbidden = (): void => void inventory.unlisted.push(id);
    const ask = async (lister: Client): Promise<LiveKind['members']> =>
      (await unless([403, 404, 405], listMembers(lister, resource, fleet, namespaces, onForbidden))) ??
      new Map();
    const members = await (own.includes(resource) || isBuiltIn(resource.apiVersion)
      ? ask(client)
      : unlessBroken(client, ask));
    if (!members) inventory.unlisted.push(id);
    else if (members.size > 0) inventory.liveKinds.set(id, { resource, members });
  });
  inventory.unlisted.sort();
  return inventory;
}

export async function listMembers(
  client: Client,
  resource: Resource,
  fleet: string | undefined,
  namespaces: string[],
  onForbidden?: () => void,
): Promise<Map<string, LiveMetadata>> {
  const query = { labelSelector: fleetSelector(fleet), metadataOnly: true, namespaces, onForbidden };
  const pick = ({ metadata }: HasMetadata): [string, LiveMetadata] | undefined =>
    isMember(resource.kind, metadata, fleet) ? [keyOf(metadata), slimMetadata(metadata)] : undefined;
  return new Map(await listWherePermitted(client, resource, query, pick));
}

/** Where each of a fleet's pods is bound, by uid. A metadata-only list cannot tell. */
export async function listBindings(
  client: Client,
  fleet: string,
  namespaces: string[],
): Promise<Map<string, string | undefined>> {
  const pick = ({ metadata, spec }: LivePod): [string, string | undefined] => [metadata.uid, spec?.nodeName];
  const query = { labelSelector: fleetSelector(fleet), namespaces };
  return new Map(await listWherePermitted(client, PODS, query, pick));
}

/** Fails, with the server's refusal, unless each batch can be listed in the namespaces that it uses. */
export async function requireListing(
  client: Client,
  batches: Batch[],
  { unlisted }: Inventory,
): Promise<void> {
  for (const { resource, groups } of batches) {
    if (!unlisted.includes(resourceId(resource))) continue;
    for (const namespace of namespacesOf(groups, client.connection.target.namespace))
      await listPage(client, resource, { namespace, metadataOnly: true }, 1);
  }
}

export function describeUnlisted(unlisted: string[]): string {
  return `could not look everywhere for these kinds, so objects of the fleet may remain among them: ${listSome(unlisted, 5)}`;
}
