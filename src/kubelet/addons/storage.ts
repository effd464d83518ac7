import type { V1PersistentVolume } from '@kubernetes/client-node';
import type { LiveClaim, LiveOf } from '../../api/object.js';
import { CLAIMS, STORAGE_CLASSES, VOLUMES } from '../../api/resource.js';
import { PRODUCT, PROVISIONER, ZONE_LABEL } from '../../fleet/labels.js';
import { unless } from '../../kube/http/api-error.js';
import { withoutManagedFields } from '../../kube/list.js';
import { patch, post, remove } from '../../kube/operations.js';
import { Informer } from '../../kube/watch/informer.js';
import type { NodeContext } from '../context.js';
import { WorkQueue } from '../work-queue.js';
import { startCsiNodeController } from './csi-node-controller.js';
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

interface StorageContext extends NodeContext {
  recorder: EventRecorder | undefined;
  classes: Informer<LiveClass>;
  claims: Informer<LiveClaim>;
  /** Only the volumes that we provisioned. */
  volumes: Informer<LiveVolume>;
}

/** The time that a class, or a volume of the user's own, gets to arrive after the claim that names it. */
const ARRIVAL_MS = 3000;

/** Makes, grows and deletes volumes: on a local cluster for any class, and elsewhere only for its own. */
export async function startStorageController(
  kubelet: NodeContext,
  recorder: EventRecorder | undefined,
): Promise<void> {
  const { client, follow, isLocal } = kubelet;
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

  const context = { ...kubelet, recorder, classes, claims, volumes };
  const claimQueue = new WorkQueue(context, 'providing a volume', (key) => reconcileClaim(context, key));
  const volumeQueue = new WorkQueue(context, 'providing a volume', (key) => reconcileVolume(context, key));
  startCsiNodeController(context, classes);
  claims.subscribe({ onChange: ({ key }) => claimQueue.add(key) });
  volumes.subscribe({ onChange: ({ key }) => volumeQueue.add(key) });
  const claimsOf = claims.index(({ spec }) => spec?.storageClassName ?? '');
  classes.subscribe({ onChange: ({ key }) => [...claimsOf(key)].forEach(claimQueue.add) });
}

async function reconcileClaim(context: StorageContext, key: string): Promise<number | undefined> {
  const { nodes, clock, isLocal } = context;
  const claim = context.claims.cache.get(key);
  const { volumeName, storageClassName, selector } = claim?.spec ?? {};
  if (!claim || claim.metadata.deletionTimestamp || !storageClassName) return undefined;
  if (volumeName) return grow(context, claim, volumeName);
  // A claim with a selector wants a volume that exists.
  if (selector) return undefined;

  const storageClass = context.classes.cache.get(storageClassName);
  if (!storageClass) {
    const due = Date.parse(claim.metadata.creationTimestamp ?? '') + ARRIVAL_MS;
    if (!isLocal) return undefined;
    return clock.now() < due ? due : provision(context, claim, undefined, undefined);
  }
  if (!asksForVolume(claim) || !(isLocal || storageClass.provisioner === PROVISIONER)) return undefined;
  if (storageClass.volumeBindingMode !== 'WaitForFirstConsumer')
    return provision(context, claim, storageClass, drawZone(claim, storageClass, nodes.cache.values()));
  const selected = selectedNodeOf(claim);
  const node = nodes.cache.get(selected ?? '');
  // The selected node is a real one, another shard's, or one that the watch has yet to show.
  if (!node) return selected === undefined ? undefined : clock.now() + ARRIVAL_MS;
  return provision(context, claim, storageClass, node.metadata.labels?.[ZONE_LABEL]);
}

async function provision(
  context: StorageContext,
  claim: LiveClaim,
  storageClass: LiveClass | undefined,
  zone: string | undefined,
): Promise<undefined> {
  const { client, activity } = context;
  const volume = volumeFor(claim, storageClass, zone);
  const { name } = volume.metadata;
  if (context.volumes.cache.has(name) || !(await unless([409], post(client, VOLUMES, volume)))) return;
  activity.writes.volume++;
  const message = `Successfully provisioned volume ${name}`;
  context.recorder?.record(
    CLAIMS,
    claim.metadata,
    { component: PROVISIONER },
    { type: 'Normal', reason: 'ProvisioningSucceeded', message },
  );
}

async function grow(context: StorageContext, claim: LiveClaim, name: string): Promise<undefined> {
  const { client, activity } = context;
  const capacity = { storage: growthOf(claim) };
  if (!capacity.storage || !context.volumes.cache.has(name)) return;
  await patch(client, VOLUMES, { name }, { type: 'merge', body: { spec: { capacity } } });
  const body = { status: { capacity, conditions: null } };
  if (await unless([404, 409], patch(client, CLAIMS, claim.metadata, { type: 'merge', body }, 'status')))
    activity.writes.volume++;
}

async function reconcileVolume(context: StorageContext, name: string): Promise<undefined> {
  const { client, activity } = context;
  const { metadata, spec, status } = context.volumes.cache.get(name) ?? {};
  const isDue = status?.phase === 'Released' && spec?.persistentVolumeReclaimPolicy === 'Delete';
  if (
    metadata &&
    isDue &&
    !metadata.deletionTimestamp &&
    (await unless([404, 409], remove(client, VOLUMES, metadata)))
  )
    activity.writes.volume++;
}
