import type { V1PodSpec } from '@kubernetes/client-node';
import { keyOf, type Metadata, type KubeObject, type TextMap, type Wire } from '../../api/object.js';
import type { SideEffect } from '../../config/side-effects.js';
import { members, namespacesOf } from '../../fleet/fleet.js';
import type { CheckedGroup } from '../../fleet/group.js';
import { type Fields, fieldsOf, isFields } from '../../maps.js';
import { listSome, type Message, message, option } from '../../message.js';

/** A pod that the fleet has, or that one of its objects would make. */
export interface PlannedPod {
  /** The Pod itself, or the object that holds its template. */
  source: KubeObject;
  labels: TextMap;
  spec: Wire<V1PodSpec>;
}

/** What a fleet is about to write. Objects are rendered only for a check that asks for them. */
export class PlannedObjects {
  readonly #groups: CheckedGroup[];
  readonly #namespace: string;

  /** `namespace` is for objects that name none. */
  constructor(groups: CheckedGroup[], namespace: string) {
    this.#groups = groups.filter(({ count }) => count > 0);
    this.#namespace = namespace;
  }

  get namespaces(): string[] {
    const namespaced = this.groups((kind) => kind !== 'Node');
    return namespacesOf(namespaced, this.#namespace);
  }

  groups(isWanted: (kind: string) => boolean): CheckedGroup[] {
    return this.#groups.filter(({ kind }) => isWanted(kind));
  }

  has(...kinds: string[]): boolean {
    return this.#groups.some(({ kind }) => kinds.includes(kind));
  }

  /** The objects of the wanted kinds. Each is given a namespace, which means nothing if its kind is cluster-scoped. */
  *objects(isWanted: (kind: string) => boolean): Generator<KubeObject> {
    for (const group of this.groups(isWanted)) {
      // The objects of a group that does not vary are alike but for their names and namespaces.
      const samples =
        group.varies || group.kind === 'Node'
          ? members(group)
          : [...group.namespaces].map((namespace) => withNamespace(group.objectAt(0), namespace));
      for (const object of samples) yield withNamespace(object, object.metadata.namespace ?? this.#namespace);
    }
  }

  ofKind(...kinds: string[]): KubeObject[] {
    return [...this.objects((kind) => kinds.includes(kind))];
  }

  *pods(): Generator<PlannedPod> {
    for (const source of this.objects((kind) => kind !== 'Node'))
      for (const { metadata, spec } of podTemplatesIn(source)) {
        const labels = fieldsOf(fieldsOf(metadata).labels) as TextMap;
        yield { source, labels, spec: spec as Wire<V1PodSpec> };
      }
  }
}

/** The outermost maps at any depth that pass the test, so that the kinds of an operator are covered too. */
export function* mapsIn(value: unknown, isWanted: (map: Fields) => boolean): Generator<Fields> {
  if (isFields(value) && isWanted(value)) yield value;
  else if (typeof value === 'object' && value !== null)
    for (const inner of Object.values(value)) yield* mapsIn(inner, isWanted);
}

/** The object itself if it is a Pod, or else its pod templates. */
export function podTemplatesIn(object: KubeObject): Generator<Fields> {
  return mapsIn(object, ({ spec }) => Array.isArray(fieldsOf(spec).containers));
}

function withNamespace(object: KubeObject, namespace: string | undefined): KubeObject {
  return { ...object, metadata: { ...object.metadata, namespace } };
}

/** One way in which a fleet would affect what is not its own. */
export interface Finding {
  /** What would happen, as a sentence that a list of objects follows. */
  problem: string;
  /** Such as `Service shop/web`. With none, there is no such problem. */
  objects: string[];
}

export function describeFinding({ problem, objects }: Finding, effect: SideEffect): Message {
  return message`${problem}: ${listSome([...new Set(objects)], 5)}. To allow that, pass ${option('allow', effect)}`;
}

export function nameOfObject({ kind, metadata }: { kind: string; metadata: Metadata }): string {
  return `${kind} ${keyOf(metadata)}`;
}
