import assert from 'node:assert';
import { type KubeObject, typeId } from '../api/object.js';
import { isBuiltIn } from '../api/resource.js';
import { InputError } from '../errors.js';
import { LIMITS } from '../limits.js';
import { entryOf, type Fields } from '../maps.js';
import { formatCount } from '../message.js';
import { type CheckedGroup, checkingAt, type Group, identityOf } from './group.js';
import { checkMetadata } from './manifests/manifest.js';
import { creationRank } from './pod-specs.js';
import { isPrerequisite } from './prerequisites.js';

/** A group as the config gives it: `count` copies of a template, each of one object or of several. */
export interface Copies extends Pick<Group, 'name' | 'count' | 'nameAt'> {
  /** The objects of all copies, as one group for each kind, in the order in which to create them. */
  kinds: CheckedGroup[];
  /** The Namespaces, CRDs and default ServiceAccounts of all copies. */
  prerequisites: KubeObject[];
  /** The objects of one copy, prerequisites included. `values` take the place of the group's own. */
  objectsAt: (index: number, values?: Fields) => KubeObject[];
}

/** Copies that have not been tried yet. An object is made only when its function is called. */
export interface CopySource extends Omit<Group, 'objectAt'> {
  documentsAt: (index: number, values?: Fields) => (() => KubeObject)[];
}

/** Where the objects of one kind are. The object n is the document `positions[n]` of the copy `copies[n]`. */
interface KindIndex {
  first: KubeObject;
  copies: number[];
  positions: number[];
  namespaces: Set<string | undefined>;
}

/** The copies of a group whose objects are all of one kind, one for each. */
export function copiesOf(group: CheckedGroup): Copies {
  const { name, count, nameAt, objectAt } = group;
  return {
    ...{ name, count, nameAt },
    kinds: [group],
    prerequisites: [],
    objectsAt: (index, values) => [objectAt(index, values)],
  };
}

/** What one copy is called in a message: by its kind if it is one object. */
export function kindOfCopies({ kinds: [first, second], count, prerequisites }: Copies): string {
  return first?.count === count && !second && prerequisites.length === 0 ? first.kind : 'copy';
}

/**
 * Renders every copy on trial, so that a mistake at any index shows before the first write, and sorts the objects by kind.
 * `taken` gathers the names that templates choose, across groups. Without it, an object may come more than once.
 */
export function checkCopies(source: CopySource, taken?: Set<string>): Copies {
  const { name, count, nameAt, documentsAt } = source;
  const kinds = new Map<string, KindIndex>();
  const prerequisites = new Map<string, KubeObject>();
  const indexOf = (first: KubeObject): KindIndex =>
    entryOf(kinds, typeId(first), () => ({ first, copies: [], positions: [], namespaces: new Set() }));
  const objectsAt: Copies['objectsAt'] = (index, values) => documentsAt(index, values).map((make) => make());

  // A group of no copies has its kinds too, so that `apply` deletes what it had before.
  const firstObjects = objectsAt(0).filter((object) => !isPrerequisite(object));
  for (const object of firstObjects) indexOf(object);
  checkTotal(source, count * firstObjects.length);

  let total = 0;
  for (let copy = 0; copy < count; copy++) {
    const objects = objectsAt(copy);
    for (const [position, object] of objects.entries()) {
      const key = identityOf(object);
      // Several tenants may share a namespace, and each then gives it.
      const mayRepeat = objects.length > 1 && isPrerequisite(object);
      checkingAt(source, copy, () => checkObject(object, !mayRepeat && taken?.has(key)));
      taken?.add(key);
      if (isPrerequisite(object)) {
        entryOf(prerequisites, key, () => object);
        continue;
      }
      checkTotal(source, ++total);
      const { copies, positions, namespaces } = indexOf(object);
      copies.push(copy);
      positions.push(position);
      namespaces.add(object.metadata.namespace);
    }
  }

  const sorted = [...kinds.values()].sort((a, b) => creationRank(a.first) - creationRank(b.first));
  return {
    ...{ name, count, nameAt },
    kinds: withReadyWhen(
      source,
      sorted.map((kind) => groupOfKind(source, kind)),
    ),
    prerequisites: [...prerequisites.values()],
    objectsAt: (index, values) => objectsAt(index, values).sort((a, b) => creationRank(a) - creationRank(b)),
  };
}

function checkObject({ kind, metadata }: KubeObject, isTaken = false): void {
  checkMetadata(metadata);
  if (isTaken)
    throw new InputError(
      `the name "${metadata.name}" is used twice for a ${kind}. Put {{name}} or {{index}} in it`,
    );
}

function checkTotal({ name, origin }: CopySource, objects: number): void {
  if (objects > LIMITS.count)
    throw new InputError(
      `${origin}: the group "${name}" has more than the limit of ${formatCount(LIMITS.count)} objects`,
    );
}

function groupOfKind(
  { name, origin, documentsAt }: CopySource,
  { first, copies, positions, namespaces }: KindIndex,
): CheckedGroup {
  const objectAt = (index: number): KubeObject =>
    copies.length === 0
      ? { ...first, metadata: { ...first.metadata } }
      : (documentsAt(copies[index] ?? 0)[positions[index] ?? 0]?.() ?? assert.fail(`no object ${index}`));
  return {
    ...{ name, origin, namespaces, objectAt },
    apiVersion: first.apiVersion,
    kind: first.kind,
    count: copies.length,
    varies: true,
    nameAt: (index) => objectAt(index).metadata.name,
  };
}

/** Among several kinds, `readyWhen` is for the custom resources. A ConfigMap beside them would never reach the state. */
function withReadyWhen({ origin, readyWhen }: CopySource, kinds: CheckedGroup[]): CheckedGroup[] {
  if (readyWhen === undefined) return kinds;
  const isMeant = ({ apiVersion }: CheckedGroup): boolean => kinds.length === 1 || !isBuiltIn(apiVersion);
  if (kinds.length > 0 && !kinds.some(isMeant))
    throw new InputError(
      `${origin}: in a template of several kinds, readyWhen is for the custom resources, and this one has none. Workloads are waited for without it`,
    );
  return kinds.map((group) => (isMeant(group) ? { ...group, readyWhen } : group));
}
