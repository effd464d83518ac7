import { posix } from 'node:path';
import { keyOf, type KubeObject, type LiveMetadata, type Metadata } from '../api/object.js';
import { NODES, objectPath, type Resource } from '../api/resource.js';
import type { Etcd } from '../cluster/etcd-client.js';
import { unless } from '../kube/api-error.js';
import { type Client, send } from '../kube/client.js';

/** etcd serves a watcher that has fallen far behind very slowly, so the API server is waited for at these intervals. */
const STRIDE = 1000;

/** The objects of one kind in etcd, behind the API server's back. Each write says whether it was made. */
export class Store {
  readonly #etcd: Etcd;
  readonly #client: Client;
  readonly #resource: Resource;
  readonly #folder: string;
  #writes = 0;
  #latest: { metadata: Metadata; revision: number } | undefined;
  /** The API server's catching up with the last stride, and with the one before, which further writes wait for. */
  #catchingUp: Promise<void> | undefined;
  #gate: Promise<void> | undefined;

  /** `prefix` is the API server's `--etcd-prefix`. */
  constructor(etcd: Etcd, client: Client, resource: Resource, prefix: string) {
    this.#etcd = etcd;
    this.#client = client;
    this.#resource = resource;
    // Nodes are still stored under their first name.
    this.#folder = posix.join('/', prefix, resource.kind === NODES.kind ? 'minions' : resource.plural);
  }

  /** Only if the name is free. The API server reads JSON as well as the protobuf that it writes itself. */
  create(object: KubeObject): Promise<boolean> {
    return this.#write(object.metadata, 0, JSON.stringify(object));
  }

  /** Only if the object is still as it was seen. */
  remove(seen: LiveMetadata): Promise<boolean> {
    return this.#write(seen, Number(seen.resourceVersion));
  }

  /** Waits until the API server's cache, which serves lists and watches, holds all that was written so far. */
  async settle(): Promise<void> {
    if (!this.#latest) return;
    const { metadata, revision } = this.#latest;
    const path = `${objectPath(this.#resource, metadata)}?resourceVersion=${revision}`;
    await unless([404], send(this.#client, { method: 'GET', path }));
  }

  async #write(metadata: Metadata, seenAt: number, value?: string): Promise<boolean> {
    await this.#gate;
    const revision = await this.#etcd.commit({ key: `${this.#folder}/${keyOf(metadata)}`, seenAt, value });
    if (revision === undefined) return false;
    if (revision > (this.#latest?.revision ?? 0)) this.#latest = { metadata, revision };
    if (++this.#writes % STRIDE === 0) {
      this.#gate = this.#catchingUp;
      this.#catchingUp = this.settle();
      // A failure is thrown where it is waited for: at the gate, or again by the last `settle`.
      this.#catchingUp.catch(() => undefined);
    }
    return true;
  }
}
