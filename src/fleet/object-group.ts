import type { KubeObject } from '../api/object.js';
import type { FleetSpec, ObjectGroupSpec } from '../config/fleet/spec.js';
import { InputError } from '../errors.js';
import type { Warn } from '../message.js';
import { createRenderer, type Group } from './group.js';
import { changePodTemplates, markAsOurs, ontoFakeNodes } from './ownership.js';
import { isPrerequisite } from './prerequisites.js';

export async function objectGroup(spec: ObjectGroupSpec, fleet: FleetSpec, warn: Warn): Promise<Group> {
  const renderer = await createRenderer(spec, fleet, undefined, warn);
  // A plain manifest has one name, which its copies can keep only as long as each has a namespace of its own.
  const namespaces = spec.namespace?.some((text) => text.includes('{{'))
    ? Infinity
    : (spec.namespace?.length ?? 1);
  const needsNames = !renderer.source.includes('{{') && spec.count > namespaces;

  const objectAt = (index: number): KubeObject => {
    const namespace = renderer.namespaceAt(index);
    const object = renderer.draftAt(index, { namespace });
    if (object.apiVersion === 'v1' && (object.kind === 'Node' || object.kind === 'Pod')) {
      const list = `${object.kind.toLowerCase()}s`;
      throw new InputError(
        `${renderer.origin}: a ${object.kind} belongs in a group under ${list}, not under objects`,
      );
    }
    if (namespace !== undefined) object.metadata.namespace = namespace;
    if (needsNames && !isPrerequisite(object)) object.metadata.name = renderer.nameAt(index);
    object.status = undefined;
    if (spec.confinesPods)
      changePodTemplates(object, (pod) => ontoFakeNodes(pod, fleet.name, fleet.nodes.length > 0));
    return isPrerequisite(object) ? object : markAsOurs(object, fleet.name, spec.name);
  };
  return {
    ...renderer,
    readyWhen: spec.readyWhen,
    objectAt,
    nameAt: (index) => objectAt(index).metadata.name,
  };
}
