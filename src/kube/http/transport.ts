import { createSecureContext, type ConnectionOptions as TlsOptions } from 'node:tls';
import type { Dispatcher } from 'undici';
import Pool from 'undici/lib/dispatcher/pool.js';
import { InputError, messageOf } from '../../errors.js';
import { entryOf } from '../../maps.js';
import { type Credential, impersonationHeaders } from '../config/credentials.js';
import type { Target } from '../config/kubeconfig.js';
import { proxyFor } from '../config/proxy.js';
import { expecting, systemAuthorities } from '../config/trust.js';
import { Exchange, type Reply } from './reply.js';

export interface Request {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  path: string;
  body?: object;
  /** Default: application/json. */
  contentType?: string;
  accept?: string;
  /** The user to impersonate, on a connection that impersonates none. */
  as?: string;
  /** For a watch: the reply is handed over as soon as it starts. */
  stream?: boolean;
}

/** How long an idle connection is kept: across a pause between phases, but not past the idle limit of load balancers. */
const IDLE_MS = 30_000;
/** A watch gets a bookmark every minute, so a longer silence is a dead connection. */
const STREAM_SILENCE_MS = 100_000;

/** Sends single requests over reused connections, by undici's `dispatch`: it takes under half the CPU of node:http. */
export class Transport {
  readonly #target: Target;
  readonly #ca: Buffer | undefined;
  readonly #timeoutMs: number;
  /** Header names and values in turn, as undici takes them. */
  readonly #headers: (string | string[])[];
  readonly #origin: string;
  readonly #pathPrefix: string;
  /** A connection is tied to the client certificate that opened it, so each certificate has a pool. */
  readonly #pools = new Map<string | undefined, Promise<Dispatcher>>();

  constructor(target: Target, ca: Buffer | undefined, timeoutMs: number) {
    this.#target = target;
    this.#ca = ca;
    this.#timeoutMs = timeoutMs;
    this.#headers = ['user-agent', 'fake-nodes', ...Object.entries(impersonationHeaders(target.user)).flat()];
    this.#origin = target.server.origin;
    this.#pathPrefix = target.server.pathname.replace(/\/+$/, '');
  }

  async send(
    { method, path, body, contentType, accept, as, stream }: Request,
    credential: Credential,
  ): Promise<Reply> {
    const headers = [...this.#headers, 'accept', accept ?? 'application/json'];
    if (credential.authorization) headers.push('authorization', credential.authorization);
    if (as) headers.push('impersonate-user', as);
    if (method === 'GET' && !stream && !this.#target.cluster['disable-compression'])
      headers.push('accept-encoding', 'gzip');
    if (body) headers.push('content-type', contentType ?? 'application/json');
    const options = {
      origin: this.#origin,
      path: this.#pathPrefix + path,
      method,
      headers: headers as string[],
      body: body && JSON.stringify(body),
      // Without this, undici closes the connection after a DELETE with a body.
      reset: false,
      headersTimeout: 0,
      bodyTimeout: stream ? STREAM_SILENCE_MS : 0,
    };
    const pool = await this.#poolFor(credential);
    return new Promise((resolve, reject) => {
      pool.dispatch(options, new Exchange(resolve, reject, this.#timeoutMs, stream));
    });
  }

  async close(): Promise<void> {
    for (const pool of await Promise.allSettled(this.#pools.values()))
      if (pool.status === 'fulfilled') await pool.value.destroy();
  }

  #poolFor(credential: Credential): Promise<Dispatcher> {
    return entryOf(this.#pools, credential.cert, () => this.#openPool(credential));
  }

  async #openPool(credential: Credential): Promise<Dispatcher> {
    const proxy = proxyFor(this.#target);
    const tls = { ...this.#tlsOptions(credential), timeout: this.#timeoutMs };
    if (!proxy) return new Pool(this.#origin, { keepAliveTimeout: IDLE_MS, connect: tls });
    const { ProxyAgent } = (await import('undici')).default;
    return new ProxyAgent({ keepAliveTimeout: IDLE_MS, uri: proxy, requestTls: tls, proxyTunnel: false });
  }

  #tlsOptions({ cert, key }: Credential): TlsOptions {
    const { server, cluster } = this.#target;
    if (server.protocol !== 'https:') return {};
    try {
      return {
        // The TLS context is shared, because building one for each connection would parse the certificates each time.
        secureContext: createSecureContext({
          ca: this.#ca ?? systemAuthorities(),
          cert,
          key,
          // As in Go, the authority may be an intermediate.
          allowPartialTrustChain: true,
        }),
        ...expecting(cluster['tls-server-name']),
        rejectUnauthorized: !cluster['insecure-skip-tls-verify'],
      };
    } catch (error) {
      throw new InputError(
        `the client certificate or key in the kubeconfig cannot be used: ${messageOf(error)}`,
        { cause: error },
      );
    }
  }
}
