import type { KubeObject, Live, LiveMetadata, Metadata } from '../api/object.js';
import { collectionPath, isBuiltIn, objectPath, PODS, type Resource } from '../api/resource.js';
import { fieldsOf } from '../maps.js';
import { hasStatus, unless } from './http/api-error.js';
import { type Client, fetchJson, send } from './http/client.js';
import { PROTOBUF, resourceVersionOf } from './http/protobuf.js';
import { jsonOf, type Reply } from './http/reply.js';

type Name = Pick<Metadata, 'name' | 'namespace'>;

/** A misspelt field is an error, not something that the server drops in silence. */
const STRICT = '?fieldValidation=Strict';

/** The object, or undefined if there is none. */
export function get<T = Live>(client: Client, resource: Resource, name: Name): Promise<T | undefined> {
  return unless([404], fetchJson<T>(client, { method: 'GET', path: objectPath(resource, name) }));
}

export function post(
  client: Client,
  resource: Resource,
  object: KubeObject,
  { isStrict = true } = {},
): Promise<Reply> {
  return send(client, {
    method: 'POST',
    path: collectionPath(resource, object.metadata.namespace) + (isStrict ? STRICT : ''),
    accept: cheapestReply(resource),
    body: object,
  });
}

/** The object as the server would store it, after its defaults and admission. Nothing is stored. */
export function postAsDryRun(client: Client, resource: Resource, object: KubeObject): Promise<Live> {
  const path = `${collectionPath(resource, object.metadata.namespace)}${STRICT}&dryRun=All`;
  return fetchJson<Live>(client, { method: 'POST', path, body: object });
}

/** Replaces the status, if the object is still as `object` has it. A patch costs the server more, to merge it. */
export function putStatus(
  client: Client,
  resource: Resource,
  object: { metadata: LiveMetadata; status: object },
): Promise<Reply> {
  // An older server is to drop the fields that it does not know, and need not look for them.
  const path = `${objectPath(resource, object.metadata)}/status?fieldValidation=Ignore`;
  return send(client, { method: 'PUT', path, accept: cheapestReply(resource), body: object });
}

type Changes = { metadata?: object } & Record<string, unknown>;

/** A merge patch replaces lists. A strategic one merges those of built-in kinds by their keys. `apply` takes over the fields that it names. */
export type Patch = (
  | { type: 'merge' | 'strategic' | 'apply'; body: Changes }
  | { type: 'json'; body: { op: string; path: string; value?: unknown }[] }
) & {
  /** Refuse unknown fields, for patches that a user wrote. Ours may hold fields that an older server should drop. */
  isStrict?: boolean;
  /** The reply is to be the changed object, as JSON. */
  wantsObject?: boolean;
};

const PATCH_TYPES = {
  merge: 'application/merge-patch+json',
  strategic: 'application/strategic-merge-patch+json',
  json: 'application/json-patch+json',
  apply: 'application/apply-patch+yaml',
};

/** With a `resourceVersion`, the patch holds only if the object is still as `seen`; otherwise the reply is 409. */
export function patch(
  client: Client,
  resource: Resource,
  seen: Name & { resourceVersion?: string },
  change: Patch,
  subresource?: string,
): Promise<Reply> {
  const query =
    change.type === 'apply' ? '?fieldManager=fake-nodes&force=true' : change.isStrict ? STRICT : '';
  return send(client, {
    method: 'PATCH',
    path: `${objectPath(resource, seen)}${subresource ? `/${subresource}` : ''}${query}`,
    contentType: PATCH_TYPES[change.type],
    accept: change.wantsObject ? undefined : cheapestReply(resource),
    body: seen.resourceVersion === undefined ? change.body : atVersion(change, seen.resourceVersion),
  });
}

/** The resourceVersion of the object that a write answered with. */
export function versionIn(reply: Reply): string | undefined {
  const version =
    resourceVersionOf(Buffer.concat(reply.chunks)) ?? fieldsOf(jsonOf(reply).metadata).resourceVersion;
  return typeof version === 'string' ? version : undefined;
}

function atVersion({ type, body }: Patch, resourceVersion: string): object {
  return type === 'json'
    ? [...body, { op: 'replace', path: '/metadata/resourceVersion', value: resourceVersion }]
    : { ...body, metadata: { ...body.metadata, resourceVersion } };
}

/** A delete that holds only if the object is still as `seen`; otherwise the reply is 409. */
export function remove(
  client: Client,
  resource: Resource,
  seen: Name & { uid: string; resourceVersion?: string },
  gracePeriodSeconds?: number,
): Promise<Reply> {
  const preconditions = { uid: seen.uid, resourceVersion: seen.resourceVersion };
  const body = {
    apiVersion: 'v1',
    kind: 'DeleteOptions',
    propagationPolicy: 'Background',
    preconditions,
    gracePeriodSeconds,
  };
  return send(client, {
    method: 'DELETE',
    path: objectPath(resource, seen),
    accept: cheapestReply(resource),
    body,
  });
}

/** Asks that the pod be deleted, and returns whether its disruption budget allows that now. */
export async function evict(
  client: Client,
  { name, namespace, uid }: Name & { uid: string },
): Promise<boolean> {
  // A budget's refusal is a 429, like throttling, but here the caller decides when to ask again.
  const isFinal = (error: unknown): boolean =>
    hasStatus(error, 429) && error.message.includes('disruption budget');
  const body = {
    apiVersion: 'policy/v1',
    kind: 'Eviction',
    metadata: { name, namespace },
    deleteOptions: { preconditions: { uid } },
  };
  try {
    await send(
      { ...client, isFinal },
      { method: 'POST', path: `${objectPath(PODS, { name, namespace })}/eviction`, body },
    );
    return true;
  } catch (error) {
    if (isFinal(error) || hasStatus(error, 404, 409)) return false;
    throw error;
  }
}

/** The Accept header for a reply that is read only on failure. Protobuf costs the server far less, but extensions may lack it. */
function cheapestReply({ apiVersion }: Resource): string | undefined {
  return isBuiltIn(apiVersion) ? `${PROTOBUF},application/json` : undefined;
}
