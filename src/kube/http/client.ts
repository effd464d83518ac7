import { pause } from '../../clock.js';
import { ApiError } from './api-error.js';
import type { Connection, AttemptResult } from './connection.js';
import { type Reply, jsonOf } from './reply.js';
import { backoffMs, isSilence, neverConnected } from './retry.js';
import type { Request } from './transport.js';

/** How one caller's requests are paced, counted and stopped. */
export interface Policy {
  /** Ends retries. An attempt that is in flight is let finish, so that its result is known. */
  signal?: AbortSignal;
  /** Wraps every attempt, to delay it or to observe it. */
  around?: (attempt: () => Promise<AttemptResult>, request: Request) => Promise<AttemptResult>;
  onRetry?: (error: ApiError) => void;
  /** Whether an error is an answer, which is not to be tried again whatever its status. */
  isFinal?: (error: ApiError) => boolean;
}

export interface Client extends Policy {
  connection: Connection;
  as?: Request['as'];
  /** The default of a query's `fromCache`. */
  listsFromCache?: boolean;
}

/** Sends a request until it succeeds, or until trying again is pointless. */
export async function send(client: Client, request: Request): Promise<Reply> {
  const { connection, as, signal, around, onRetry } = client;
  const attempt = (): Promise<AttemptResult> => connection.attempt(as ? { ...request, as } : request);
  const firstAttempt = performance.now();
  let maybeStored = false;
  let renewals = 0;
  for (let attempts = 1; ; attempts++) {
    const outcome = await (around ? around(attempt, request) : attempt());
    if (!outcome.error) return outcome.reply;
    const { error, reply, credential } = outcome;
    if (client.isFinal?.(error)) throw error;
    maybeStored ||=
      request.method !== 'GET' && (isSilence(error) || error.status === 500) && !neverConnected(error);
    error.maybeStored = maybeStored;

    const isRenewed =
      error.status === 401 && renewals++ < 2 && (await connection.credentials.renew(credential));
    if (!isRenewed) {
      const final = connection.giveUp(error, attempts, firstAttempt);
      if (final) throw final;
      await pause(backoffMs(attempts, reply?.retryAfter), signal);
    }
    if (signal?.aborted) throw error;
    onRetry?.(error);
  }
}

/** Sends a request and parses the reply, which must have `field` to count as that of a real API server. */
export async function fetchJson<T>(client: Client, request: Request, field = 'metadata'): Promise<T> {
  const reply = await send(client, request);
  const data = jsonOf(reply);
  if (field in data) return data as T;
  throw new ApiError(
    `the reply to ${request.path} is not what was asked for. Is this a Kubernetes API server?`,
    reply.status,
  );
}

/** A client that never retries, for hints and for details of a failure that is reported anyway. */
export function withoutRetries(connection: Connection): Client {
  return { connection, signal: AbortSignal.abort() };
}
