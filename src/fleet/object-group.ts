import { isCore, type KubeObject } from '../api/object.js';
import { isClusterScoped } from '../api/resource.js';
import { placeOfRow } from '../config/fleet/rows.js';
import type { FleetSpec, ObjectGroupSpec } from '../config/fleet/spec.js';
import { at, InputError } from '../errors.js';
import type { Fields } from '../maps.js';
import type { Warn } from '../message.js';
import type { CopySource } from './copies.js';
import { createRenderer } from './group.js';
import { type Draft, markAsOurs } from './ownership.js';
import { confinePods } from './pod-specs.js';
import { isPrerequisite } from './prerequisites.js';

/** The copies of a group under `objects`. */
export async function objectGroup(spec: ObjectGroupSpec, fleet: FleetSpec, warn: Warn): Promise<CopySource> {
  const renderer = await createRenderer(spec, fleet, undefined, warn);
  const { origin } = renderer;
  const { table } = spec;
  // A plain manifest has one name, which its copies can keep only as long as each has a namespace of its own.
  const namespaces = spec.namespace?.some((text) => text.includes('{{'))
    ? Infinity
    : (spec.namespace?.length ?? 1);
  const isPlain = !renderer.source.includes('{{');
  const onDropped = (): void => warn(`${origin}: dropped a nodeName that is not one of the fleet's nodes`);
  const rowOf = table && ((index: number): string => placeOfRow(table, index));
  const inRow = <T>(index: number, action: () => T): T => (rowOf ? at(rowOf(index), action) : action());

  function render(index: number, values?: Fields): (() => KubeObject)[] {
    const given = renderer.namespaceAt(index, values);
    const drafts = renderer.draftsAt(index, { namespace: given, values });
    const isAlone = drafts.length === 1;
    const own = isAlone || given !== undefined ? undefined : onlyNamespaceAmong(drafts);

    const finish = (object: Draft): KubeObject => {
      if (isCore(object, 'Node') || (isAlone && isCore(object, 'Pod')))
        throw new InputError(
          `${origin}: a ${object.kind} belongs in a group under ${object.kind.toLowerCase()}s, not under objects`,
        );
      const namespace = given ?? object.metadata.namespace ?? own;
      object.status = undefined;
      if (namespace !== undefined && !isClusterScoped(object)) object.metadata.namespace = namespace;
      if (isPrerequisite(object)) return object;
      // The documents of one copy may name each other, so they keep their names.
      if (isAlone && isPlain && spec.count > (isClusterScoped(object) ? 1 : namespaces))
        object.metadata.name = renderer.nameAt(index);
      confinePods(object, fleet, onDropped);
      return markAsOurs(object, fleet.name, spec.name);
    };
    return drafts.map((draft) => () => inRow(index, () => finish(draft())));
  }

  // Neighbouring objects of one kind often come from the same copy.
  let last: { index: number; documents: (() => KubeObject)[] } | undefined;
  const documentsAt: CopySource['documentsAt'] = (index, values) => {
    if (values) return inRow(index, () => render(index, values));
    if (last?.index !== index) last = { index, documents: inRow(index, () => render(index)) };
    return last.documents;
  };

  const nameAt = (index: number): string => {
    const [first, second] = documentsAt(index);
    return first && !second ? first().metadata.name : renderer.nameAt(index);
  };
  return { ...renderer, readyWhen: spec.readyWhen, rowOf, documentsAt, nameAt };
}

/** The name of a copy's Namespace, if it has exactly one. */
function onlyNamespaceAmong(drafts: (() => Draft)[]): string | undefined {
  const [only, other] = drafts.map((draft) => draft()).filter((draft) => isCore(draft, 'Namespace'));
  return other ? undefined : only?.metadata.name;
}
