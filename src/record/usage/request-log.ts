import { closeSync, fstatSync, openSync, readSync, statSync } from 'node:fs';
import { StringDecoder } from 'node:string_decoder';
import type { TextMap } from '../../api/object.js';

/** What the API server logs of a request, as far as it is read here. */
export interface AuditEvent {
  auditID: string;
  stage: 'RequestReceived' | 'ResponseStarted' | 'ResponseComplete' | 'Panic';
  verb: string;
  objectRef?: {
    resource?: string;
    subresource?: string;
    apiGroup?: string;
    namespace?: string;
    name?: string;
  };
  responseObject?: { metadata?: { name?: string } };
  responseStatus?: { code?: number };
  requestReceivedTimestamp: string;
  stageTimestamp: string;
  annotations?: TextMap;
}

/** The name of the node that a request has created, if it has. */
export function nodeCreatedBy({
  objectRef = {},
  responseStatus,
  responseObject,
}: AuditEvent): string | undefined {
  const { resource, apiGroup, subresource, name } = objectRef;
  const isCreation = resource === 'nodes' && !apiGroup && !subresource && responseStatus?.code === 201;
  return isCreation ? (responseObject?.metadata?.name ?? name) : undefined;
}

/** Reads what a local API server adds to its log of requests from now on, for the members of one group. */
export class RequestLog {
  readonly #file: string;
  readonly #group: string;
  readonly #buffer = Buffer.alloc(256 * 1024);
  readonly #decoder = new StringDecoder();
  #descriptor: number;
  #position: number;
  #partialLine = '';

  constructor(file: string, group: string) {
    [this.#file, this.#group] = [file, JSON.stringify(group)];
    this.#descriptor = openSync(file, 'r');
    this.#position = fstatSync(this.#descriptor).size;
  }

  /** The events since the last call. */
  *read(): Generator<AuditEvent> {
    // The server renames a full log. That is looked for first, so that the old file is then read to its true end.
    const current = statSync(this.#file, { throwIfNoEntry: false });
    const isRotated = current !== undefined && current.ino !== fstatSync(this.#descriptor).ino;
    for (let bytes; (bytes = readSync(this.#descriptor, this.#buffer, { position: this.#position })) > 0;) {
      this.#position += bytes;
      const lines = (this.#partialLine + this.#decoder.write(this.#buffer.subarray(0, bytes))).split('\n');
      this.#partialLine = lines.pop() ?? '';
      for (const line of lines) if (line.includes(this.#group)) yield JSON.parse(line) as AuditEvent;
    }
    if (!isRotated) return;
    this.close();
    [this.#descriptor, this.#position] = [openSync(this.#file, 'r'), 0];
    yield* this.read();
  }

  close(): void {
    closeSync(this.#descriptor);
  }
}
