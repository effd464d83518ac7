import type { KubeObject, Live, LiveMetadata } from '../../api/object.js';
import { fieldsOf } from '../../fields.js';
import { isMember } from '../../fleet/labels.js';
import { ApiError } from '../../kube/http/api-error.js';
import type { Client } from '../../kube/http/client.js';
import { jsonOf } from '../../kube/http/reply.js';
import { versionIn, get, patch } from '../../kube/operations.js';
import { createObject, readAfterFailure, notOurs } from './create-object.js';
import { deleteObject, keepsChanging, MAX_CONFLICTS, type Removal } from './delete-object.js';
import { bodyChanged, isCurrent, planUpdate } from './patches.js';

/** For an object that was not listed. If it has appeared since, it may be another config's version of it. */
export async function createOrUpdate(
  client: Client,
  removal: Removal,
  desired: KubeObject,
  fleet: string,
): Promise<'created' | 'updated' | 'unchanged'> {
  const action = await createObject(client, removal.resource, desired, fleet);
  const live = action === 'unchanged' ? await get(client, removal.resource, desired.metadata) : undefined;
  return live && !isCurrent(live.metadata, desired.metadata)
    ? updateObject(client, removal, live.metadata, desired, fleet)
    : action;
}

/** Brings one of the fleet's objects up to date, by a patch or else by replacing it. */
export async function updateObject(
  client: Client,
  removal: Removal,
  seen: LiveMetadata,
  desired: KubeObject,
  fleet: string,
  isDrifted = false,
): Promise<'created' | 'updated' | 'unchanged'> {
  const { resource } = removal;
  // A change of labels or annotations needs no more than the list has shown.
  let live: Live | undefined =
    isDrifted || bodyChanged(seen, desired.metadata)
      ? await get(client, resource, seen)
      : { ...desired, metadata: seen };

  for (let conflicts = 0; conflicts < MAX_CONFLICTS; conflicts++) {
    if (!live || live.metadata.deletionTimestamp) return createObject(client, resource, desired, fleet);
    if (!isMember(resource.kind, live.metadata, fleet)) throw notOurs(live.metadata);
    if (!isDrifted && isCurrent(live.metadata, desired.metadata)) return 'updated';

    const patches = planUpdate(live, desired, isDrifted);
    if (!patches) return replaceObject(client, removal, live, desired, fleet);
    try {
      let { metadata } = live;
      if (patches.status) {
        const reply = await patch(
          client,
          resource,
          metadata,
          { type: 'merge', body: { status: patches.status }, isStrict: true, wantsObject: true },
          'status',
        );
        metadata = jsonOf(reply).metadata as LiveMetadata;
      }
      const reply = await patch(client, resource, metadata, {
        type: 'merge',
        body: patches.main,
        isStrict: true,
      });
      // What looked like drift may be the doing of a webhook, which has then done it again.
      return versionIn(reply) === seen.resourceVersion ? 'unchanged' : 'updated';
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      const isStale = error.status === 409 || error.status === 404;
      if (!isStale && !error.maybeStored) throw error;
      live = await readAfterFailure(error, client, resource, seen);
      if (!isStale && (isDrifted || !(live && isCurrent(live.metadata, desired.metadata))))
        throw Object.assign(error, { maybeStored: false });
    }
  }
  throw keepsChanging();
}

export async function replaceObject(
  client: Client,
  removal: Removal,
  live: Pick<Live, 'metadata'> & { spec?: unknown },
  desired: KubeObject,
  fleet: string,
): Promise<'updated'> {
  await deleteObject(client, removal, live.metadata, fieldsOf(live.spec).nodeName as string | undefined);
  await createObject(client, removal.resource, desired, fleet);
  return 'updated';
}
