import type { KubeObject, Live, LiveMetadata } from '../../api/object.js';
import { isMember } from '../../fleet/labels.js';
import { rethrowIfLost, retryOnConflict } from '../../kube/conflict.js';
import type { Client } from '../../kube/http/client.js';
import { jsonOf } from '../../kube/http/reply.js';
import { get, patch, versionIn } from '../../kube/operations.js';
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
    ? patchOrReplace(client, removal, live, desired, fleet)
    : action;
}

export async function updateIfPresent(
  client: Client,
  removal: Removal,
  desired: KubeObject,
  fleet: string,
): Promise<'created' | 'updated' | 'unchanged'> {
  const live = await get(client, removal.resource, desired.metadata);
  return !live || live.metadata.deletionTimestamp || isCurrent(live.metadata, desired.metadata)
    ? 'unchanged'
    : patchOrReplace(client, removal, live, desired, fleet);
}

/** Brings one of the fleet's objects up to date, of which a list has shown the metadata. */
export async function updateObject(
  client: Client,
  removal: Removal,
  seen: LiveMetadata,
  desired: KubeObject,
  fleet: string,
  isDrifted = false,
): Promise<'created' | 'updated' | 'unchanged'> {
  // A change of labels or annotations needs no more than the list has shown.
  const first =
    isDrifted || bodyChanged(seen, desired.metadata)
      ? await get(client, removal.resource, seen)
      : { ...desired, metadata: seen };
  return first
    ? patchOrReplace(client, removal, first, desired, fleet, isDrifted)
    : createObject(client, removal.resource, desired, fleet);
}

async function patchOrReplace(
  client: Client,
  removal: Removal,
  first: Live,
  desired: KubeObject,
  fleet: string,
  isDrifted = false,
): Promise<'created' | 'updated' | 'unchanged'> {
  const [{ resource }, seen] = [removal, first.metadata];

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
