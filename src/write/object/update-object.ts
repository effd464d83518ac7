import type { KubeObject, Live, LiveMetadata } from '../../api/object.js';
import { isMember } from '../../fleet/labels.js';
import { retryOnConflict, rethrowIfLost } from '../../kube/conflict.js';
import type { Client } from '../../kube/http/client.js';
import { jsonOf } from '../../kube/http/reply.js';
import { versionIn, get, patch } from '../../kube/operations.js';
import { fieldsOf } from '../../maps.js';
import { createObject, notOurs } from './create-object.js';
import { deleteObject, type Removal } from './delete-object.js';
import { bodyChanged, isCurrent, planUpdate } from './patches.js';

/** Creates an object that was not listed. If another config has created it since, it is updated instead. */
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
  const first =
    isDrifted || bodyChanged(seen, desired.metadata)
      ? await get(client, resource, seen)
      : { ...desired, metadata: seen };

  const outcome = await retryOnConflict({ client, resource, name: seen }, first, async (live, failure) => {
    const isDone = !isDrifted && live !== undefined && isCurrent(live.metadata, desired.metadata);
    if (!isDone) rethrowIfLost(failure);
    if (!live || live.metadata.deletionTimestamp) return 'absent';
    if (!isMember(resource.kind, live.metadata, fleet)) throw notOurs(live.metadata);
    if (isDone) return 'updated';
    const patches = planUpdate(live, desired, isDrifted);
    if (!patches) return live;

    let { metadata } = live;
    if (patches.status) {
      const change = {
        type: 'merge',
        body: { status: patches.status },
        isStrict: true,
        wantsObject: true,
      } as const;
      metadata = jsonOf(await patch(client, resource, metadata, change, 'status')).metadata as LiveMetadata;
    }
    const reply = await patch(client, resource, metadata, {
      type: 'merge',
      body: patches.main,
      isStrict: true,
    });
    // What looked like drift may be the work of a mutating webhook, in which case the patch changed nothing.
    return versionIn(reply) === seen.resourceVersion ? 'unchanged' : 'updated';
  });
  if (outcome === 'absent') return createObject(client, resource, desired, fleet);
  return typeof outcome === 'string' ? outcome : replaceObject(client, removal, outcome, desired, fleet);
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
