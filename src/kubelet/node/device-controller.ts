import type { V1ResourceSlice } from '@kubernetes/client-node';
import type { KubeObject, LiveMetadata, LiveOf } from '../../api/object.js';
import { typeMeta, RESOURCE_SLICES } from '../../api/resource.js';
import {
  DEVICES_ANNOTATION,
  DEVICES_DIGEST,
  DRIVER_LABEL,
  FLEET_LABEL,
  fleetOf,
  MANAGED_BY,
  PRODUCT,
} from '../../fleet/labels.js';
import { digestOfDevices, poolsOf } from '../../fleet/node/devices.js';
import { unless } from '../../kube/http/api-error.js';
import { slimMetadata } from '../../kube/list.js';
import { post, remove } from '../../kube/operations.js';
import { Informer } from '../../kube/watch/informer.js';
import type { NodeContext } from '../context.js';
import { WorkQueue } from '../work-queue.js';

interface Slice {
  metadata: LiveMetadata;
  node: string;
  generation: number;
}

interface Published {
  slices: Informer<Slice>;
  namesOn: (node: string) => Iterable<string>;
}

/** Publishes each node's devices as ResourceSlices, as a DRA driver does. It sends no request until a node has devices. */
export function startDeviceController(context: NodeContext): void {
  let published: Promise<Published> | undefined;
  const queue = new WorkQueue(context, 'publishing devices', async (name) => {
    published ??= watchSlices(context, queue);
    published.catch(() => (published = undefined));
    return publishDevices(context, await published, name);
  });
  context.nodes.subscribe({
    onChange({ key, before, now }) {
      if ([before, now].some((node) => node?.metadata.annotations?.[DEVICES_ANNOTATION])) queue.add(key);
    },
  });
}

async function watchSlices({ follow }: NodeContext, queue: WorkQueue): Promise<Published> {
  const slices = await follow(RESOURCE_SLICES, {
    query: { labelSelector: `${MANAGED_BY}=${PRODUCT},${DRIVER_LABEL}` },
    keep: ({ metadata, spec }: LiveOf<V1ResourceSlice>) => ({
      metadata: slimMetadata(metadata),
      node: spec.nodeName ?? '',
      generation: spec.pool.generation,
    }),
  });
  slices.subscribe({ onChange: ({ before }) => before && queue.add(before.node) });
  return { slices, namesOn: slices.index(({ node }) => node) };
}

async function publishDevices(
  { client, nodes, activity }: NodeContext,
  { slices, namesOn }: Published,
  name: string,
): Promise<undefined> {
  const node = nodes.cache.get(name)?.metadata;
  // The slices of a node that is gone go with their owner.
  if (!node) return;
  const digest = digestOfDevices(node.annotations?.[DEVICES_ANNOTATION] ?? '');
  const isCurrent = ({ metadata }: Slice): boolean =>
    metadata.annotations?.[DEVICES_DIGEST] === digest && metadata.ownerReferences?.[0]?.uid === node.uid;
  const existing = [...namesOn(name)].flatMap((key) => slices.cache.get(key) ?? []);
  const current = existing.filter(isCurrent);
  // The scheduler heeds only the highest generation of a pool.
  const generation = current[0]?.generation ?? Math.max(0, ...existing.map((slice) => slice.generation)) + 1;
  const missing = slicesOf(node, digest, generation).filter(
    ({ metadata }) => !current.some((has) => has.metadata.name === metadata.name),
  );

  for (const { metadata } of existing.filter((slice) => !isCurrent(slice)))
    await unless([404, 409], remove(client, RESOURCE_SLICES, metadata));
  for (const slice of missing)
    if (await unless([409], post(client, RESOURCE_SLICES, slice))) activity.writes.device++;
}

function slicesOf(node: LiveMetadata, digest: string, generation: number): KubeObject[] {
  const { name, uid } = node;
  return poolsOf(node).flatMap(({ driver, slices }) =>
    slices.map((devices, index) => ({
      ...typeMeta(RESOURCE_SLICES),
      metadata: {
        name: `${name}-${driver}-${index}`,
        labels: { [MANAGED_BY]: PRODUCT, [FLEET_LABEL]: fleetOf(node) ?? '', [DRIVER_LABEL]: driver },
        annotations: { [DEVICES_DIGEST]: digest },
        ownerReferences: [{ apiVersion: 'v1', kind: 'Node', name, uid, controller: true }],
      },
      spec: {
        driver,
        nodeName: name,
        pool: { name, generation, resourceSliceCount: slices.length },
        devices,
      },
    })),
  );
}
