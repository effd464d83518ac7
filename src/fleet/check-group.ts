import { keyOf, type KubeObject, typeId } from '../api/object.js';
import { InputError, locate } from '../errors.js';
import type { Group } from './group.js';
import { checkMetadata } from './manifests/manifest.js';

/** A group whose objects have been tried. */
export interface CheckedGroup extends Group {
  apiVersion: string;
  kind: string;
  /** `undefined` stands for objects that name none. */
  namespaces: Set<string | undefined>;
}

/**
 * Renders a group's objects on trial, so that a mistake at any index shows before the first write.
 * `taken` gathers the names that templates choose, across groups.
 */
export function checkGroup(group: Group, trials: number, taken: Set<string>): CheckedGroup {
  const { apiVersion, kind } = group.objectAt(0);
  const namespaces = new Set<string | undefined>();
  const keys = kind === 'Node' || kind === 'Pod' ? undefined : taken;
  const tryObject = (index: number): void => {
    const object = group.objectAt(index);
    const key = identityOf(object);
    try {
      checkMetadata(object.metadata);
      if (object.kind !== kind || object.apiVersion !== apiVersion) {
        throw new InputError(`it is a ${object.kind}, but the first is a ${kind}. A group holds one kind`);
      }
      if (keys?.has(key)) {
        throw new InputError(
          `the name "${object.metadata.name}" is used twice. Put {{name}} or {{index}} in it`,
        );
      }
    } catch (error) {
      throw locate(
        `${group.rowOf?.(index) ?? group.origin}: object ${index} of group "${group.name}"`,
        error,
      );
    }
    keys?.add(key);
    namespaces.add(object.metadata.namespace);
  };

  const tried = Math.min(trials, group.count);
  for (let index = 0; index < tried; index++) tryObject(index);
  if (tried < group.count) tryObject(group.count - 1);
  return { ...group, apiVersion, kind, namespaces };
}

export function identityOf(object: KubeObject): string {
  return `${typeId(object)} ${keyOf(object.metadata)}`;
}
