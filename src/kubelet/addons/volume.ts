// The decisions of the volume provisioner, as pure functions.
import type { V1StorageClass } from '@kubernetes/client-node';
import { keyOf, type KubeObject, type LiveClaim, type LiveNode, type LiveOf } from '../../api/object.js';
import { parseQuantity } from '../../api/quantity.js';
import { typeMeta, CLAIMS, STORAGE_CLASSES, VOLUMES } from '../../api/resource.js';
import { MANAGED_BY, PRODUCT, PROVISIONER, ZONE_LABEL } from '../../fleet/labels.js';
import { seededFraction } from '../../random.js';

export type LiveClass = LiveOf<V1StorageClass>;

export const PROVISIONED_BY = 'pv.kubernetes.io/provisioned-by';
export const DEFAULT_CLASS = 'storageclass.kubernetes.io/is-default-class';

/** Our StorageClass. Only on a local cluster may it be the default, since elsewhere it would take the claims of real pods. */
export function ownClass(isDefault: boolean): KubeObject {
  return {
    ...typeMeta(STORAGE_CLASSES),
    metadata: {
      name: PRODUCT,
      labels: { [MANAGED_BY]: PRODUCT },
      annotations: isDefault ? { [DEFAULT_CLASS]: 'true' } : undefined,
    },
    provisioner: PROVISIONER,
    volumeBindingMode: 'WaitForFirstConsumer',
    allowVolumeExpansion: true,
  };
}

/** Whether Kubernetes has found no volume for the claim, and asks the provisioner of its class for one. */
export function asksForVolume({ metadata: { annotations = {} } }: LiveClaim): boolean {
  return ['volume', 'volume.beta'].some(
    (domain) => `${domain}.kubernetes.io/storage-provisioner` in annotations,
  );
}

/** The node that the scheduler has chosen for the claim's first pod. */
export function selectedNodeOf({ metadata }: LiveClaim): string | undefined {
  return metadata.annotations?.['volume.kubernetes.io/selected-node'];
}

/** The zone of a volume that is made before it has a pod: one that its class allows, or else one that has nodes. */
export function drawZone(
  { metadata }: LiveClaim,
  storageClass: LiveClass,
  nodes: Iterable<LiveNode>,
): string | undefined {
  const allowed = (storageClass.allowedTopologies ?? [])
    .flatMap(({ matchLabelExpressions = [] }) => matchLabelExpressions)
    .flatMap(({ key, values }) => (key.endsWith('/zone') ? values : []));
  const zones = [
    ...new Set(
      allowed.length > 0 ? allowed : [...nodes].flatMap((node) => node.metadata.labels?.[ZONE_LABEL] ?? []),
    ),
  ].sort();
  return zones[Math.floor(seededFraction(keyOf(metadata)) * zones.length)];
}

export function volumeFor(
  { metadata, spec = {} }: LiveClaim,
  storageClass: LiveClass | undefined,
  zone: string | undefined,
): KubeObject {
  const { name, namespace, uid } = metadata;
  const { accessModes, volumeMode, storageClassName, resources } = spec;
  // A disk is in one zone. What many nodes can mount is a network file system.
  const isZonal = zone !== undefined && !accessModes?.some((mode) => mode.endsWith('Many'));
  const inZone = { matchExpressions: [{ key: ZONE_LABEL, operator: 'In', values: [zone] }] };
  return {
    ...typeMeta(VOLUMES),
    metadata: { name: `pvc-${uid}`, annotations: { [PROVISIONED_BY]: PROVISIONER } },
    spec: {
      ...{ accessModes, volumeMode, storageClassName },
      capacity: { storage: resources?.requests?.storage },
      claimRef: { ...typeMeta(CLAIMS), name, namespace, uid },
      persistentVolumeReclaimPolicy: storageClass?.reclaimPolicy ?? 'Delete',
      // The driver is ours, and never the class's own or a host path, so no real node can mount the volume.
      csi: { driver: PROVISIONER, volumeHandle: uid },
      nodeAffinity: isZonal ? { required: { nodeSelectorTerms: [inZone] } } : undefined,
    },
  };
}

/** The size that a bound claim has yet to be given. */
export function growthOf({ spec, status }: LiveClaim): string | undefined {
  const [wanted, has] = [spec?.resources?.requests?.storage, status?.capacity?.storage];
  return wanted && has && parseQuantity(wanted) > parseQuantity(has) ? wanted : undefined;
}
