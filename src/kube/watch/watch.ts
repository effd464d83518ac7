import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import type { Resource } from '../../api/resource.js';
import { parseFields } from '../../maps.js';
import { ApiError } from '../http/api-error.js';
import { type Client, send } from '../http/client.js';
import { type HasMetadata, type Query, queryPath } from '../list.js';

export interface WatchEvent {
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK';
  object: HasMetadata;
}

interface ErrorEvent {
  type: 'ERROR';
  object: { code?: number; message?: string };
}

/** The least timeout of a watch. Each adds up to as much again at random, so that many clients do not reconnect together. */
const LIFETIME_SECONDS = 300;

const METADATA_ONLY = 'application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json';

/**
 * One watch request. It returns when the stream ends, which under load it does early and with no error.
 * An error that arrives inside the stream is thrown with its own status.
 */
export async function watch(
  client: Client,
  resource: Resource,
  query: Query,
  resourceVersion: string,
  { onOpen, onEvent }: { onOpen: () => void; onEvent: (event: WatchEvent) => void },
): Promise<void> {
  const path = queryPath(resource, query, {
    watch: 'true',
    allowWatchBookmarks: 'true',
    timeoutSeconds: String(Math.floor(LIFETIME_SECONDS * (1 + Math.random()))),
    resourceVersion,
  });
  const accept = query.metadataOnly ? METADATA_ONLY : undefined;
  const { stream = Readable.from([]) } = await send(client, { method: 'GET', path, accept, stream: true });
  try {
    onOpen();
    for await (const line of createInterface({ input: stream, signal: client.signal })) {
      const event = parseFields(line) as unknown as WatchEvent | ErrorEvent | { type?: undefined };
      // A line that was cut short is sent again by the next watch.
      if (event.type === undefined) return;
      if (event.type === 'ERROR') {
        const { code = 500, message = 'no reason given' } = event.object;
        throw new ApiError(`the watch of ${resource.plural} ended: ${message} (${code})`, code);
      }
      onEvent(event);
    }
  } finally {
    stream.destroy();
  }
}
