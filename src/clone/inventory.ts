import { RESIZE_PENDING } from '../api/status.js';
import type { Warn } from '../message.js';
import { type ClonedContainer, type PodSpec, resourcesSchema } from './pod-schema.js';
// What a clone with workloads reads. It names every kind that it asks for, and Secrets and ConfigMaps are not among them.
import * as z from 'zod';
import {
  DISRUPTION_BUDGETS,
  NAMESPACES,
  PODS,
  PRIORITY_CLASSES,
  type Resource,
  RUNTIME_CLASSES,
  WORKLOADS,
} from '../api/resource.js';
import { unless } from '../kube/http/api-error.js';
import type { Client } from '../kube/http/client.js';
import { list } from '../kube/list.js';
import { inlineDocument } from '../yaml/document.js';
import { text, validate } from '../yaml/schema.js';
import type { Dump } from './dump.js';
import { labelsSchema, podSpecSchema, quantitiesSchema, selectorSchema } from './pod-schema.js';

const metadata = z.object({
  name: text,
  namespace: text.default('default'),
  labels: labelsSchema.default({}),
  deletionTimestamp: text.optional(),
  ownerReferences: z
    .array(z.object({ kind: text, name: text, controller: z.boolean().optional() }))
    .default([]),
});

const containerStatuses = z.array(z.object({ name: text, resources: resourcesSchema.optional() })).optional();

const podSchema = z
  .object({
    metadata,
    spec: podSpecSchema,
    status: z
      .object({
        phase: text.optional(),
        resize: text.optional(),
        conditions: z.array(z.object({ type: text, reason: text.optional() })).optional(),
        containerStatuses,
        initContainerStatuses: containerStatuses,
      })
      .optional(),
  })
  // A pod whose resize is infeasible keeps the size that it has.
  .transform(({ status = {}, ...pod }) => {
    const { phase, resize, conditions } = status;
    const statuses = [...(status.containerStatuses ?? []), ...(status.initContainerStatuses ?? [])];
    if ((conditions?.find(({ type }) => type === RESIZE_PENDING)?.reason ?? resize) !== 'Infeasible')
      return { ...pod, status: { phase } };
    const allocated = (container: ClonedContainer): ClonedContainer => ({
      ...container,
      resources: statuses.find(({ name }) => name === container.name)?.resources ?? container.resources,
    });
    const { containers, initContainers } = pod.spec;
    const spec: PodSpec = {
      ...pod.spec,
      containers: containers?.map(allocated),
      initContainers: initContainers?.map(allocated),
    };
    return { ...pod, spec, status: { phase } };
  });

const workloadSchema = z.object({
  metadata,
  spec: z.object({
    replicas: z.int().optional(),
    selector: selectorSchema.default({}),
    template: z.object({
      metadata: z.object({ labels: labelsSchema.default({}) }).prefault({}),
      spec: podSpecSchema,
    }),
    volumeClaimTemplates: z.array(z.object({})).optional(),
  }),
});

const share = z.union([z.int(), z.string().regex(/^\d+%$/)]).optional();
const budgetSchema = z.object({
  metadata,
  spec: z.object({ selector: selectorSchema.optional(), minAvailable: share, maxUnavailable: share }),
});
const priorityClassSchema = z.object({
  metadata,
  value: z.int().default(0),
  preemptionPolicy: text.optional(),
  globalDefault: z.boolean().optional(),
});
const runtimeClassSchema = z.object({
  metadata,
  overhead: z.object({ podFixed: quantitiesSchema.optional() }).optional(),
  scheduling: podSpecSchema.pick({ nodeSelector: true, tolerations: true }).optional(),
});

export type SourcePod = z.output<typeof podSchema>;
export type SourceWorkload = z.output<typeof workloadSchema> & { kind: string };

export interface SourceObjects {
  pods: SourcePod[];
  workloads: SourceWorkload[];
  budgets: z.output<typeof budgetSchema>[];
  priorityClasses: z.output<typeof priorityClassSchema>[];
  runtimeClasses: z.output<typeof runtimeClassSchema>[];
  namespaces: { metadata: z.output<typeof metadata> }[];
}

type Reader = <T>(resource: Resource, schema: z.ZodType<T>) => Promise<T[]>;

/** Lists what a clone needs. Only pods must be permitted, since they tell most of what the other kinds would. */
export function objectsOfCluster(client: Client, onWarning: Warn): Promise<SourceObjects> {
  return takeInventory(async (resource, schema) => {
    const listing = list(client, resource, {}, (object) =>
      validate(schema, inlineDocument(object, 'the cluster')),
    );
    const found = await unless(resource === PODS ? [] : [403], listing);
    if (!found) onWarning(`you may not list ${resource.plural}, so the clone rebuilds them from their pods`);
    return found ?? [];
  });
}

export function objectsOfDump(dump: Dump): Promise<SourceObjects> {
  return takeInventory((resource, schema) => Promise.resolve(dump.read(resource, schema)));
}

async function takeInventory(read: Reader): Promise<SourceObjects> {
  const workloads: SourceWorkload[][] = [];
  // A Job would end at once on fake nodes, so its pods are taken as those of any other owner.
  for (const resource of WORKLOADS.filter(({ apiVersion }) => apiVersion === 'apps/v1'))
    workloads.push(
      (await read(resource, workloadSchema)).map((found) => ({ ...found, kind: resource.kind })),
    );
  return {
    workloads: workloads.flat(),
    pods: await read(PODS, podSchema),
    budgets: await read(DISRUPTION_BUDGETS, budgetSchema),
    priorityClasses: await read(PRIORITY_CLASSES, priorityClassSchema),
    runtimeClasses: await read(RUNTIME_CLASSES, runtimeClassSchema),
    namespaces: await read(NAMESPACES, z.object({ metadata })),
  };
}
