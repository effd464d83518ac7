import type { V1PersistentVolume } from '@kubernetes/client-node';
import { CLAIMS, STORAGE_CLASSES, VOLUMES } from '../../api/resource.js';
import type { LiveClaim, LiveOf } from '../../api/wire.js';
import { PRODUCT, PROVISIONER, ZONE_LABEL } from '../../fleet/labels.js';
import { unless } from '../../kube/http/api-error.js';
import { withoutManagedFields } from '../../kube/list.js';
import { patch, post, remove } from '../../kube/operations.js';
import { Informer } from '../../kube/watch/informer.js';
import type { Controller, NodeContext } from '../context.js';
import { WorkQueue } from '../work-queue.js';
import { CsiNodeController } from './csi-node-controller.js';
import { EventRecorder } from './event-recorder.js';
import {
  asksForVolume,
  DEFAULT_CLASS,
  drawZone,
  growthOf,
  type LiveClass,
  ownClass,
  PROVISIONED_BY,
  selectedNodeOf,
  volumeFor,
} from './volume.js';

type LiveVolume = LiveOf<V1PersistentVolume>;

interface Caches {
  classes: Informer<LiveClass>;
  claims: Informer<LiveClaim>;
  /** Only those that we made. */
  volumes: Informer<LiveVolume>;
}

/** The time that a class, or a volume of the user's own, gets to arrive after the claim that names it. */
const ARRIVAL_MS = 3000;

/** Makes, grows and deletes volumes: on a local cluster for any class, and elsewhere only for its own. */
export class StorageController implements Controller {
  readonly #context: NodeContext;
  readonly #caches: Caches;
  readonly #recorder: EventRecorder | undefined;
  readonly #queues: WorkQueue[];
  readonly #csiNodes: Controller;

  static async watch(context: NodeContext, recorder: EventRecorder | undefined): Promise<StorageController> {
    const { client, follow, isLocal } = context;
    const classes = await follow(STORAGE_CLASSES, { keep: withoutManagedFields<LiveClass> });
    const hasDefault = [...classes.cache.values()].some(
      ({ metadata }) => metadata.annotations?.[DEFAULT_CLASS] === 'true',
    );
    if (!classes.cache.has(PRODUCT))
      await unless([409], post(client, STORAGE_CLASSES, ownClass(isLocal && !hasDefault)));
    const claims = await follow(CLAIMS, { keep: withoutManagedFields<LiveClaim> });
    const volumes = await follow(VOLUMES, {
      keep: (volume: LiveVolume) =>
        volume.spec?.csi?.driver === PROVISIONER &&
        volume.metadata.annotations?.[PROVISIONED_BY] === PROVISIONER
          ? withoutManagedFields(volume)
          : undefined,
    });
    return new StorageController(context, { classes, claims, volumes }, recorder);
  }

  private constructor(context: NodeContext, caches: Caches, recorder: EventRecorder | undefined) {
    [this.#context, this.#caches, this.#recorder] = [context, caches, recorder];
    const claims = new WorkQueue(context, 'providing a volume', (key) => this.#reconcileClaim(key));
    const volumes = new WorkQueue(context, 'providing a volume', (key) => this.#reconcileVolume(key));
    this.#queues = [claims, volumes];
    this.#csiNodes = new CsiNodeController(context, caches.classes);
    caches.claims.subscribe({ onChange: ({ key }) => claims.add(key) });
    caches.volumes.subscribe({ onChange: ({ key }) => volumes.add(key) });
    const claimsOf = caches.claims.index(({ spec }) => spec?.storageClassName ?? '');
    caches.classes.subscribe({
      onChange: ({ key }) => [...claimsOf(key)].forEach((claim) => claims.add(claim)),
    });
  }

  async run(): Promise<void> {
    await Promise.all([
      this.#csiNodes.run(),
      ...this.#queues.map((queue) => queue.runUntil(this.#context.client.signal)),
    ]);
  }

  async #reconcileClaim(key: string): Promise<number | undefined> {
    const { nodes, isLocal } = this.#context;
    const claim = this.#caches.claims.cache.get(key);
    const { volumeName, storageClassName, selector } = claim?.spec ?? {};
    if (!claim || claim.metadata.deletionTimestamp || !storageClassName) return undefined;
    if (volumeName) return this.#grow(claim, volumeName);
    // A claim with a selector wants a volume that exists.
    if (selector) return undefined;

    const storageClass = this.#caches.classes.cache.get(storageClassName);
    if (!storageClass) {
      const due = Date.parse(claim.metadata.creationTimestamp ?? '') + ARRIVAL_MS;
      if (!isLocal) return undefined;
      return Date.now() < due ? due : this.#provision(claim, undefined, undefined);
    }
    if (!asksForVolume(claim) || !(isLocal || storageClass.provisioner === PROVISIONER)) return undefined;
    if (storageClass.volumeBindingMode !== 'WaitForFirstConsumer')
      return this.#provision(claim, storageClass, drawZone(claim, storageClass, nodes.cache.values()));
    const selected = selectedNodeOf(claim);
    const node = nodes.cache.get(selected ?? '');
    // It is a real node, another shard's, or one that the watch has yet to show.
    if (!node) return selected === undefined ? undefined : Date.now() + ARRIVAL_MS;
    return this.#provision(claim, storageClass, node.metadata.labels?.[ZONE_LABEL]);
  }

  async #provision(
    claim: LiveClaim,
    storageClass: LiveClass | undefined,
    zone: string | undefined,
  ): Promise<undefined> {
    const { client, activity } = this.#context;
    const volume = volumeFor(claim, storageClass, zone);
    const { name } = volume.metadata;
    if (this.#caches.volumes.cache.has(name) || !(await unless([409], post(client, VOLUMES, volume)))) return;
    activity.writes.volume++;
    const message = `Successfully provisioned volume ${name}`;
    this.#recorder?.record(
      CLAIMS,
      claim.metadata,
      { component: PROVISIONER },
      { type: 'Normal', reason: 'ProvisioningSucceeded', message },
    );
  }

  async #grow(claim: LiveClaim, name: string): Promise<undefined> {
    const { client, activity } = this.#context;
    const capacity = { storage: growthOf(claim) };
    if (!capacity.storage || !this.#caches.volumes.cache.has(name)) return;
    await patch(client, VOLUMES, { name }, { type: 'merge', body: { spec: { capacity } } });
    const body = { status: { capacity, conditions: null } };
    if (await unless([404, 409], patch(client, CLAIMS, claim.metadata, { type: 'merge', body }, 'status')))
      activity.writes.volume++;
  }

  async #reconcileVolume(name: string): Promise<undefined> {
    const { client, activity } = this.#context;
    const { metadata, spec, status } = this.#caches.volumes.cache.get(name) ?? {};
    const isDue = status?.phase === 'Released' && spec?.persistentVolumeReclaimPolicy === 'Delete';
    if (
      metadata &&
      isDue &&
      !metadata.deletionTimestamp &&
      (await unless([404, 409], remove(client, VOLUMES, metadata)))
    )
      activity.writes.volume++;
  }
}
