import type { KubeObject, LiveMetadata } from '../../api/object.js';
import { LEASE_NAMESPACE, LEASES, NODES, PODS, type Resource, resourceId } from '../../api/resource.js';
import { extraArgsOf } from '../../cluster/components/components.js';
import { isRunning } from '../../cluster/components/daemon.js';
import { Etcd } from '../../cluster/etcd/client.js';
import { foreignStorageFlag, keyPrefixOf } from '../../cluster/etcd/storage.js';
import { withLock } from '../../cluster/lock.js';
import { clusterFolder } from '../../cluster/paths.js';
import { settingsInEffect } from '../../cluster/settings.js';
import { type ClusterState, isKind, localClusterAt, requireState } from '../../cluster/state.js';
import { InputError } from '../../errors.js';
import { fleetSelector } from '../../fleet/labels.js';
import { serverName, type Target } from '../../kube/config/kubeconfig.js';
import type { Client } from '../../kube/http/client.js';
import { listMetadata } from '../../kube/list.js';
import { message, option, type Warn, warningOnce } from '../../message.js';
import { findAdmissionWebhook, namespacesWithQuota, type Operation } from './admission-webhooks.js';
import { EtcdStore } from './etcd-store.js';
import { Loader } from './loader.js';

/** Writes objects of one kind straight to etcd. */
export interface EtcdWriter<Item> {
  /** Returns whether the write was made. If not, nothing has changed, and the caller must use the API. */
  take: (item: Item) => Promise<boolean>;
  /** Waits until the API server shows all that was done. */
  settle: () => Promise<void>;
}

/** With these flags the API server encrypts what it stores, or uses admission that we cannot see. */
const OPAQUE_FLAGS = ['encryption-provider-config', 'admission-control-config-file'];

/** Runs `work` with the etcd of the local cluster at `target`. `explain` is told once of each reason to use the API instead. */
export async function withDirect<T>(
  target: Target,
  { signal, explain }: { signal?: AbortSignal; explain: Warn },
  work: (direct: Direct) => Promise<T>,
): Promise<T> {
  const cluster = localClusterAt(target);
  if (!cluster)
    throw new InputError(
      message`${option('direct')} writes to the etcd of a local cluster, and ${serverName(target)} is not one`,
      { fix: message`Pass ${option('local')}, or leave ${option('direct')} out` },
    );
  if (isKind(cluster.settings))
    throw new InputError(
      message`${option('direct')} cannot be used with the runtime kind: its etcd is inside the node`,
      {
        fix: message`Leave ${option('direct')} out`,
      },
    );
  const etcd = new Etcd(cluster);
  try {
    // Two loads at once could give two pods one address.
    return await withLock(
      `${clusterFolder(cluster.name)}.direct`,
      () => work(new Direct(cluster, etcd, explain)),
      {
        signal,
        onWait: () => explain('waiting for another command that writes to the etcd of this cluster'),
      },
    );
  } finally {
    etcd.close();
  }
}

/** Decides what may bypass the API server. */
export class Direct {
  readonly #cluster: ClusterState;
  readonly #etcd: Etcd;
  readonly #explain: Warn;

  constructor(cluster: ClusterState, etcd: Etcd, explain: Warn) {
    this.#cluster = cluster;
    this.#etcd = etcd;
    this.#explain = warningOnce(explain);
  }

  async forCreating(client: Client, resource: Resource): Promise<EtcdWriter<KubeObject> | undefined> {
    const isPod = resource.kind === PODS.kind;
    const store = await this.#open(
      client,
      resource,
      [NODES, PODS],
      isPod ? ['CREATE', 'UPDATE'] : ['CREATE'],
    );
    if (!store) return undefined;
    const underQuota = isPod ? await namespacesWithQuota(client) : undefined;
    // The fleet's own settings have reached `run` by now.
    const cluster = requireState(this.#cluster.name);
    const loader = new Loader(
      client,
      resource,
      store,
      isRunning(cluster.processes.run) ? settingsInEffect(cluster) : undefined,
    );
    return {
      take: async (object) => {
        const { namespace } = object.metadata;
        if (!underQuota?.has(namespace)) return loader.load(object);
        this.#explain('the pods of a namespace with a ResourceQuota go through the API, which counts them');
        return false;
      },
      settle: () => store.settle(),
    };
  }

  async forDeleting(
    client: Client,
    resource: Resource,
    fleet: string,
  ): Promise<EtcdWriter<LiveMetadata> | undefined> {
    const store = await this.#open(client, resource, [NODES, PODS, LEASES], ['DELETE']);
    if (!store) return undefined;
    const leases = resource.kind === NODES.kind ? await this.#leaseKeysOf(client, fleet) : undefined;
    return {
      take: async (seen) => {
        if (!seen.finalizers?.length) return store.remove(seen, leases?.get(seen.name));
        this.#explain(`${resource.plural} with finalizers go through the API, which waits for those`);
        return false;
      },
      settle: () => store.settle(),
    };
  }

  /**
   * The keys of a fleet's node leases that may bypass the API server, by name. Each goes in its node's transaction:
   * `run` would make an earlier one again, and the garbage collector would spend three requests on a later one.
   */
  async #leaseKeysOf(client: Client, fleet: string): Promise<Map<string, string> | undefined> {
    const store = await this.#open(client, LEASES, [LEASES], ['DELETE']);
    if (!store) return undefined;
    const query = { namespace: LEASE_NAMESPACE, labelSelector: fleetSelector(fleet), fromCache: true };
    const leases = await listMetadata(client, LEASES, query);
    return new Map(
      leases.filter(({ finalizers }) => !finalizers?.length).map((lease) => [lease.name, store.keyOf(lease)]),
    );
  }

  async #open(
    client: Client,
    resource: Resource,
    known: Resource[],
    operations: Operation[],
  ): Promise<EtcdStore | undefined> {
    const { settings } = this.#cluster;
    const findObstacle = async (): Promise<string | undefined> => {
      if (!known.some((each) => resourceId(each) === resourceId(resource)))
        return 'only nodes and pods are written directly';
      const unusual =
        foreignStorageFlag(settings) ??
        extraArgsOf(settings, 'kube-apiserver').find(({ key }) => OPAQUE_FLAGS.includes(key))?.key;
      if (unusual) return `the API server has the flag --${unusual}`;
      const webhook = await findAdmissionWebhook(client, resource, operations);
      return webhook && `${webhook} may want to see each`;
    };
    const obstacle = await findObstacle();
    if (obstacle) {
      this.#explain(`${resourceId(resource)} go through the API, because ${obstacle}`);
      return undefined;
    }
    return new EtcdStore(this.#etcd, client, resource, keyPrefixOf(settings));
  }
}
