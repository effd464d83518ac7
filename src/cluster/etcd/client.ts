import { readFileSync } from 'node:fs';
import { type ClientHttp2Session, connect, type IncomingHttpHeaders } from 'node:http2';
import { createConnection } from 'node:net';
import { ApiError, errorFromNetwork, fatal } from '../../kube/http/api-error.js';
import { inWorkdir } from '../paths.js';
import type { ClusterState } from '../state.js';
import {
  decodeOutcome,
  decodeRange,
  encodeCompaction,
  encodeRange,
  encodeTransaction,
  type KeyValue,
  type Transaction,
} from './protocol.js';
import { etcdSocketOf } from './storage.js';

const SILENCE_MS = 60_000;
/** A gRPC message follows a byte for compression and four for its length. */
const FRAME_BYTES = 5;
const OK = '0';
const PAGE_SIZE = 500;

/** A connection to a local cluster's etcd. It speaks gRPC by node:http2, which takes half the CPU of @grpc/grpc-js. */
export class Etcd {
  readonly #cluster: ClusterState;
  #session: ClientHttp2Session | undefined;

  constructor(cluster: ClusterState) {
    this.#cluster = cluster;
  }

  /** Commits a transaction, and returns its revision. Undefined if its guard did not hold. */
  async commit(transaction: Transaction): Promise<number | undefined> {
    return decodeOutcome(await this.#call('Txn', encodeTransaction(transaction)));
  }

  /** Reads all keys under a prefix that ends in a slash, at one revision. Keys that expire, such as Events, are left out. */
  async *read(prefix: string): AsyncGenerator<KeyValue> {
    const query = { ...rangeOf(prefix), limit: PAGE_SIZE, revision: 0 };
    for (let hasMore = true; hasMore;) {
      const page = decodeRange(await this.#call('Range', encodeRange(query)));
      yield* page.entries.filter(({ expires }) => !expires);
      query.revision ||= page.revision;
      query.key = `${page.entries.at(-1)?.key ?? ''}\0`;
      hasMore = page.hasMore;
    }
  }

  /** Deletes all under a prefix that ends in a slash, and forgets its history so that the room is used again. */
  async clear(prefix: string): Promise<void> {
    // A revision can be compacted only once, and the put makes sure of a new one.
    await this.commit({ writes: [{ key: prefix, value: Buffer.alloc(0) }] });
    const revision = await this.commit({ writes: [rangeOf(prefix)] });
    await this.#call('Compact', encodeCompaction(Number(revision)));
  }

  close(): void {
    this.#session?.destroy();
  }

  async #call(method: string, message: Uint8Array): Promise<Buffer> {
    try {
      return await this.#exchange(`/etcdserverpb.KV/${method}`, message);
    } catch (error) {
      const cause: ApiError = Object.assign(errorFromNetwork(error), { maybeStored: true });
      throw fatal(
        `the local cluster's etcd failed: ${cause.message}. See "fake-nodes cluster logs etcd"`,
        cause,
      );
    }
  }

  #exchange(path: string, message: Uint8Array): Promise<Buffer> {
    const frame = Buffer.concat([Buffer.alloc(FRAME_BYTES), message]);
    frame.writeUInt32BE(message.length, 1);
    if (!this.#session || this.#session.destroyed) this.#session = this.#open();
    const headers = { ':method': 'POST', ':path': path, 'content-type': 'application/grpc', te: 'trailers' };
    const stream = this.#session.request(headers);
    return new Promise((resolve, reject) => {
      const chunks: Buffer[] = [];
      // A call that fails at once has its status in the headers, and no trailers.
      let ending: IncomingHttpHeaders = {};
      const note = (fields: IncomingHttpHeaders): void => void (ending = fields);
      stream.on('response', note).on('trailers', note).on('error', reject);
      stream.on('data', (chunk: Buffer) => chunks.push(chunk));
      stream.on('close', () => {
        const { 'grpc-status': status, 'grpc-message': reason = 'it closed the connection' } = ending;
        if (status === OK) resolve(Buffer.concat(chunks).subarray(FRAME_BYTES));
        else reject(new Error(String(reason)));
      });
      stream.end(frame);
    });
  }

  #open(): ClientHttp2Session {
    const socket = etcdSocketOf(this.#cluster);
    const pki = (file: string): Buffer => readFileSync(inWorkdir(this.#cluster, 'pki', file));
    const session = socket
      ? connect('http://localhost', { createConnection: () => createConnection(socket) })
      : connect(`https://127.0.0.1:${String(this.#cluster.ports.etcd)}`, {
          ca: pki('ca.crt'),
          cert: pki('admin.crt'),
          key: pki('admin.key'),
        });
    // Each call that is under way gets the error too.
    session.on('error', () => undefined);
    session.setTimeout(SILENCE_MS, () =>
      session.destroy(new Error(`no reply within ${SILENCE_MS / 1000} s`)),
    );
    return session;
  }
}

/** The key range under a prefix that ends in a slash. `0` is the character after the slash. */
function rangeOf(prefix: string): { key: string; end: string } {
  return { key: prefix, end: `${prefix.slice(0, -1)}0` };
}
