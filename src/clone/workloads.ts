import type { KubeObject } from '../api/object.js';
import {
  DISRUPTION_BUDGETS,
  NAMESPACES,
  PRIORITY_CLASSES,
  RUNTIME_CLASSES,
  typeMeta,
} from '../api/resource.js';
import { InputError } from '../errors.js';
import { HOSTNAME_LABEL } from '../fleet/labels.js';
import { LIMITS } from '../limits.js';
import { entryOf, filterEntries, groupBy, withoutEmpty } from '../maps.js';
import { formatCount } from '../message.js';
import { copyPodOwner, type PodTemplate } from './copy-owner.js';
import { CLONE_FEWER } from './folder.js';
import type { SourceObjects } from './inventory.js';
import { namingKeys } from './labels.js';
import type { SourceNode } from './node-source.js';
import { finishedJobsOf, idOf, podOwnersOf } from './owners.js';
import type { PodSpec } from './pod-schema.js';
import type { Loss } from './portable.js';
import { selectedBy } from './selected.js';

export interface PodGroup {
  /** The name of the first owner of these pods. */
  owner: string;
  namespace: string;
  count: number;
  template: PodTemplate;
}

export interface Workloads {
  manifests: KubeObject[];
  groups: PodGroup[];
  /** The workloads that suffer each loss. */
  losses: Map<Loss, string[]>;
  /** The labels of nodes that they select by. */
  nodeKeys: Set<string>;
}

/** The workloads of an inventory as they would run on a clone of these nodes. */
export function copyWorkloads(inventory: SourceObjects, nodes: SourceNode[]): Workloads {
  const podOwners = podOwnersOf(inventory);
  const specs = podOwners.flatMap(({ workload, pods }) => [
    ...pods.map(({ spec }) => spec),
    ...(workload ? [workload.spec.template.spec] : []),
  ]);
  const classSpecs = inventory.runtimeClasses.flatMap(({ scheduling }) => scheduling ?? []);
  const selected = selectedBy(
    [...specs, ...classSpecs],
    inventory.budgets.map(({ spec }) => spec.selector),
  );
  const context = {
    nodes: new Map(nodes.map((node) => [node.metadata.name, node])),
    namingKeys: new Set([HOSTNAME_LABEL, ...nodes.flatMap(namingKeys)]),
    podKeys: selected.pods,
    defaultClass: inventory.priorityClasses.find(({ globalDefault }) => globalDefault)?.metadata.name,
  };

  const objects: KubeObject[] = [];
  const groups: PodGroup[] = [];
  const losses = new Map<Loss, string[]>();
  for (const podOwner of podOwners) {
    const copy = copyPodOwner(podOwner, context);
    if (copy.object) objects.push(copy.object);
    for (const { template, count } of copy.groups ?? [])
      groups.push({ owner: podOwner.name, namespace: podOwner.namespace, template, count });
    for (const loss of copy.losses) entryOf(losses, loss, () => []).push(idOf(podOwner));
  }
  const finished = finishedJobsOf(inventory);
  if (finished.length > 0) losses.set('finished', finished);

  const used = new Set([
    ...objects.map(({ metadata }) => metadata.namespace),
    ...groups.map(({ namespace }) => namespace),
  ]);
  const namespaces = inventory.namespaces.flatMap(({ metadata: { name, labels: all } }) => {
    const labels = filterEntries(all, (key) => selected.namespaces.has(key));
    return used.has(name) && Object.keys(labels).length > 0
      ? { ...typeMeta(NAMESPACES), metadata: { name, labels } }
      : [];
  });
  const budgets = inventory.budgets.flatMap(({ metadata: { name, namespace }, spec }) =>
    used.has(namespace) ? { ...typeMeta(DISRUPTION_BUDGETS), metadata: { name, namespace }, spec } : [],
  );
  const manifests = [
    ...namespaces,
    ...priorityClassesOf(inventory, specs),
    ...runtimeClassesOf(inventory, specs),
    ...budgets,
    ...objects,
  ];
  return { manifests, groups: mergeAlike(groups), losses, nodeKeys: selected.nodes };
}

/** The PriorityClasses, inferred from pods where they are not known. None is the default, which would reach other people's pods. */
function priorityClassesOf({ priorityClasses }: SourceObjects, specs: PodSpec[]): KubeObject[] {
  const told = specs.flatMap(({ priorityClassName: name, priority: value, preemptionPolicy }) =>
    name ? { metadata: { name }, value, preemptionPolicy } : [],
  );
  return firstOfEach([...priorityClasses, ...told])
    .filter(({ metadata }) => !metadata.name.startsWith('system-'))
    .map(({ metadata: { name }, value = 0, preemptionPolicy }) => ({
      ...typeMeta(PRIORITY_CLASSES),
      metadata: { name },
      value,
      ...withoutEmpty({ preemptionPolicy }),
    }));
}

/** A pod may have an overhead only from its class. */
function runtimeClassesOf({ runtimeClasses }: SourceObjects, specs: PodSpec[]): KubeObject[] {
  const told = specs.flatMap(({ runtimeClassName: name, overhead }) =>
    name ? { metadata: { name }, overhead: overhead && { podFixed: overhead }, scheduling: undefined } : [],
  );
  const names = new Set(told.map(({ metadata }) => metadata.name));
  return firstOfEach([...runtimeClasses.filter(({ metadata }) => names.has(metadata.name)), ...told]).map(
    ({ metadata: { name }, overhead, scheduling }) => ({
      ...typeMeta(RUNTIME_CLASSES),
      metadata: { name },
      handler: 'fake',
      ...withoutEmpty({ overhead, scheduling }),
    }),
  );
}

function mergeAlike(groups: PodGroup[]): PodGroup[] {
  const merged = [
    ...groupBy(groups, ({ namespace, template }) => JSON.stringify([namespace, template])).values(),
  ];
  if (merged.length > LIMITS.groups)
    throw new InputError(
      `the pods of Jobs and operators are of ${formatCount(merged.length)} sorts, more than the limit of ${formatCount(LIMITS.groups)} groups`,
      { fix: CLONE_FEWER },
    );
  return merged.map((alike) => ({ ...alike[0], count: alike.reduce((sum, { count }) => sum + count, 0) }));
}

function firstOfEach<T extends { metadata: { name: string } }>(objects: T[]): T[] {
  return [...groupBy(objects, ({ metadata }) => metadata.name).values()].map(([first]) => first);
}
