import { PassThrough, type Readable } from 'node:stream';
import { gunzip } from 'node:zlib';
import type { Dispatcher } from 'undici';
import { type Fields, parseFields } from '../../maps.js';

export interface Reply {
  status: number;
  retryAfter?: string;
  /** The body. It is empty for a watch, which has `stream`. */
  chunks: Buffer[];
  /** The body of a watch. It ends without an error when the connection does, and destroying it closes the connection. */
  stream?: Readable;
}

/** The body's fields. Empty if it is not JSON. */
export function jsonOf({ chunks }: Reply): Fields {
  return parseFields(Buffer.concat(chunks).toString());
}

/** One request, from its dispatch to its reply or its deadline. */
export class Exchange implements Dispatcher.DispatchHandler {
  readonly #reply: Reply = { status: 0, retryAfter: undefined, chunks: [], stream: undefined };
  readonly #resolve: (reply: Reply) => void;
  readonly #reject: (error: Error) => void;
  readonly #deadline: NodeJS.Timeout;
  readonly #wantsStream: boolean;
  #controller: Dispatcher.DispatchController | undefined;
  #expiry: Error | undefined;
  #isGzipped = false;

  constructor(
    resolve: (reply: Reply) => void,
    reject: (error: Error) => void,
    timeoutMs: number,
    wantsStream = false,
  ) {
    this.#resolve = resolve;
    this.#reject = reject;
    this.#wantsStream = wantsStream;
    this.#deadline = setTimeout(() => {
      this.#expiry = new Error(`no reply within ${timeoutMs / 1000} s`);
      reject(this.#expiry);
      this.#controller?.abort(this.#expiry);
    }, timeoutMs);
  }

  onRequestStart(controller: Dispatcher.DispatchController): void {
    this.#controller = controller;
    if (this.#expiry) controller.abort(this.#expiry);
  }

  onResponseStart(
    controller: Dispatcher.DispatchController,
    status: number,
    headers: Record<string, string | string[] | undefined>,
  ): void {
    this.#reply.status = status;
    this.#isGzipped = headers['content-encoding'] === 'gzip';
    this.#reply.retryAfter = headers['retry-after']?.toString();
    if (!this.#wantsStream || status !== 200) return;
    this.#reply.stream = new PassThrough().on('close', () => controller.abort(new Error('closed')));
    clearTimeout(this.#deadline);
    this.#resolve(this.#reply);
  }

  onResponseData(_: unknown, chunk: Buffer): void {
    const { stream, chunks } = this.#reply;
    if (stream) stream.push(chunk);
    else chunks.push(chunk);
  }

  onResponseEnd(): void {
    this.#finish();
    if (!this.#isGzipped) this.#resolve(this.#reply);
    else {
      gunzip(Buffer.concat(this.#reply.chunks), (error, body) => {
        if (error) this.#reject(error);
        else this.#resolve({ ...this.#reply, chunks: [body] });
      });
    }
  }

  onResponseError(_: unknown, error: Error): void {
    this.#finish();
    this.#reject(error);
  }

  #finish(): void {
    clearTimeout(this.#deadline);
    this.#reply.stream?.push(null);
  }
}
