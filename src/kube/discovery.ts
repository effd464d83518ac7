import pLimit from 'p-limit';
import { apiGroupOf, apiPath, type Resource, resourceId } from '../api/resource.js';
import { withDeadline } from '../clock.js';
import { ApiError, unless } from './http/api-error.js';
import { type Client, fetchJson } from './http/client.js';

export type ServedResource = Resource & { verbs: string[] };

interface ResourceList {
  resources?: { name: string; kind: string; namespaced: boolean; verbs?: string[] }[];
}

interface Group {
  versions: { groupVersion: string }[];
}

/** The kinds of one API version. Empty if the server does not have it. */
export async function discoverVersion(client: Client, apiVersion: string): Promise<ServedResource[]> {
  const found = await unless(
    [404],
    fetchJson<ResourceList>(client, { method: 'GET', path: apiPath(apiVersion) }, 'groupVersion'),
  );
  return (found?.resources ?? [])
    .filter(({ name }) => !name.includes('/'))
    .map(({ name, kind, namespaced, verbs = [] }) => ({ apiVersion, kind, plural: name, namespaced, verbs }));
}

/** How the server serves this kind. Undefined if it does not. */
export async function discoverKind(
  client: Client,
  { apiVersion, kind }: Pick<Resource, 'apiVersion' | 'kind'>,
): Promise<ServedResource | undefined> {
  return (await discoverVersion(client, apiVersion)).find((served) => served.kind === kind);
}

/** Every kind once, in its preferred version, and the API versions that did not answer. */
export async function discoverAll(
  client: Client,
): Promise<{ resources: ServedResource[]; unavailable: string[] }> {
  const { groups } = await fetchJson<{ groups: Group[] }>(client, { method: 'GET', path: '/apis' }, 'groups');
  const versions = [
    'v1',
    ...groups.flatMap((group) => group.versions.map(({ groupVersion }) => groupVersion)),
  ];
  const unavailable: string[] = [];
  // More than 8 requests at once would only open more connections, whose handshakes cost more than the requests.
  const lists = await pLimit(8).map(versions, async (version) => {
    const ask = (asker: Client): Promise<ServedResource[]> => discoverVersion(asker, version);
    const served = await (apiGroupOf(version).includes('.') ? unlessBroken(client, ask) : ask(client));
    if (!served) unavailable.push(version);
    return served ?? [];
  });
  return { resources: preferred(lists), unavailable };
}

/** Every kind of one API group once, in its preferred version. */
export async function discoverGroup(client: Client, group: string): Promise<ServedResource[]> {
  const found = await unless(
    [404],
    fetchJson<Group>(client, { method: 'GET', path: `/apis/${group}` }, 'versions'),
  );
  const versions = found?.versions ?? [];
  return preferred(
    await Promise.all(versions.map(({ groupVersion }) => discoverVersion(client, groupVersion))),
  );
}

function preferred(lists: ServedResource[][]): ServedResource[] {
  // Versions come in order of preference, and in a Map the last of a key wins.
  const resources = new Map(
    lists
      .flat()
      .reverse()
      .map((resource) => [resourceId(resource), resource]),
  );
  return [...resources.values()].reverse();
}

const EXTENSION_TIMEOUT_MS = 5000;

/**
 * The answer about an API version that the work may not need, or undefined if that part of the server is broken.
 * An extension whose server or webhook is down fails for good. On a fake cluster that is common, and not worth a minute.
 */
export async function unlessBroken<T>(
  client: Client,
  ask: (client: Client) => Promise<T>,
): Promise<T | undefined> {
  try {
    // An extension's refusals say nothing of the API server's load, so they bypass the throttle.
    return await withDeadline(EXTENSION_TIMEOUT_MS, client.signal, (signal) =>
      ask({ ...client, signal, around: undefined }),
    );
  } catch (error) {
    if (!(error instanceof ApiError) || error.fatal || client.signal?.aborted) throw error;
    // A kind whose cache cannot fill answers 429 with "initializing". Any other 429 is throttling, and worth a retry.
    return error.status === 429 && !error.message.includes('initializing') ? ask(client) : undefined;
  }
}

export async function serverVersion(client: Client): Promise<string> {
  return (await fetchJson<{ gitVersion: string }>(client, { method: 'GET', path: '/version' }, 'gitVersion'))
    .gitVersion;
}

/** Whether an API version only serves metrics. Its server is often down, and it stores no objects. */
export function storesNothing(apiVersion: string): boolean {
  return apiGroupOf(apiVersion).endsWith('metrics.k8s.io');
}
