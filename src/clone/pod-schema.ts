// The fields of a pod that a scheduler reads. Parsing drops all others, so nothing else can reach a clone.
import * as z from 'zod';
import { parseQuantity } from '../api/quantity.js';
import { amountWarning, explicitAmount, resourceMeantBy } from '../api/resource-warnings.js';
import { filterEntries, mapValues } from '../maps.js';
import { checkedBy } from '../yaml/scalars.js';
import { text, textMap } from '../yaml/schema.js';

export const labelsSchema = z.record(z.string(), text);
/** A real cluster may hold what a config would refuse as a typo. No pod can ask for a misspelt resource. */
export const quantitiesSchema = textMap(String, checkedBy(parseQuantity)).transform((amounts) =>
  mapValues(
    filterEntries(amounts, (name) => resourceMeantBy(name) === undefined),
    (amount, name) => (amountWarning(name, amount) ? explicitAmount(amount) : amount),
  ),
);

const requirements = z.array(z.object({ key: text, operator: text, values: z.array(text).optional() }));
export const selectorSchema = z
  .object({ matchLabels: labelsSchema, matchExpressions: requirements })
  .partial();

const nodeTerm = z.object({ matchExpressions: requirements, matchFields: requirements }).partial();
const nodeAffinity = z.object({
  requiredDuringSchedulingIgnoredDuringExecution: z.object({ nodeSelectorTerms: z.array(nodeTerm) }),
  preferredDuringSchedulingIgnoredDuringExecution: z.array(
    z.object({ weight: z.int(), preference: nodeTerm }),
  ),
});

const amongPods = {
  topologyKey: text,
  labelSelector: selectorSchema.optional(),
  matchLabelKeys: z.array(text).optional(),
};
const podTerm = z.object({
  ...amongPods,
  mismatchLabelKeys: z.array(text).optional(),
  namespaces: z.array(text).optional(),
  namespaceSelector: selectorSchema.optional(),
});
const podAffinity = z.object({
  requiredDuringSchedulingIgnoredDuringExecution: z.array(podTerm),
  preferredDuringSchedulingIgnoredDuringExecution: z.array(
    z.object({ weight: z.int(), podAffinityTerm: podTerm }),
  ),
});
const spread = z.object({
  ...amongPods,
  maxSkew: z.int(),
  whenUnsatisfiable: text,
  minDomains: z.int().optional(),
  nodeAffinityPolicy: text.optional(),
  nodeTaintsPolicy: text.optional(),
});

export const resourcesSchema = z.object({ requests: quantitiesSchema, limits: quantitiesSchema }).partial();
const port = z.object({ containerPort: z.int(), hostPort: z.int(), protocol: text }).partial();
const container = z
  .object({ name: text, resources: resourcesSchema, ports: z.array(port), restartPolicy: text })
  .partial();
const toleration = z.object({
  key: text,
  operator: text,
  value: text,
  effect: text,
  tolerationSeconds: z.int(),
});

/** A field of which only the presence is kept. */
const present = z.object({});
const disk = z.object({
  persistentVolumeClaim: present,
  ephemeral: present,
  awsElasticBlockStore: present,
  azureDisk: present,
  gcePersistentDisk: present,
  iscsi: present,
  rbd: present,
});

export const podSpecSchema = z
  .object({
    containers: z.array(container),
    initContainers: z.array(container),
    resources: resourcesSchema,
    overhead: quantitiesSchema,
    runtimeClassName: text,
    priority: z.int(),
    priorityClassName: text,
    preemptionPolicy: text,
    nodeSelector: labelsSchema,
    affinity: z
      .object({
        nodeAffinity: nodeAffinity.partial(),
        podAffinity: podAffinity.partial(),
        podAntiAffinity: podAffinity.partial(),
      })
      .partial(),
    topologySpreadConstraints: z.array(spread),
    tolerations: z.array(toleration.partial()),
    hostNetwork: z.boolean(),
    // These fields are read only to say that they are left out.
    nodeName: text,
    schedulerName: text,
    schedulingGates: z.array(present),
    resourceClaims: z.array(present),
    volumes: z.array(disk.partial()),
  })
  .partial();

export type PodSpec = z.output<typeof podSpecSchema>;
export type ClonedContainer = z.output<typeof container>;
export type LabelSelector = z.output<typeof selectorSchema>;
export type NodeTerm = z.output<typeof nodeTerm>;
/** A term of a pod affinity, or a spread constraint. */
export type PodTerm = z.output<typeof podTerm>;
