import { ClusterError, codeOf, InputError } from '../../errors.js';
import { type Credential, Credentials } from '../config/credentials.js';
import { loadTarget, serverName, type Target, type TargetOptions } from '../config/kubeconfig.js';
import { type ApiError, errorFromNetwork, errorFromReply, fatal, missingPermission } from './api-error.js';
import type { Reply } from './reply.js';
import { isSilence, decideRetry, neverConnected, TIMEOUT_MS } from './retry.js';
import { type Request, Transport } from './transport.js';

export interface ConnectionOptions extends TargetOptions {
  /** The deadline of each request. Default: 30,000. */
  requestTimeoutMs?: number;
  /** Receives a line for each request, with no headers and no body. */
  log?: (line: string) => void;
}

export type AttemptResult =
  { reply: Reply; error?: undefined } | { reply?: Reply; error: ApiError; credential: Credential };

/** Opens a cluster, and closes it after `work`. A feature calls it only once its own checks have passed. */
export type Connect = <T>(work: (connection: Connection) => Promise<T>) => Promise<T>;

export function connectTo(options: ConnectionOptions): Connect {
  return async (work) => {
    const connection = await Connection.open(options);
    try {
      return await work(connection);
    } finally {
      await connection.close();
    }
  };
}

const DEFAULT_TIMEOUT_MS = 30_000;

/** One cluster: its credentials, its connections, and what all requests together have learnt of its health. */
export class Connection {
  readonly target: Target;
  /** How the target was chosen, for another process that is to reach it too. */
  readonly options: ConnectionOptions;
  readonly credentials: Credentials;
  readonly #transport: Transport;
  #lastReply: number | undefined;
  #lastOutage = -Infinity;
  #isClosed = false;

  static async open(options: ConnectionOptions): Promise<Connection> {
    return new Connection(await loadTarget(options), options);
  }

  constructor(target: Target, options: ConnectionOptions = {}) {
    this.target = target;
    this.options = options;
    this.credentials = new Credentials(target, options);
    // To kubectl, 0 means no deadline. A request can hang for good, so here it means the default.
    this.#transport = new Transport(
      target,
      this.credentials.ca,
      options.requestTimeoutMs || DEFAULT_TIMEOUT_MS,
    );
  }

  async attempt(request: Request): Promise<AttemptResult> {
    const credential = await this.credentials.get();
    const started = performance.now();
    let outcome: AttemptResult;
    try {
      const reply = await this.#transport.send(request, credential);
      outcome = reply.status < 300 ? { reply } : { reply, credential, error: errorFromReply(reply) };
    } catch (error) {
      if (error instanceof InputError || error instanceof ClusterError) throw error;
      if (codeOf(error) === 'UND_ERR_INVALID_ARG')
        throw new InputError(
          'the token, or the user or group to impersonate, holds a character that HTTP does not allow',
        );
      outcome = { credential, error: errorFromNetwork(error) };
    }

    const now = performance.now();
    const { error, reply } = outcome;
    if (!error || !isSilence(error)) this.#lastReply = now;
    else if (neverConnected(error) || error.status === 502 || error.status === 503) this.#lastOutage = now;
    this.options.log?.(
      `${request.method} ${request.path} ${reply?.status ?? error?.message} in ${Math.round(now - started)} ms`,
    );
    return outcome;
  }

  /** The error to give up with, or undefined if the request is worth another attempt. */
  giveUp(error: ApiError, attempts: number, firstAttempt: number): ApiError | undefined {
    // A request can still be retrying after a parallel one has failed and the connection has been closed.
    if (this.#isClosed) return error;
    const now = performance.now();
    const silentMs = this.#lastReply === undefined ? undefined : now - this.#lastReply;
    const verdict = decideRetry(error, {
      attempts,
      elapsedMs: now - firstAttempt,
      silentMs,
      sinceOutageMs: now - this.#lastOutage,
    });
    const server = `${serverName(this.target)} (context "${this.target.context}")`;
    if (verdict === 'retry') return undefined;
    const cause = {
      unreachable: `cannot reach ${server}: ${error.message}. Is the cluster running, and is this the right context?`,
      untrusted: `TLS with ${server} failed: ${error.message.trim()}. Check the certificate authority, tls-server-name and client certificate in the kubeconfig`,
      gone: `${server} has not replied for ${TIMEOUT_MS / 1000} s: ${error.message}`,
      fail:
        error.status === 401
          ? `${server} refused the credentials (401). Log in again, or renew the kubeconfig`
          : missingPermission(error),
    }[verdict];
    return cause ? fatal(cause, error) : error;
  }

  close(): Promise<void> {
    this.#isClosed = true;
    return this.#transport.close();
  }
}
