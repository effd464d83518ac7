import type { Metadata, Live } from '../api/object.js';
import type { Resource } from '../api/resource.js';
import { expected, ClusterError } from '../errors.js';
import { ApiError, hasStatus } from './http/api-error.js';
import type { Client } from './http/client.js';
import { get } from './operations.js';

const MAX_CONFLICTS = 10;

/**
 * Does a write that holds only for the object as it was seen. After a conflict, a 404 or a lost reply, it reads the
 * object again and calls `attempt` with that, or with undefined if it is gone. `failure` is the error of the last try.
 */
export async function retryOnConflict<Seen, T>(
  { client, resource, name }: { client: Client; resource: Resource; name: Metadata },
  seen: Seen | undefined,
  attempt: (live: Seen | undefined, failure?: ApiError) => Promise<T>,
): Promise<T> {
  let failure: ApiError | undefined;
  for (let conflicts = 0; conflicts < MAX_CONFLICTS; conflicts++) {
    try {
      return await attempt(seen, failure);
    } catch (error) {
      if (error === failure || !(isConflict(error) || expected(error, ApiError).maybeStored)) throw error;
      failure = expected(error, ApiError);
      seen = (await readAfterFailure(failure, client, resource, name)) as Seen | undefined;
    }
  }
  throw new ClusterError(`someone else changed it ${MAX_CONFLICTS} times in a row. Run the command again`);
}

function isConflict(error: unknown): boolean {
  return hasStatus(error, 404, 409);
}

/** Throws the failure of a write whose reply was lost, now that the object shows that it was not stored. */
export function rethrowIfLost(failure: ApiError | undefined): void {
  if (failure && !isConflict(failure)) throw Object.assign(failure, { maybeStored: false });
}

/** Finds out what a failed write left behind. If that fails too, the write's own error stands. */
export async function readAfterFailure(
  failure: ApiError,
  client: Client,
  resource: Resource,
  name: Metadata,
): Promise<Live | undefined> {
  if (failure.fatal) throw failure;
  // An aborted signal would forbid retries of this read, and leave the counts in doubt.
  const signal = client.signal?.aborted ? AbortSignal.timeout(2000) : client.signal;
  try {
    return await get({ ...client, signal }, resource, name);
  } catch (error) {
    throw error instanceof ApiError && error.fatal
      ? Object.assign(error, { maybeStored: failure.maybeStored })
      : failure;
  }
}
