import type { LiveMetadata, Metadata } from '../../api/object.js';
import type { Resource } from '../../api/resource.js';
import { ClusterError } from '../../errors.js';
import { rethrowIfLost, retryOnConflict } from '../../kube/conflict.js';
import { unless } from '../../kube/http/api-error.js';
import type { Client } from '../../kube/http/client.js';
import { get, remove } from '../../kube/operations.js';
import { fieldsOf } from '../../maps.js';

export interface Removal {
  resource: Resource;
  isOurs: (metadata: LiveMetadata) => boolean;
  /** For pods: whether a node is fake or gone, so that no real kubelet would finish the deletion. */
  isFake?: (client: Client, nodeName: string) => Promise<boolean>;
  /** For pods: whether the cluster has no real node. */
  areAllFake?: boolean;
  /** Called before the delete, while the object still exists. */
  prepare?: (client: Client, seen: LiveMetadata) => Promise<void>;
}

/** Deletes exactly the object that was seen, and only while it is ours. `nodeName` is where a pod was seen. */
export async function deleteObject(
  client: Client,
  { resource, isOurs, isFake, prepare }: Removal,
  seen: LiveMetadata,
  nodeName?: string,
): Promise<'deleted' | 'unchanged'> {
  await prepare?.(client, seen);
  const first: { metadata: LiveMetadata; spec?: unknown } = { metadata: seen, spec: { nodeName } };
  return retryOnConflict({ client, resource, name: seen }, first, async (live, failure) => {
    if (live?.metadata.uid !== seen.uid) return 'deleted';
    if (failure && !isOurs(live.metadata)) return 'unchanged';
    rethrowIfLost(failure);
    const { nodeName: node } = fieldsOf(live.spec);
    const goesAtOnce = typeof node === 'string' && (await isFake?.(client, node));
    await unless([404], remove(client, resource, live.metadata, goesAtOnce ? 0 : undefined));
    return 'deleted';
  });
}

/** Deletes the object of this name if it exists, and fails if it is someone else's. */
export async function deleteIfOurs(
  client: Client,
  removal: Removal,
  name: Pick<Metadata, 'name' | 'namespace'>,
): Promise<'deleted' | 'unchanged'> {
  const live = await get(client, removal.resource, name);
  if (!live) return 'unchanged';
  if (!removal.isOurs(live.metadata))
    throw new ClusterError("it is not this fleet's, and was left untouched");
  return deleteObject(client, removal, live.metadata, fieldsOf(live.spec).nodeName as string | undefined);
}
