// What would be lost with a prerequisite: all in a namespace, and all objects of a CRD.
import pLimit from 'p-limit';
import { keyOf, type Live, type LiveMetadata, type OwnerReference } from '../../api/object.js';
import {
  apiGroupOf,
  CRDS,
  DEVICE_CLAIMS,
  DEVICE_CLASSES,
  isBuiltIn,
  NAMESPACES,
  NODES,
  type Resource,
  RESOURCE_SLICES,
  resourceId,
  SERVICE_ACCOUNTS,
} from '../../api/resource.js';
import { DEVICES_ANNOTATION, fleetOf, isMember, STAGE_ANNOTATION } from '../../fleet/labels.js';
import { discoverAll, storesNothing, unlessBroken } from '../../kube/discovery.js';
import { unless } from '../../kube/http/api-error.js';
import type { Client } from '../../kube/http/client.js';
import { list, listMetadata, slimMetadata } from '../../kube/list.js';
import { get } from '../../kube/operations.js';
import { entryOf } from '../../maps.js';

/** With more namespaces than this, one list of the whole cluster costs less than a list of each. */
const FEW = 5;

/** Returns a function that says why one of these prerequisites of a fleet must stay. Undefined means that it may go. */
export async function findDependents(
  client: Client,
  fleet: string,
  made: Map<Resource, LiveMetadata[]>,
): Promise<(resource: Resource, prerequisite: LiveMetadata) => string | undefined> {
  const namesOf = (resource: Resource): string[] =>
    (made.get(resource) ?? []).map(({ name, namespace }) => namespace ?? name);
  const namespaces = [...new Set([...namesOf(NAMESPACES), ...namesOf(SERVICE_ACCOUNTS)])];
  const { resources, unavailable } = await discoverAll(client);
  const isGarbage = garbageTest(client, resources);
  /** The reasons to keep a prerequisite: by namespace, and by `resourceId`, which is also the name of a CRD. */
  const [inNamespace, ofKind] = [new Map<string, string>(), new Map<string, string>()];
  let unlisted = unavailable.find((version) => !storesNothing(version));

  const stored = resources.filter(
    ({ kind, verbs }) => kind !== 'Event' && verbs.includes('list') && verbs.includes('delete'),
  );
  await pLimit(8).map(stored, async (resource) => {
    const id = resourceId(resource);
    const isDefined = namesOf(CRDS).includes(id);
    if (!isDefined && !resource.namespaced) return;
    const places = isDefined || namespaces.length > FEW ? [undefined] : namespaces;
    const ask = async (lister: Client): Promise<LiveMetadata[][] | undefined> =>
      unless([403], Promise.all(places.map((namespace) => listMetadata(lister, resource, { namespace }))));
    const found = await (isBuiltIn(resource.apiVersion) ? ask(client) : unlessBroken(client, ask));
    if (!found) {
      ofKind.set(id, `its objects cannot be listed`);
      if (resource.namespaced) unlisted ??= id;
    }
    for (const metadata of found?.flat() ?? []) {
      const { namespace = '' } = metadata;
      const isNews =
        (isDefined && !ofKind.has(id)) || (namespaces.includes(namespace) && !inNamespace.has(namespace));
      if (
        !isNews ||
        isByProduct(resource.kind, metadata, fleet) ||
        (await unless([403], isGarbage(metadata)))
      )
        continue;
      const whose = isMember(resource.kind, metadata, fleet) ? '' : ", which is not this fleet's";
      const reason = `it holds the ${resource.kind} ${keyOf(metadata)}${whose}`;
      entryOf(inNamespace, namespace, () => reason);
      entryOf(ofKind, id, () => reason);
    }
  });
  const usedClasses = await usedDeviceClasses(client, namesOf(DEVICE_CLASSES), isGarbage);

  return (resource, { name, namespace = name }) => {
    if (resource === DEVICE_CLASSES)
      return usedClasses.has(name) ? 'other nodes or claims use it' : undefined;
    if (resource === CRDS)
      return (
        ofKind.get(name) ??
        (stored.some((each) => resourceId(each) === name) ? undefined : 'its objects cannot be listed')
      );
    return inNamespace.get(namespace) ?? (unlisted && `its ${unlisted} cannot be listed`);
  };
}

/** Whether Kubernetes put this object in every namespace or made it for the fleet with no owner, or the fleet's Stages made it. */
function isByProduct(kind: string, metadata: LiveMetadata, fleet: string): boolean {
  const { name, annotations = {} } = metadata;
  if (annotations[STAGE_ANNOTATION] === `${kind}:${fleet}`) return true;
  if (kind === 'Endpoints') return fleetOf(metadata) === fleet;
  if (kind === 'Secret')
    return (
      name.startsWith('default-token-') && annotations['kubernetes.io/service-account.name'] === 'default'
    );
  return (
    (kind === 'ServiceAccount' && name === 'default') || (kind === 'ConfigMap' && name === 'kube-root-ca.crt')
  );
}

/** Those of these DeviceClasses that other nodes, slices or claims use. A class is named after its driver. */
async function usedDeviceClasses(
  client: Client,
  names: string[],
  isGarbage: (metadata: LiveMetadata) => Promise<boolean>,
): Promise<Set<string>> {
  const pick = ({ metadata, spec }: Live): { metadata: LiveMetadata; classes: string[] } | undefined => {
    const text = JSON.stringify(spec ?? {}) + (metadata.annotations?.[DEVICES_ANNOTATION] ?? '');
    const classes = names.filter((name) => text.includes(`"${name}"`));
    return classes.length > 0 ? { metadata: slimMetadata(metadata), classes } : undefined;
  };
  const used = new Set<string>();
  for (const resource of names.length > 0 ? [NODES, RESOURCE_SLICES, ...DEVICE_CLAIMS] : []) {
    const users = await unless([403], list(client, resource, { metadataOnly: resource === NODES }, pick));
    if (!users) return new Set(names);
    for (const { metadata, classes } of users)
      if (!(await unless([403], isGarbage(metadata)))) for (const name of classes) used.add(name);
  }
  return used;
}

/** Returns a test of whether the cluster will remove an object by itself: it is terminating, or has lost all its owners. */
export function garbageTest(
  client: Client,
  resources: Resource[],
): (metadata: LiveMetadata) => Promise<boolean> {
  const ownersGone = new Map<string, Promise<boolean>>();
  const isOwnerGone = async (
    { apiVersion = '', kind, name, uid }: OwnerReference,
    namespace: string | undefined,
    below: string[],
  ): Promise<boolean> => {
    const resource = resources.find(
      (each) => each.kind === kind && apiGroupOf(each.apiVersion) === apiGroupOf(apiVersion),
    );
    // Owners that own each other keep each other.
    if (!resource || below.includes(uid)) return false;
    const owner = await get(client, resource, { name, namespace });
    return owner?.metadata.uid !== uid || isGarbage(owner.metadata, below);
  };
  async function isGarbage(
    { uid, namespace, deletionTimestamp, ownerReferences = [] }: LiveMetadata,
    below: string[] = [],
  ): Promise<boolean> {
    if (deletionTimestamp) return true;
    for (const owner of ownerReferences) {
      const ask = (): Promise<boolean> => isOwnerGone(owner, namespace, [...below, uid]);
      if (!(await (below.length > 0 ? ask() : entryOf(ownersGone, owner.uid, ask)))) return false;
    }
    return ownerReferences.length > 0;
  }
  return (metadata) => isGarbage(metadata);
}
