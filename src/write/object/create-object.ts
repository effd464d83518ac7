import type { KubeObject, Metadata } from '../../api/object.js';
import type { Resource } from '../../api/resource.js';
import { pollUntil } from '../../clock.js';
import { expected, ClusterError } from '../../errors.js';
import { fleetOf, isMember } from '../../fleet/labels.js';
import { withBetaLabels } from '../../fleet/node/registration.js';
import { readAfterFailure } from '../../kube/conflict.js';
import { ApiError } from '../../kube/http/api-error.js';
import type { Client } from '../../kube/http/client.js';
import { post } from '../../kube/operations.js';

/** How long to wait for a predecessor of the same name to finish terminating. */
const TERMINATION_WAIT_MS = 10_000;

export async function createObject(
  client: Client,
  resource: Resource,
  object: KubeObject,
  fleet: string,
): Promise<'created' | 'unchanged'> {
  let action = await tryCreate(client, resource, object, fleet);
  const isCreated = async (): Promise<boolean> =>
    (action = await tryCreate(client, resource, object, fleet)) !== undefined;
  if (!action)
    await pollUntil(isCreated, { intervalMs: 250, timeoutMs: TERMINATION_WAIT_MS, signal: client.signal });
  if (action) return action;
  throw new ClusterError(
    'an earlier object of this name is still being deleted. Run the command again when it is gone',
  );
}

/** Creates the object. Returns undefined while its name is held by an object that is terminating. */
async function tryCreate(
  client: Client,
  resource: Resource,
  object: KubeObject,
  fleet: string,
): Promise<'created' | 'unchanged' | undefined> {
  try {
    await post(client, resource, withBetaLabels(object));
    return 'created';
  } catch (error) {
    const refusal = expected(error, ApiError);
    if (refusal.status !== 409 && !refusal.maybeStored) throw refusal;
    const live = await readAfterFailure(refusal, client, resource, object.metadata);
    if (live && !isMember(resource.kind, live.metadata, fleet)) throw notOurs(live.metadata);
    if (live && !live.metadata.deletionTimestamp) return refusal.maybeStored ? 'created' : 'unchanged';
    if (refusal.status !== 409) throw Object.assign(refusal, { maybeStored: false });
    return undefined;
  }
}

export function notOurs(metadata: Metadata): ClusterError {
  const fleet = fleetOf(metadata);
  const holder = fleet === undefined ? "an object that is not this fleet's" : `an object of fleet "${fleet}"`;
  return new ClusterError(
    `the name is taken by ${holder}, which was left untouched. Give the fleet another name, or rename the object in its file`,
  );
}
