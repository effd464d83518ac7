import * as z from 'zod';
import type { TextMap } from '../api/object.js';
import { parseQuantity } from '../api/quantity.js';
import { NODES } from '../api/resource.js';
import { InputError } from '../errors.js';
import { isFakeNode } from '../fleet/labels.js';
import type { Client } from '../kube/http/client.js';
import { list } from '../kube/list.js';
import { filterEntries } from '../maps.js';
import { type Warn, message, option, plural } from '../message.js';
import { inlineDocument } from '../yaml/document.js';
import { text, validate } from '../yaml/schema.js';
import type { Dump } from './dump.js';
import { isControlPlane } from './labels.js';
import { labelsSchema, quantitiesSchema } from './pod-schema.js';

/** What a clone needs of a Node. */
const nodeSchema = z.object({
  metadata: z.object({ name: text, labels: labelsSchema.optional(), annotations: labelsSchema.optional() }),
  spec: z
    .object({
      providerID: text.optional(),
      unschedulable: z.boolean().optional(),
      taints: z.array(z.object({ key: text, value: text.optional(), effect: text })).default([]),
    })
    .prefault({}),
  status: z
    .object({
      capacity: quantitiesSchema.default({}),
      allocatable: quantitiesSchema.optional(),
      addresses: z.array(z.object({ address: text })).default([]),
    })
    .prefault({})
    .transform(withinCapacity),
});

/** A device plugin or a hand-written template may report more as allocatable than there is. The scheduler goes by that. */
function withinCapacity<Status extends { capacity: TextMap; allocatable?: TextMap }>(status: Status): Status {
  const above = filterEntries(
    status.allocatable ?? {},
    (name, amount) => parseQuantity(amount) > parseQuantity(status.capacity[name] ?? '0'),
  );
  return { ...status, capacity: { ...status.capacity, ...above } };
}

export type SourceNode = z.output<typeof nodeSchema>;

export function nodesOfCluster(client: Client): Promise<SourceNode[]> {
  return list(client, NODES, {}, (node) => validate(nodeSchema, inlineDocument(node, 'the cluster')));
}

export function nodesOfDump(dump: Dump): SourceNode[] {
  return dump.read(NODES, nodeSchema);
}

/** The nodes that run workloads. Fake ones count only where there are no others. */
export function matchingNodes(nodes: SourceNode[], controlPlane: boolean, onWarning: Warn): SourceNode[] {
  if (nodes.length === 0) throw new InputError('there are no nodes to clone');
  const workers = controlPlane ? nodes : nodes.filter((node) => !isControlPlane(node));
  if (workers.length === 0)
    throw new InputError('all the nodes are control-plane nodes, which are left out', {
      fix: message`Pass ${option('controlPlane')} to clone them`,
    });
  if (workers.length < nodes.length)
    onWarning(
      message`left out ${plural(nodes.length - workers.length, 'control-plane node')}. ${option('controlPlane')} keeps them`,
    );
  const real = workers.filter(({ metadata }) => !isFakeNode(metadata));
  if (real.length === 0) return workers;
  if (real.length < workers.length)
    onWarning(`left out ${plural(workers.length - real.length, 'fake node')}`);
  return real;
}
