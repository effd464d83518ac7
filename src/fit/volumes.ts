import { type KubeObject, keyOf, type TextMap } from '../api/object.js';
import { CLAIMS, VOLUMES, STORAGE_CLASSES } from '../api/resource.js';
import { InputError } from '../errors.js';
import { volumeLimitOf } from '../fleet/node/node-resources.js';
import { type Fields, fieldsOf, itemsOf, deepMerge } from '../maps.js';
import { plural } from '../message.js';
import { isOf } from './workload-pods.js';

/** In a trial, the volumes that a node can attach are a resource which pods request. */
export const VOLUME_RESOURCE = 'fake-nodes/attached-volumes';

const DISK_SOURCES = [
  'persistentVolumeClaim',
  'ephemeral',
  'awsElasticBlockStore',
  'azureDisk',
  'gcePersistentDisk',
];

/** Returns a function that counts the disks which each of an object's `pods` attaches. `objects` holds the fleet's claims. */
export function diskCounterFor(
  objects: KubeObject[],
): (object: KubeObject, podSpec: Fields, pods: number) => number {
  const modesOf = (claim: Fields | undefined): unknown[] => [fieldsOf(claim?.spec).accessModes].flat();
  // What many nodes can write to is a network file system, and is not attached.
  const isShared = (claim: Fields | undefined): boolean => modesOf(claim).includes('ReadWriteMany');
  const keyIn = ({ metadata: { namespace = 'default' } }: KubeObject, name: unknown): string =>
    keyOf({ namespace, name: String(name) });
  const claims = new Map(
    objects
      .filter((object) => isOf(object, [CLAIMS]))
      .map((claim) => [keyIn(claim, claim.metadata.name), claim]),
  );

  return (object, { volumes }, pods) => {
    const claimOf = (volume: Fields): KubeObject | undefined =>
      claims.get(keyIn(object, fieldsOf(volume.persistentVolumeClaim).claimName));
    const disks = itemsOf(volumes).filter(
      (volume) => DISK_SOURCES.some((source) => source in volume) && !isShared(claimOf(volume)),
    );
    const single = disks.map(claimOf).find((claim) => claim && !modesOf(claim).includes('ReadOnlyMany'));
    if (single && pods > 1)
      throw new InputError(
        `its ${plural(pods, 'pod')} share the claim "${single.metadata.name}", which only one node can mount. Give each a claim of its own, or make it ReadWriteMany`,
      );
    return (
      disks.length +
      itemsOf(fieldsOf(object.spec).volumeClaimTemplates).filter((claim) => !isShared(claim)).length
    );
  };
}

/** Refuses storage that keeps pods to certain nodes. */
export function refuseVolumeTopology(objects: KubeObject[]): void {
  const confining = objects.find(
    (object) =>
      (isOf(object, [VOLUMES]) && fieldsOf(object.spec).nodeAffinity !== undefined) ||
      (isOf(object, [STORAGE_CLASSES]) && itemsOf(object.allowedTopologies).length > 0),
  );
  if (confining)
    throw new InputError(
      `the ${confining.kind} "${confining.metadata.name}" keeps pods to certain nodes, which fit cannot count. Leave it out, and give its pods a nodeSelector for those nodes`,
    );
}

export function requestingVolumes(container: Fields, count: number): Fields {
  const amounts = { [VOLUME_RESOURCE]: String(count) };
  return count > 0 ? deepMerge(container, { resources: { requests: amounts, limits: amounts } }) : container;
}

export function withVolumeLimit(node: KubeObject): KubeObject {
  const allocatable = fieldsOf(fieldsOf(node.status).allocatable) as TextMap;
  const amounts = { [VOLUME_RESOURCE]: String(volumeLimitOf(node.metadata.labels, allocatable)) };
  return deepMerge(node, { status: { capacity: amounts, allocatable: amounts } });
}
