import { apiPath, type Resource, resourceId } from '../api/resource.js';
import { ApiError, unless } from './api-error.js';
import { type Client, fetchJson } from './client.js';

export type ServedResource = Resource & { verbs: string[] };

interface ResourceList {
  resources?: { name: string; kind: string; namespaced: boolean; verbs?: string[] }[];
}

interface GroupList {
  groups: { versions: { groupVersion: string }[] }[];
}

/** The kinds of one API version. None, if the server does not have it. */
export async function discoverVersion(client: Client, apiVersion: string): Promise<ServedResource[]> {
  const found = await unless(
    [404],
    fetchJson<ResourceList>(client, { method: 'GET', path: apiPath(apiVersion) }, 'groupVersion'),
  );
  return (found?.resources ?? [])
    .filter(({ name }) => !name.includes('/'))
    .map(({ name, kind, namespaced, verbs = [] }) => ({ apiVersion, kind, plural: name, namespaced, verbs }));
}

/** Every kind once, in its preferred version, and the API versions that did not answer. */
export async function discoverAll(
  client: Client,
): Promise<{ resources: ServedResource[]; unavailable: string[] }> {
  const { groups } = await fetchJson<GroupList>(client, { method: 'GET', path: '/apis' }, 'groups');
  const versions = [
    'v1',
    ...groups.flatMap((group) => group.versions.map(({ groupVersion }) => groupVersion)),
  ];
  const unavailable: string[] = [];
  const lists = await Promise.all(
    versions.map(async (version) => {
      // An extension server that is down answers 503 for good. On a fake cluster that is common, and not worth a minute.
      const isBuiltIn = /^(v1$|[a-z]+\/)/.test(version);
      const signals = [
        client.signal ?? [],
        isBuiltIn ? [] : AbortSignal.timeout(EXTENSION_PATIENCE_MS),
      ].flat();
      try {
        return await discoverVersion({ ...client, signal: AbortSignal.any(signals) }, version);
      } catch (error) {
        if (!(error instanceof ApiError) || isBuiltIn || client.signal?.aborted) throw error;
        unavailable.push(version);
        return [];
      }
    }),
  );
  // Versions come in order of preference, and in a Map the last of a key wins.
  const resources = new Map(
    lists
      .flat()
      .reverse()
      .map((resource) => [resourceId(resource), resource]),
  );
  return { resources: [...resources.values()].reverse(), unavailable };
}

const EXTENSION_PATIENCE_MS = 5000;

export async function serverVersion(client: Client): Promise<string> {
  return (await fetchJson<{ gitVersion: string }>(client, { method: 'GET', path: '/version' }, 'gitVersion'))
    .gitVersion;
}
