import * as z from 'zod';
import { parseRange } from '../../api/addresses.js';
import { annotationKey, dnsLabel, labelKey, labelValue } from '../../api/names.js';
import { TAINT_EFFECTS } from '../../api/placement.js';
import { parseQuantity, quantityAsNumber } from '../../api/quantity.js';
import { parseWaitCondition } from '../../api/wait-condition.js';
import { InputError } from '../../errors.js';
import { LIMITS, MiB } from '../../limits.js';
import { quote } from '../../message.js';
import { checkedBy, nonEmpty, oneOf, type Parser, truth, wholeNumber } from '../../yaml/scalars.js';
import { oneOrMore, scalar, text, textMap } from '../../yaml/schema.js';
import { kubeletSchema } from '../machines/kubelet-schema.js';
import { devicesSchema } from './devices.js';
import { taintSchema } from './taint.js';

export const API_VERSION = 'fake-nodes/v1alpha1';

const PROVIDER_NAMES = ['eks', 'gke', 'aks', 'none'] as const;
export const providerName = oneOf(PROVIDER_NAMES);
export type ProviderName = (typeof PROVIDER_NAMES)[number];

export const objectCount = wholeNumber(0, LIMITS.count);
export const seedNumber = wholeNumber(0, Number.MAX_SAFE_INTEGER);

/** Text with an expression is checked for each object, once it is filled. */
export function orExpression(parse: Parser<string>): Parser<string> {
  return (value) => (value.includes('{{') ? value : parse(value));
}

/** A size in bytes, as a quantity. A bare number other than 0 most likely lacks its unit. */
export function byteSize(value: string): number {
  const bytes = quantityAsNumber(value);
  if (bytes === 0 || bytes >= 1000) return bytes;
  throw new InputError(`${quote(value)} is ${bytes} bytes. Give a unit, as in 10Ki or 512Mi`);
}

export function hourlyPrice(value: string): number {
  const price = /^\d*\.?\d+$/.test(value) ? Number(value) : NaN;
  if (price >= 1e-6 && price <= 1e9) return price;
  throw new InputError(
    `expected a price above 0, such as 0.384, with a decimal point and no currency, but got ${quote(value)}`,
  );
}

export function objectSize(value: string): string {
  if (byteSize(value) <= MiB) return value;
  throw new InputError(`${quote(value)} is more than the limit of 1Mi`);
}

const resources = textMap(labelKey, checkedBy(parseQuantity));
const ranges = oneOrMore(checkedBy(parseRange));
const anyFields = z.record(z.string(), z.unknown());

const group = {
  name: scalar(dnsLabel).describe('Unique in the fleet. Objects are named <fleet>-<group>-<index>.'),
  count: scalar(objectCount)
    .optional()
    .describe('How many copies of the template. Default: 1, or the number of rows.'),
  labels: textMap(labelKey, orExpression(labelValue)).optional().describe('Values may hold {{expressions}}.'),
  annotations: textMap(annotationKey, String).optional().describe('Values may hold {{expressions}}.'),
  template: text.optional().describe('A template file, relative to this file.'),
  rows: scalar(nonEmpty)
    .optional()
    .describe('A CSV file: one object for each row, whose cells are {{row.COLUMN}}.'),
  values: anyFields.optional().describe('Data for the template and for expressions, as {{values.x}}.'),
};

const namespace = oneOrMore(orExpression(dnsLabel))
  .optional()
  .describe('One namespace, a list to deal objects out over, or an {{expression}}.');

const size = scalar(objectSize)
  .optional()
  .describe('Fills each object to this size as stored, such as 10Ki, which is that of a real pod.');

const nodeGroup = z.strictObject({
  ...group,
  size,
  preset: text.optional().describe('A cloud machine type, such as m7g.2xlarge.'),
  provider: z
    .enum(PROVIDER_NAMES)
    .optional()
    .describe(
      "Applies that service's reservation, disk, pod limit and labels. Default: that of the preset's cloud.",
    ),
  capacity: resources
    .optional()
    .describe('Default: 32 cpu, 256Gi memory, 100Gi ephemeral-storage, 110 pods.'),
  allocatable: resources.optional().describe('Replaces what follows from capacity and kubelet settings.'),
  price: scalar(hourlyPrice)
    .optional()
    .describe('What one node costs for an hour, in any currency. Recordings and fit use it.'),
  providerID: scalar(nonEmpty)
    .optional()
    .describe('Such as kwok:{{name}}, by which an autoscaler knows the nodes as its own.'),
  taints: z.array(taintSchema).optional().describe('Taints beside the one that marks a fake node.'),
  fakeTaint: scalar(truth).optional().describe('false leaves out the taint that keeps ordinary pods off.'),
  zones: oneOrMore(labelValue).optional().describe('Dealt out evenly, by index.'),
  region: scalar(labelValue).optional().describe('Default: what the name of the zone implies.'),
  podCIDR: ranges
    .optional()
    .describe('A range to cut a subnet from for each node: IPv4, IPv6, or one of each.'),
  podCIDRPrefix: z
    .strictObject({
      ipv4: scalar(wholeNumber(1, 32)).optional().describe('The length of the prefix. Default: 24.'),
      ipv6: scalar(wholeNumber(1, 128)).optional().describe('The length of the prefix. Default: 64.'),
    })
    .optional()
    .describe("The size of each node's subnet. Default: /24 and /64."),
  internalIP: ranges
    .optional()
    .describe('A range to take an address from for each node: IPv4, IPv6, or one of each.'),
  devices: devicesSchema.optional().describe('For pods to claim by dynamic resource allocation.'),
  kubeletVersion: scalar(nonEmpty)
    .optional()
    .describe('What the nodes report, such as v1.34.3. Default: the version of the API server, with +fake.'),
  kubeletConfiguration: z
    .union([z.string(), kubeletSchema])
    .optional()
    .describe('Inline, or the path of a file.'),
  kubeProxyConfiguration: z
    .union([z.string(), anyFields])
    .optional()
    .describe('Inline, or the path of a file.'),
});

const toleration = z.strictObject({
  key: scalar(labelKey).optional().describe('The key of the taint. With none, and Exists, all taints match.'),
  operator: z
    .enum(['Equal', 'Exists', 'Gt', 'Lt'])
    .optional()
    .describe(
      'Equal (the default) also compares the value. Gt and Lt compare it as a number, and need the feature gate TaintTolerationComparisonOperators.',
    ),
  value: scalar(labelValue).optional().describe('What the value of the taint is compared with.'),
  effect: z.enum(TAINT_EFFECTS).optional().describe('The effect of the taint. Default: any.'),
  tolerationSeconds: scalar(wholeNumber(0, Number.MAX_SAFE_INTEGER))
    .optional()
    .describe('How long a pod stays under a NoExecute taint. Default: for ever.'),
});

const podGroup = z.strictObject({
  ...group,
  namespace,
  size,
  requests: resources.optional().describe('The requests of the first container, such as cpu: 500m.'),
  limits: resources
    .optional()
    .describe('The limits of the first container. GPUs and hugepages get one equal to their request.'),
  tolerations: z.array(toleration).optional().describe('Tolerations beside the one for fake nodes.'),
  schedulerName: text
    .optional()
    .describe('The scheduler that is to place the pods. Default: default-scheduler.'),
  priorityClassName: text.optional().describe('A PriorityClass of the cluster or of the fleet.'),
  placement: z
    .enum(['scheduler', 'spread'])
    .optional()
    .describe('scheduler (the default) leaves it to the cluster; spread binds pod i to node i mod N.'),
  nodeGroups: oneOrMore(dnsLabel).optional().describe('The node groups to run on. Default: all.'),
});

const objectGroup = z.strictObject({
  ...group,
  namespace,
  readyWhen: scalar(checkedBy(parseWaitCondition))
    .optional()
    .describe('The state that --wait and wait: ready wait for, such as condition=Ready.'),
});

const groups = <T extends z.ZodType>(schema: T): z.ZodOptional<z.ZodArray<T>> =>
  z.array(schema).max(LIMITS.groups, `more than the limit of ${LIMITS.groups} groups`).optional();

export const fleetSchema = z.strictObject({
  apiVersion: z.literal(API_VERSION),
  kind: z.literal('Fleet'),
  metadata: z.strictObject({ name: scalar(dnsLabel).optional().describe('Default: fake.') }).optional(),
  spec: z
    .strictObject({
      seed: scalar(seedNumber).optional().describe('Seeds every random helper. Default: 0.'),
      nodes: groups(nodeGroup.meta({ id: 'NodeGroupDefinition' })).describe('Groups of Nodes.'),
      pods: groups(podGroup.meta({ id: 'PodGroupDefinition' })).describe('Groups of Pods.'),
      objects: groups(objectGroup.meta({ id: 'ObjectGroupDefinition' })).describe(
        'Groups of any other kinds. A template may hold several documents.',
      ),
      manifests: oneOrMore(nonEmpty)
        .optional()
        .describe('Plain files of many objects, such as helm template prints.'),
    })
    .optional(),
});

export type FleetDocument = z.output<typeof fleetSchema>;
export type NodeGroupFields = z.output<typeof nodeGroup>;
export type PodGroupFields = z.output<typeof podGroup>;
export type ObjectGroupFields = z.output<typeof objectGroup>;
