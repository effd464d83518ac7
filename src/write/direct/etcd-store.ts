import { keyOf, type KubeObject, type LiveMetadata, type Metadata } from '../../api/object.js';
import { NODES, objectPath, type Resource } from '../../api/resource.js';
import type { Etcd } from '../../cluster/etcd/client.js';
import type { Write } from '../../cluster/etcd/protocol.js';
import { NODES_FOLDER } from '../../cluster/etcd/storage.js';
import { unless } from '../../kube/http/api-error.js';
import { type Client, send } from '../../kube/http/client.js';
import { MiB } from '../../limits.js';

/** etcd serves a watcher that has fallen far behind very slowly, so the API server is waited for at these intervals. */
const WRITES_PER_SYNC = 1000;
/** A larger object goes through the API server, whose protobuf encoding may still fit etcd's limit. */
const LARGEST_BYTES = MiB;

/**
 * The objects of one kind in etcd, behind the API server's back. Each write says whether it was made.
 *
 * Each is a transaction of its own, although a hundred in one would cost half as much. They would share a
 * resourceVersion, and a controller whose watch ended among them would resume after the last, and miss the rest.
 */
export class EtcdStore {
  readonly #etcd: Etcd;
  readonly #client: Client;
  readonly #resource: Resource;
  readonly #folder: string;
  #writes = 0;
  #latest: { metadata: Metadata; revision: number } | undefined;
  /** The API server's catching up with the last stride, and with the one before, which further writes wait for. */
  #catchingUp: Promise<void> | undefined;
  #gate: Promise<void> | undefined;

  constructor(etcd: Etcd, client: Client, resource: Resource, prefix: string) {
    this.#etcd = etcd;
    this.#client = client;
    this.#resource = resource;
    this.#folder = prefix + (resource.kind === NODES.kind ? NODES_FOLDER : resource.plural);
  }

  /** Creates the object if its name is free. The API server reads JSON as well as the protobuf that it writes itself. */
  async create(object: KubeObject): Promise<boolean> {
    const value = Buffer.from(JSON.stringify(object));
    return (
      value.length <= LARGEST_BYTES &&
      this.#write(object.metadata, 0, [{ key: this.keyOf(object.metadata), value }])
    );
  }

  /** Deletes the object if it is still as it was seen, and with it the `dependent` key, which must be of another kind. */
  remove(seen: LiveMetadata, dependent?: string): Promise<boolean> {
    const keys = dependent === undefined ? [this.keyOf(seen)] : [dependent, this.keyOf(seen)];
    return this.#write(
      seen,
      Number(seen.resourceVersion),
      keys.map((key) => ({ key })),
    );
  }

  keyOf(metadata: Metadata): string {
    return `${this.#folder}/${keyOf(metadata)}`;
  }

  /** Waits until the API server's cache, which serves lists and watches, holds all that was written so far. */
  async settle(): Promise<void> {
    if (!this.#latest) return;
    const { metadata, revision } = this.#latest;
    const path = `${objectPath(this.#resource, metadata)}?resourceVersion=${revision}`;
    await unless([404], send(this.#client, { method: 'GET', path }));
  }

  async #write(metadata: Metadata, seenAt: number, writes: Write[]): Promise<boolean> {
    await this.#gate;
    const revision = await this.#etcd.commit({
      guard: { key: this.keyOf(metadata), revision: seenAt },
      writes,
    });
    if (revision === undefined) return false;
    if (revision > (this.#latest?.revision ?? 0)) this.#latest = { metadata, revision };
    if (++this.#writes % WRITES_PER_SYNC === 0) {
      this.#gate = this.#catchingUp;
      this.#catchingUp = this.settle();
      // A failure is thrown where it is waited for: at the gate, or again by the last `settle`.
      this.#catchingUp.catch(() => undefined);
    }
    return true;
  }
}
