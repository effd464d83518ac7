import assert from 'node:assert';
import type { KubeObject, LiveMetadata } from '../api/object.js';
import {
  CRDS,
  DEVICE_CLASSES,
  isBuiltIn,
  NAMESPACES,
  NODES,
  PODS,
  type Resource,
  SERVICE_ACCOUNTS,
} from '../api/resource.js';
import { pollUntil } from '../clock.js';
import { ClusterError, InputError } from '../errors.js';
import { MANAGED_BY, PREREQUISITE_LABEL, PRODUCT } from '../fleet/labels.js';
import { discoverAll, discoverKind, discoverVersion } from '../kube/discovery.js';
import { hasStatus, unless } from '../kube/http/api-error.js';
import type { Client } from '../kube/http/client.js';
import { listMetadata, type Query } from '../kube/list.js';
import { get, post } from '../kube/operations.js';
import { fieldsOf, itemsOf } from '../maps.js';
import { didYouMean } from '../message.js';
import type { Writer } from './engine/writer.js';
import { deleteObject } from './object/delete-object.js';
import { findDependents } from './removal/dependents.js';

const RESOURCES = [DEVICE_CLASSES, CRDS, NAMESPACES, SERVICE_ACCOUNTS];
const SETTLE_MS = 60_000;

/** Creates the prerequisites that are absent, marked as made for this fleet. Those that exist stay as they are. */
export async function ensurePrerequisites(
  writer: Writer,
  prerequisites: KubeObject[],
  fleet: string,
): Promise<void> {
  const { apiVersion: dra } = DEVICE_CLASSES;
  if (
    prerequisites.some(({ apiVersion }) => apiVersion === dra) &&
    (await discoverVersion(writer.client, dra)).length === 0
  )
    throw new InputError(
      `devices need ${dra}, which this cluster does not serve. It came with Kubernetes 1.34`,
    );
  for (const resource of RESOURCES) {
    const objects = prerequisites.filter(({ kind }) => kind === resource.kind);
    await writer.runUncounted(objects, (object, client) => ensurePrerequisite(client, object, fleet));
  }
  for (const { apiVersion, kind } of prerequisites.flatMap(definedResources)) {
    const isServed = async (): Promise<boolean> =>
      (await discoverKind(writer.client, { apiVersion, kind })) !== undefined;
    await waitUntil(
      isServed,
      writer,
      `the definition of ${kind} (${apiVersion}) is in the cluster, but that kind is not served`,
    );
  }
}

/** The uids of the prerequisites that have been made for these fleets so far. */
export async function findPrerequisites(client: Client, fleets: string[]): Promise<Set<string>> {
  const lists = await Promise.all(
    fleets.flatMap((fleet) =>
      RESOURCES.map((resource) => unless([403, 404], listMetadata(client, resource, madeFor(fleet)))),
    ),
  );
  return new Set(lists.flatMap((made = []) => made.map(({ uid }) => uid)));
}

/** Deletes the prerequisites made for this fleet, unless something else would be lost with them or they are spared. */
export async function removePrerequisites(
  writer: Writer,
  fleet: string,
  isSpared: (prerequisite: LiveMetadata, resource: Resource) => boolean = () => false,
): Promise<void> {
  const listMade = async (resource: Resource): Promise<LiveMetadata[]> => {
    // Few fleets have devices, so neither the server nor the user's role need know of them.
    const made = await unless(
      resource === DEVICE_CLASSES ? [403, 404] : [],
      listMetadata(writer.client, resource, madeFor(fleet)),
    );
    return made?.filter((metadata) => !isSpared(metadata, resource)) ?? [];
  };
  const isOurs = ({ labels }: LiveMetadata): boolean => labels?.[PREREQUISITE_LABEL] === fleet;
  const made = new Map<Resource, LiveMetadata[]>();
  for (const resource of RESOURCES) made.set(resource, await listMade(resource));
  if ([...made.values()].flat().length === 0) return;
  const reasonToKeep = await findDependents(writer.client, fleet, made);
  const isUsed = (resource: Resource, metadata: LiveMetadata): boolean =>
    reasonToKeep(resource, metadata) !== undefined;
  for (const resource of RESOURCES.toReversed()) {
    const own = made.get(resource) ?? [];
    for (const kept of own.filter((metadata) => !metadata.namespace && isUsed(resource, metadata)))
      writer.warn(`kept the ${resource.kind} "${kept.name}", because ${reasonToKeep(resource, kept) ?? ''}`);
    await writer.runUncounted(
      own.filter((metadata) => !isUsed(resource, metadata)),
      (metadata, client) => deleteObject(client, { resource, isOurs }, metadata),
    );
  }
  for (const resource of RESOURCES) {
    const countLeft = async (): Promise<number> =>
      (await listMade(resource)).filter((metadata) => !isUsed(resource, metadata)).length;
    // Hundreds of namespaces take minutes to go, so the wait fails only when none has gone for a while.
    for (let left = await countLeft(); left > 0 && !writer.stopped;) {
      const before = left;
      await waitUntil(
        async () => (left = await countLeft()) < before,
        writer,
        `some ${resource.plural} were deleted, but are still terminating`,
      );
    }
  }
}

function madeFor(fleet: string): Query {
  return { labelSelector: `${MANAGED_BY}=${PRODUCT},${PREREQUISITE_LABEL}=${fleet}` };
}

/** How the API serves a kind, now or once the prerequisites are made. */
export async function resolveResource(
  client: Client,
  { apiVersion, kind, origin }: { apiVersion: string; kind: string; origin: string },
  prerequisites: KubeObject[],
): Promise<Resource> {
  const matches = (resource: Resource): boolean =>
    resource.apiVersion === apiVersion && resource.kind === kind;
  const known = [NODES, PODS, ...prerequisites.flatMap(definedResources)].find(matches);
  if (known) return known;
  const served = await discoverVersion(client, apiVersion);
  const found = served.find(matches);
  if (found) return found;
  const kinds = served.map((resource) => resource.kind);
  const elsewhere = (await discoverAll(client)).resources.find((resource) => resource.kind === kind);
  const hint = elsewhere
    ? ` It serves that kind as ${elsewhere.apiVersion}: change the apiVersion`
    : didYouMean(kind, kinds);
  const otherwise = isBuiltIn(apiVersion)
    ? ' This version of Kubernetes lacks it, or has it turned off'
    : ' Install its CRD, or add the CRD under objects';
  throw new InputError(`${origin}: the cluster has no kind ${kind} in ${apiVersion}.${hint || otherwise}`);
}

/** Creates one prerequisite if it is absent. */
export async function ensurePrerequisite(client: Client, object: KubeObject, fleet: string): Promise<void> {
  const resource = RESOURCES.find(({ kind }) => kind === object.kind) ?? assert.fail('no prerequisite');
  const { metadata } = object;
  const namespace = resource.namespaced
    ? (metadata.namespace ?? client.connection.target.namespace)
    : undefined;
  try {
    const live = await get(client, resource, { name: metadata.name, namespace });
    if (live?.metadata.deletionTimestamp)
      throw new ClusterError(
        `${resource.kind} "${metadata.name}" is being deleted. Run the command again when it is gone`,
      );
    if (live) return;
  } catch (error) {
    // A user who may not look was most likely given the namespace. If not, its objects will say so.
    if (hasStatus(error, 403)) return;
    throw error;
  }
  const labels = { ...metadata.labels, [MANAGED_BY]: PRODUCT, [PREREQUISITE_LABEL]: fleet };
  await unless([409], post(client, resource, { ...object, metadata: { ...metadata, namespace, labels } }));
}

/** The kinds that a CRD defines. */
export function definedResources({ kind, spec }: KubeObject): Resource[] {
  if (kind !== CRDS.kind) return [];
  const { group, names, scope, versions } = fieldsOf(spec);
  return itemsOf(versions)
    .filter(({ served }) => served)
    .map(({ name }) => ({
      apiVersion: `${String(group)}/${String(name)}`,
      kind: String(fieldsOf(names).kind),
      plural: encodeURIComponent(String(fieldsOf(names).plural)),
      namespaced: scope === 'Namespaced',
    }));
}

async function waitUntil(isDone: () => Promise<boolean>, writer: Writer, otherwise: string): Promise<void> {
  const polling = { intervalMs: 100, timeoutMs: SETTLE_MS, signal: writer.client.signal };
  if (!(await pollUntil(async () => writer.stopped || isDone(), polling)))
    throw new ClusterError(`after ${SETTLE_MS / 1000} s, ${otherwise}`);
}
