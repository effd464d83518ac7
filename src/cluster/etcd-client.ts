import { readFileSync } from 'node:fs';
import { type ClientHttp2Session, connect, type IncomingHttpHeaders } from 'node:http2';
import { createConnection } from 'node:net';
import { ApiError, errorFromNetwork, fatal } from '../kube/api-error.js';
import { decodeOutcome, encodeChange, type GuardedChange } from './etcd-protocol.js';
import { etcdSocketOf } from './etcd-socket.js';
import { type ClusterState, inWorkdir } from './state.js';

const SILENCE_MS = 60_000;
/** A gRPC message follows a byte for compression and four for its length. */
const FRAME_BYTES = 5;
const [OK, INVALID_ARGUMENT] = ['0', '3'];

/** A connection to a local cluster's etcd. It speaks gRPC by node:http2, which takes half the CPU of @grpc/grpc-js. */
export class Etcd {
  readonly #cluster: ClusterState;
  #session: ClientHttp2Session | undefined;

  constructor(cluster: ClusterState) {
    this.#cluster = cluster;
  }

  /**
   * Gives the revision that the change made. Nothing, if its guard did not hold or etcd found it too large.
   *
   * Each change is a transaction of its own, although a hundred in one would cost half as much. They would share a
   * resourceVersion, and a controller whose watch ended among them would resume after the last, and miss the rest.
   */
  async commit(change: GuardedChange): Promise<number | undefined> {
    try {
      const reply = await this.#call('/etcdserverpb.KV/Txn', encodeChange(change));
      return reply && decodeOutcome(reply);
    } catch (error) {
      const cause: ApiError = Object.assign(errorFromNetwork(error), { maybeStored: true });
      throw fatal(
        `the local cluster's etcd failed: ${cause.message}. See "fake-nodes cluster logs etcd"`,
        cause,
      );
    }
  }

  close(): void {
    this.#session?.destroy();
  }

  #call(path: string, message: Uint8Array): Promise<Buffer | undefined> {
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
        else if (status === INVALID_ARGUMENT) resolve(undefined);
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
