import type { LiveMetadata, OwnerReference } from '../../api/object.js';
import { apiGroupOf, type Resource } from '../../api/resource.js';
import type { Client } from '../../kube/http/client.js';
import { get } from '../../kube/operations.js';
import { entryOf } from '../../maps.js';

/** Tells what the cluster is about to remove by itself: what is being deleted, and what has lost all its owners. */
export function garbageTest(
  client: Client,
  resources: Resource[],
): (metadata: LiveMetadata) => Promise<boolean> {
  const verdicts = new Map<string, Promise<boolean>>();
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
      if (!(await (below.length > 0 ? ask() : entryOf(verdicts, owner.uid, ask)))) return false;
    }
    return ownerReferences.length > 0;
  }
  return (metadata) => isGarbage(metadata);
}
