import { isDnsSubdomain } from '../../api/names.js';
import { CSI_NODES, NODES, typeMeta } from '../../api/resource.js';
import { fleetOf, PROVISIONER } from '../../fleet/labels.js';
import { volumeLimitOf } from '../../fleet/node/node-resources.js';
import { unless } from '../../kube/http/api-error.js';
import { patch } from '../../kube/operations.js';
import { Informer } from '../../kube/watch/informer.js';
import type { NodeContext } from '../context.js';
import { WorkQueue } from '../work-queue.js';
import type { LiveClass } from './volume.js';

/** Publishes each node's limit on attached volumes in a CSINode, as a storage driver does. The scheduler then keeps to it. */
export function startCsiNodeController(context: NodeContext, classes: Informer<LiveClass>): void {
  const { nodes, isLocal } = context;
  const queue = new WorkQueue(context, 'publishing a limit on volumes', (name) =>
    publish(context, classes, name),
  );
  nodes.subscribe({
    onChange: ({ key, before, now }) => now && before?.metadata.uid !== now.metadata.uid && queue.add(key),
  });
  classes.subscribe({
    onChange({ before, now, isInitial }) {
      if (isLocal && now && !before && !isInitial) [...nodes.cache.keys()].forEach(queue.add);
    },
  });
}

async function publish(
  { client, nodes, isLocal }: NodeContext,
  classes: Informer<LiveClass>,
  name: string,
): Promise<undefined> {
  const node = nodes.cache.get(name);
  if (!node || !fleetOf(node.metadata)) return;
  // Until a claim has its volume, the scheduler counts it under the provisioner of its class.
  const served = isLocal ? [...classes.cache.values()].map(({ provisioner }) => provisioner) : [];
  const count = volumeLimitOf(node.metadata.labels, node.status?.allocatable);
  const drivers = [...new Set([PROVISIONER, ...served.filter(isDnsSubdomain)])].map((driver) => ({
    name: driver,
    nodeID: name,
    allocatable: { count },
  }));

  const ownerReferences = [{ ...typeMeta(NODES), name, uid: node.metadata.uid }];
  const body = { ...typeMeta(CSI_NODES), metadata: { name, ownerReferences }, spec: { drivers } };
  // A limit cannot be changed once it is published.
  await unless([422], patch(client, CSI_NODES, { name }, { type: 'apply', body }));
}
