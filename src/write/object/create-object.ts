import type { KubeObject, Live, Metadata } from '../../api/object.js';
import type { Resource } from '../../api/resource.js';
import { ClusterError } from '../../errors.js';
import { fleetOf, isMember } from '../../fleet/labels.js';
import { withBetaLabels } from '../../fleet/node/beta-labels.js';
import { ApiError } from '../../kube/http/api-error.js';
import type { Client } from '../../kube/http/client.js';
import { get, post } from '../../kube/operations.js';
import { pause } from '../../tasks.js';

/** How long to wait for a predecessor of the same name to finish terminating. */
const TERMINATION_WAIT_MS = 10_000;

export async function createObject(
  client: Client,
  resource: Resource,
  object: KubeObject,
  fleet: string,
): Promise<'created' | 'unchanged'> {
  const deadline = performance.now() + TERMINATION_WAIT_MS;
  for (;;) {
    let refusal: ApiError;
    try {
      await post(client, resource, withBetaLabels(object));
      return 'created';
    } catch (error) {
      if (!(error instanceof ApiError) || !(error.status === 409 || error.maybeStored)) throw error;
      refusal = error;
    }

    const live = await readAfterFailure(refusal, client, resource, object.metadata);
    if (live && !isMember(resource.kind, live.metadata, fleet)) throw notOurs(live.metadata);
    if (live && !live.metadata.deletionTimestamp) return refusal.maybeStored ? 'created' : 'unchanged';
    refusal.maybeStored = false;
    if (refusal.status !== 409) throw refusal;
    if (performance.now() > deadline || client.signal?.aborted) {
      throw new ClusterError(
        'an earlier object of this name is still being deleted. Run the command again when it is gone',
      );
    }
    await pause(250, client.signal);
  }
}

/** Finds out what a failed write left behind. If that fails too, the write's own error stands. */
export async function readAfterFailure(
  failure: ApiError,
  client: Client,
  resource: Resource,
  name: Metadata,
): Promise<Live | undefined> {
  if (failure.fatal) throw failure;
  // Once the work is stopping, its signal would deny this look a second try, and leave the counts in doubt.
  const signal = client.signal?.aborted ? AbortSignal.timeout(2000) : client.signal;
  try {
    return await get({ ...client, signal }, resource, name);
  } catch (error) {
    throw error instanceof ApiError && error.fatal
      ? Object.assign(error, { maybeStored: failure.maybeStored })
      : failure;
  }
}

export function notOurs(metadata: Metadata): ClusterError {
  const fleet = fleetOf(metadata);
  const holder = fleet === undefined ? "an object that is not this fleet's" : `an object of fleet "${fleet}"`;
  return new ClusterError(
    `the name is taken by ${holder}, which was left untouched. Choose another --name, or rename the object in its file`,
  );
}
