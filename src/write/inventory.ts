import pLimit from 'p-limit';
import { keyOf, type LiveMetadata, type LivePod } from '../api/object.js';
import { PODS, type Resource, resourceId } from '../api/resource.js';
import { fleetSelector, isMember } from '../fleet/marks.js';
import { unless } from '../kube/api-error.js';
import type { Client } from '../kube/client.js';
import { wherePermitted } from '../kube/confinement.js';
import { discoverAll } from '../kube/discovery.js';
import { type HasMetadata, list, listPage, type Picker, type Query, slimMetadata } from '../kube/list.js';

/** A fleet's live objects of one kind, by namespace and name. */
export interface Holding {
  resource: Resource;
  members: Map<string, LiveMetadata>;
}

export interface Inventory {
  /** By `resourceId`. Only kinds that have members. */
  holdings: Map<string, Holding>;
  /** Kinds that the user may not list everywhere, and API versions that did not answer. */
  unlisted: string[];
}

/** Finds a fleet's objects without its config: of every kind, or of those given. With no name, those of all fleets. */
export async function takeInventory(
  client: Client,
  fleet: string | undefined,
  namespaces: string[],
  kinds?: string[],
): Promise<Inventory> {
  const { resources, unavailable } = await discoverAll(client);
  const inventory: Inventory = { holdings: new Map(), unlisted: unavailable };
  const candidates = resources.filter(
    ({ verbs, kind }) =>
      verbs.includes('list') && verbs.includes('delete') && (kinds?.includes(kind) ?? true),
  );
  await pLimit(8).map(candidates, async (resource) => {
    const id = resourceId(resource);
    const onForbidden = (): void => void inventory.unlisted.push(id);
    const members = await unless(
      [403, 404, 405],
      listMembers(client, resource, fleet, namespaces, onForbidden),
    );
    if (members?.size) inventory.holdings.set(id, { resource, members });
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
  const query = { labelSelector: fleetSelector(fleet), metadataOnly: true };
  const pick = ({ metadata }: HasMetadata): [string, LiveMetadata] | undefined =>
    isMember(resource.kind, metadata, fleet) ? [keyOf(metadata), slimMetadata(metadata)] : undefined;
  return new Map(await listWherePermitted(client, resource, query, namespaces, pick, onForbidden));
}

/** Where each of a fleet's pods is bound, by uid. A metadata-only list cannot tell. */
export async function listBindings(
  client: Client,
  fleet: string,
  namespaces: string[],
): Promise<Map<string, string | undefined>> {
  const pick = ({ metadata, spec }: LivePod): [string, string | undefined] => [metadata.uid, spec?.nodeName];
  return new Map(
    await listWherePermitted(client, PODS, { labelSelector: fleetSelector(fleet) }, namespaces, pick),
  );
}

async function listWherePermitted<Picked>(
  client: Client,
  resource: Resource,
  query: Query,
  namespaces: string[],
  pick: Picker<Picked>,
  onForbidden?: () => void,
): Promise<Picked[]> {
  const ask = (namespace?: string): Promise<{ items: Picked[] }> =>
    list(client, resource, { ...query, namespace }, pick);
  return (await wherePermitted(resource, namespaces, ask, onForbidden)).flatMap(({ items }) => items);
}

/** Fails, with the server's refusal, unless the kind can be listed in all of these namespaces. */
export async function requireListing(
  client: Client,
  resource: Resource,
  namespaces: string[],
): Promise<void> {
  for (const namespace of namespaces) await listPage(client, resource, { namespace, metadataOnly: true }, 1);
}

export function describeUnlisted(unlisted: string[]): string {
  return `could not look everywhere for these kinds, so any of the fleet's objects among them remain: ${unlisted.join(', ')}`;
}
