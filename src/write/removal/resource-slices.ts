// The ResourceSlices that a fleet's kubelet makes for its nodes.

import type { LiveMetadata } from '../../api/object.js';
import { RESOURCE_SLICES } from '../../api/resource.js';
import { pollUntil } from '../../clock.js';
import { sizeOf, type BuiltFleet, indexesOf } from '../../fleet/fleet.js';
import {
  DEVICES_ANNOTATION,
  DEVICES_DIGEST,
  DRIVER_LABEL,
  fleetOf,
  fleetSelector,
} from '../../fleet/labels.js';
import { digestOfDevices, poolsOf } from '../../fleet/node/devices.js';
import { unless } from '../../kube/http/api-error.js';
import type { Client } from '../../kube/http/client.js';
import { listMetadata } from '../../kube/list.js';
import { groupBy } from '../../maps.js';
import type { Obstacle } from '../../observe/readiness.js';
import { Writer } from '../engine/writer.js';
import { deleteObject, type Removal } from '../object/delete-object.js';

/** Waits until the signal fires, or each node has its slices. Returns the nodes that lack them then. */
export async function waitForSlices(
  client: Client,
  { name: fleet, groups, shard }: BuiltFleet,
): Promise<Obstacle[]> {
  const withDevices = groups.flatMap((group) => {
    if (group.kind !== 'Node' || group.count === 0) return [];
    const { metadata } = group.objectAt(0);
    const devices = metadata.annotations?.[DEVICES_ANNOTATION];
    if (!devices) return [];
    return {
      group,
      digest: digestOfDevices(devices),
      wanted: poolsOf(metadata).flatMap(({ slices }) => slices).length,
    };
  });
  let lacking: string[] = [];
  const arePublished = async (): Promise<boolean> => {
    const slices = await unless([403], listSlices(client, fleet));
    const published = groupBy(
      slices ?? [],
      (slice) => `${nodeOf(slice)} ${slice.annotations?.[DEVICES_DIGEST] ?? ''}`,
    );
    lacking = (slices ? withDevices : []).flatMap(({ group, digest, wanted }) =>
      [...indexesOf(group, shard)]
        .map(group.nameAt)
        .filter((node) => published.get(`${node} ${digest}`)?.length !== wanted),
    );
    return lacking.length === 0;
  };
  const intervalMs = 100 + sizeOf(withDevices.map(({ group }) => group)) / 5;
  if (withDevices.length > 0) await pollUntil(arePublished, { intervalMs, signal: client.signal });
  return lacking.map((key) => ({ kind: 'Node', key, cause: 'its devices are not published yet' }));
}

/** Deletes the ResourceSlices of deleted nodes. The garbage collector would too, but later, and only where one runs. */
export async function removeSlices(writer: Writer, fleet: string, deleted: LiveMetadata[]): Promise<void> {
  const nodes = new Set(
    deleted.flatMap(({ name, annotations }) => (annotations?.[DEVICES_ANNOTATION] ? name : [])),
  );
  if (nodes.size === 0 || writer.stopped) return;
  const removal: Removal = { resource: RESOURCE_SLICES, isOurs: (metadata) => fleetOf(metadata) === fleet };
  const sweep = async (): Promise<void> => {
    const slices = await listSlices(writer.client, fleet);
    await writer.runUncounted(
      slices.filter((slice) => nodes.has(nodeOf(slice))),
      (slice, client) => deleteObject(client, removal, slice),
    );
  };
  await unless([403, 404], sweep());
}

function listSlices(client: Client, fleet: string): Promise<LiveMetadata[]> {
  return listMetadata(client, RESOURCE_SLICES, { labelSelector: `${fleetSelector(fleet)},${DRIVER_LABEL}` });
}

function nodeOf({ ownerReferences }: LiveMetadata): string {
  return ownerReferences?.[0]?.name ?? '';
}
