import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { keyOf } from '../api/object.js';
import type { Resource } from '../api/resource.js';
import { ClusterError } from '../errors.js';
import { ApiError, hasStatus } from './api-error.js';
import { type Client, pause, send } from './client.js';
import { type HasMetadata, list, type Query, queryPath } from './list.js';

export interface Follower<T extends HasMetadata, Kept> {
  /** Takes what is worth keeping from an object. Nothing means that the object is of no interest. */
  pick: (object: T) => Kept | undefined;
  /** `now` is absent when the object is gone, or of no interest any more. */
  onChange: (now: Kept | undefined, before: Kept | undefined) => void;
  /** After each full list. */
  onSynced?: () => void;
  /** Trouble that following will outlast. */
  onTrouble?: (error: ClusterError) => void;
}

interface WatchEvent<T> {
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK' | 'ERROR';
  object: T;
}

/**
 * Keeps `cache` equal to the cluster by one list and watch, until the client's signal fires.
 * It fails only if the first list or watch does, or if permission is withdrawn.
 */
export async function follow<T extends HasMetadata, Kept>(
  client: Client & { signal: AbortSignal },
  resource: Resource,
  query: Query,
  cache: Map<string, Kept>,
  { pick, onChange, onSynced, onTrouble }: Follower<T, Kept>,
): Promise<void> {
  const { signal } = client;
  const update = (key: string, now: Kept | undefined): void => {
    const before = cache.get(key);
    if (now === undefined) cache.delete(key);
    else cache.set(key, now);
    if (now !== undefined || before !== undefined) onChange(now, before);
  };

  const relist = async (): Promise<string> => {
    const listed = await list(
      client,
      resource,
      query,
      (object: T) => [keyOf(object.metadata), pick(object)] as const,
    );
    const fresh = new Map(listed.items);
    for (const key of cache.keys()) if (!fresh.has(key)) update(key, undefined);
    for (const [key, kept] of fresh) update(key, kept);
    onSynced?.();
    return listed.resourceVersion;
  };

  let hasListed = false;
  let version: string | undefined;
  const isStopped = (): boolean => signal.aborted;
  while (!isStopped()) {
    try {
      version ??= await relist();
      hasListed = true;
      await watch<T>(client, resource, query, version, ({ type, object }) => {
        if (type === 'ERROR') throw new ApiError('the watch has expired', 410);
        version = object.metadata.resourceVersion;
        if (type !== 'BOOKMARK')
          update(keyOf(object.metadata), type === 'DELETED' ? undefined : pick(object));
      });
      await pause(50, signal);
    } catch (error) {
      if (isStopped()) return;
      if (!(error instanceof ClusterError) || !hasListed || hasStatus(error, 403)) throw error;
      version = undefined;
      if (!hasStatus(error, 410)) onTrouble?.(error);
      await pause(hasStatus(error, 410) ? 100 : 2000, signal);
    }
  }
}

/** Returns when the stream ends, for whatever reason: under load, watches end early with no error. */
async function watch<T>(
  client: Client & { signal: AbortSignal },
  resource: Resource,
  query: Query,
  resourceVersion: string,
  onEvent: (event: WatchEvent<T>) => void,
): Promise<void> {
  const path = queryPath(resource, query, {
    watch: 'true',
    allowWatchBookmarks: 'true',
    timeoutSeconds: '600',
    resourceVersion,
  });
  const { stream = Readable.from([]) } = await send(client, { method: 'GET', path, stream: true });
  try {
    for await (const line of createInterface({ input: stream, signal: client.signal }))
      onEvent(JSON.parse(line) as WatchEvent<T>);
  } catch (error) {
    // A line that was cut short is sent again by the next watch.
    if (!(error instanceof SyntaxError)) throw error;
  } finally {
    stream.destroy();
  }
}
