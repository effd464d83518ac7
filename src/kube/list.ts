import pLimit from 'p-limit';
import type { LiveMetadata } from '../api/object.js';
import { collectionPath, type Resource } from '../api/resource.js';
import { hasStatus, unless } from './http/api-error.js';
import { type Client, fetchJson } from './http/client.js';

export interface Query {
  namespace?: string;
  labelSelector?: string;
  fieldSelector?: string;
  /** Ask for metadata alone, which is many times faster. */
  metadataOnly?: boolean;
  /** Read from the API server's watch cache, which spares it much work but may lag a moment. */
  fromCache?: boolean;
}

export interface HasMetadata {
  metadata: LiveMetadata;
}

/** Takes what is needed of a listed object, or undefined to drop it. The caller states the object's type. */
export type Picker<Picked> = (object: never) => Picked | undefined;

interface Page<T> {
  items: T[] | null;
  metadata: { resourceVersion: string; continue?: string; remainingItemCount?: number };
}

const METADATA_ONLY = 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json';

/** Asks for a list from the watch cache. The usual way, resourceVersion 0, would turn paging off. */
const ANY_VERSION = { resourceVersion: '1', resourceVersionMatch: 'NotOlderThan' };

/** Lists in pages, and keeps only what `pick` takes from each object, so that memory follows the need. */
export async function list<Picked>(
  client: Client,
  resource: Resource,
  query: Query,
  pick: Picker<Picked>,
): Promise<Picked[]> {
  return (await listWithVersion(client, resource, query, pick)).items;
}

/** As `list`, with the resourceVersion from which a watch can go on. */
export async function listWithVersion<Picked>(
  client: Client,
  resource: Resource,
  query: Query,
  pick: Picker<Picked>,
): Promise<{ items: Picked[]; resourceVersion: string }> {
  let items: Picked[] = [];
  let token: string | undefined;
  let restarts = 0;
  for (;;) {
    let page: Page<never>;
    try {
      page = await listPage<never>(client, resource, query, query.metadataOnly ? 5000 : 1000, token);
    } catch (error) {
      // The continue token expired. Only a list from the start is one consistent view.
      if (!hasStatus(error, 410) || token === undefined || ++restarts > 5) throw error;
      // The watch cache of a kind that rarely changes would return the same expired version again.
      [items, token, query] = [[], undefined, { ...query, fromCache: false }];
      continue;
    }
    for (const object of page.items ?? []) {
      const picked = pick(object);
      if (picked !== undefined) items.push(picked);
    }
    token = page.metadata.continue;
    if (!token) return { items, resourceVersion: page.metadata.resourceVersion };
  }
}

export function listMetadata(client: Client, resource: Resource, query: Query = {}): Promise<LiveMetadata[]> {
  const slim = ({ metadata }: HasMetadata): LiveMetadata => slimMetadata(metadata);
  return list(client, resource, { ...query, metadataOnly: true }, slim);
}

/** Lists across the cluster or, for a user who may not, in `query.namespaces`. */
export async function listWherePermitted<Picked>(
  client: Client,
  resource: Resource,
  { namespaces, onForbidden, ...query }: Query & { namespaces: string[]; onForbidden?: () => void },
  pick: Picker<Picked>,
): Promise<Picked[]> {
  const listIn = (namespace?: string): Promise<Picked[]> =>
    list(client, resource, { ...query, namespace }, pick);
  return (await wherePermitted(resource, namespaces, listIn, onForbidden)).flat();
}

export function listPage<T>(
  client: Client,
  resource: Resource,
  query: Query,
  limit: number,
  token?: string,
): Promise<Page<T>> {
  const path = queryPath(resource, query, {
    limit: String(limit),
    continue: token,
    ...((query.fromCache ?? client.listsFromCache) && !token && ANY_VERSION),
  });
  return fetchJson<Page<T>>(client, {
    method: 'GET',
    path,
    accept: query.metadataOnly ? METADATA_ONLY : undefined,
  });
}

/** The number of objects of a kind, from one small request. Undefined for a user who may not list them. */
export async function countObjects(client: Client, resource: Resource): Promise<number | undefined> {
  const page = await unless([403], listPage(client, resource, { metadataOnly: true }, 1));
  return page && (page.items?.length ?? 0) + (page.metadata.remainingItemCount ?? 0);
}

export function queryPath(
  resource: Resource,
  { namespace, labelSelector, fieldSelector }: Query,
  more: Record<string, string | undefined>,
): string {
  const parameters = Object.entries({ labelSelector, fieldSelector, ...more }).filter(([, value]) => value);
  return `${collectionPath(resource, namespace)}?${new URLSearchParams(parameters as [string, string][]).toString()}`;
}

export function withoutManagedFields<T extends HasMetadata>(object: T): T {
  return { ...object, metadata: slimMetadata(object.metadata) };
}

/** The metadata without managedFields, which is larger than all the rest. */
export function slimMetadata(metadata: LiveMetadata): LiveMetadata {
  const { managedFields: _, ...rest } = metadata as LiveMetadata & { managedFields?: unknown };
  return rest;
}

/** Asks across the cluster or, for a user who may not, in each of these namespaces where that is allowed. */
export async function wherePermitted<T>(
  resource: Resource,
  namespaces: string[],
  ask: (namespace?: string) => Promise<T>,
  onForbidden?: () => void,
): Promise<T[]> {
  try {
    return [await ask()];
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
    onForbidden?.();
    const answers = await pLimit(8).map(resource.namespaced ? namespaces : [], (namespace) =>
      unless([403], ask(namespace)),
    );
    if (!answers.some(Boolean)) throw error;
    return answers.filter((answer) => answer !== undefined);
  }
}
