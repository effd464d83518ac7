// The specs of pods, wherever an object has them: in a Pod, or in the pod templates of any kind.
import { isCore, type KubeObject } from '../api/object.js';
import type { FleetSpec } from '../config/fleet/spec.js';
import { type Fields, fieldsOf, isFields, mapValues, omit } from '../maps.js';
import { isMemberName } from './group.js';
import { type Draft, ontoFakeNodes } from './ownership.js';

/** Keeps an object's pods to the fleet's nodes. `onDropped` gets each `nodeName` that is of another node. */
export function confinePods(draft: Draft, fleet: FleetSpec, onDropped: (nodeName: string) => void): void {
  const confine = (spec: Fields): Fields => {
    const { nodeName } = spec;
    const isPinned = typeof nodeName === 'string' && nodeName !== '' && !isNodeOf(fleet, nodeName);
    if (isPinned) onDropped(nodeName);
    return ontoFakeNodes(isPinned ? omit(spec, ['nodeName']) : spec, fleet);
  };
  if (isCore(draft, 'Pod')) draft.spec = confine(fieldsOf(draft.spec));
  else changePodTemplates(draft, confine);
}

/** Changes the spec of every pod template, wherever it is, so that kinds of an operator's own are covered too. */
export function changePodTemplates(draft: Draft, change: (spec: Fields) => Fields): void {
  if (!holdsPodSpec(draft)) return;
  Object.assign(
    draft,
    mapValues(omit(draft, ['metadata']), (part) => withPodSpecs(part, change)),
  );
}

/** Sorts objects for creation: first those that pods may need, then workloads, then Pods. */
export function creationRank(object: KubeObject): number {
  return isCore(object, 'Pod') ? 2 : Number(holdsPodSpec(object));
}

function isPodSpec(key: string, value: unknown): value is Fields {
  return key === 'spec' && isFields(value) && Array.isArray(value.containers);
}

function holdsPodSpec(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  for (const key in value) {
    const field = (value as Fields)[key];
    if (key !== 'metadata' && (isPodSpec(key, field) || holdsPodSpec(field))) return true;
  }
  return false;
}

function withPodSpecs(value: unknown, change: (spec: Fields) => Fields): unknown {
  if (Array.isArray(value)) return value.map((item) => withPodSpecs(item, change));
  if (!isFields(value)) return value;
  return mapValues(value, (field, key) =>
    isPodSpec(key, field) ? change(field) : withPodSpecs(field, change),
  );
}

function isNodeOf({ name, nodes }: FleetSpec, node: string): boolean {
  return nodes.some((group) => isMemberName(node, name, group.name));
}
