import type { LiveMetadata } from '../../api/object.js';
import type { Resource } from '../../api/resource.js';
import { ClusterError } from '../../errors.js';
import { fieldsOf } from '../../fields.js';
import { ApiError } from '../../kube/http/api-error.js';
import type { Client } from '../../kube/http/client.js';
import { remove } from '../../kube/operations.js';
import { readAfterFailure } from './create-object.js';

export interface Removal {
  resource: Resource;
  isOurs: (metadata: LiveMetadata) => boolean;
  /** For pods: whether a node is fake, so that no kubelet would ever finish the deletion. */
  isFake?: (nodeName: string) => boolean;
  /** What must be done while the object is still there. */
  prepare?: (client: Client, seen: LiveMetadata) => Promise<void>;
}

export const MAX_CONFLICTS = 10;

/** Deletes exactly the object that was seen, and only while it is ours. `nodeName` is where a pod was seen. */
export async function deleteObject(
  client: Client,
  { resource, isOurs, isFake, prepare }: Removal,
  seen: LiveMetadata,
  nodeName?: string,
): Promise<'deleted' | 'unchanged'> {
  await prepare?.(client, seen);
  for (let conflicts = 0; conflicts < MAX_CONFLICTS; conflicts++) {
    try {
      await remove(client, resource, seen, nodeName && isFake?.(nodeName) ? 0 : undefined);
      return 'deleted';
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if (error.status === 404) return 'deleted';
      if (error.status !== 409 && !error.maybeStored) throw error;

      const live = await readAfterFailure(error, client, resource, seen);
      if (live?.metadata.uid !== seen.uid) return 'deleted';
      if (!isOurs(live.metadata)) return 'unchanged';
      if (error.status !== 409) throw Object.assign(error, { maybeStored: false });
      [seen, nodeName] = [live.metadata, fieldsOf(live.spec).nodeName as string | undefined];
    }
  }
  throw keepsChanging();
}

export function keepsChanging(): ClusterError {
  return new ClusterError(`someone else changed it ${MAX_CONFLICTS} times in a row. Run the command again`);
}
