import { isCore, type KubeObject, typeId } from '../../api/object.js';
import { API_VERSION } from '../../config/fleet/schema.js';
import type { FleetSpec } from '../../config/fleet/spec.js';
import { at, InputError } from '../../errors.js';
import { fieldsOf, groupBy } from '../../maps.js';
import { message, quote, type Warn } from '../../message.js';
import type { Manifest } from '../../yaml/manifests.js';
import { type CheckedGroup, identityOf } from '../group.js';
import { type Draft, markAsOurs } from '../ownership.js';
import { confinePods, creationRank } from '../pod-specs.js';
import { isPrerequisite } from '../prerequisites.js';
import { checkMetadata, toDraft } from './manifest.js';
import { withoutGenerated } from './saved-objects.js';

/** The group of all objects that come from plain manifests. */
export const MANIFEST_GROUP = 'manifests';

/** The objects of plain files. */
export interface ManifestSet {
  /** A group for each kind: first those that pods may need, then workloads, then Pods. */
  groups: CheckedGroup[];
  prerequisites: KubeObject[];
}

interface Entry {
  draft: Draft;
  place: string;
}

/** Groups the objects of plain manifests by kind. `taken` gathers the names that are in use, as in `checkCopies`. */
export function manifestGroups(
  manifests: Manifest[],
  fleet: FleetSpec,
  warn: Warn,
  taken = new Set<string>(),
): ManifestSet {
  const entries = withoutGenerated(manifests).map((manifest, index) =>
    at(manifest.place, () =>
      toEntry(manifest, index, fleet, (warning) => warn(message`${manifest.place}: ${warning}`)),
    ),
  );
  const owned = entries.filter(({ draft }) => !isPrerequisite(draft));
  for (const { draft, place } of owned) {
    const key = identityOf(draft);
    if (taken.has(key))
      throw new InputError(`${place}: the ${draft.kind} "${draft.metadata.name}" is given twice`);
    taken.add(key);
  }

  const kinds = groupBy(
    owned.toSorted((a, b) => creationRank(a.draft) - creationRank(b.draft)),
    ({ draft }) => typeId(draft),
  );
  return {
    groups: [...kinds.values()].map((alike) => groupOf(alike, fleet.name)),
    prerequisites: entries.map(({ draft }) => draft).filter(isPrerequisite),
  };
}

function toEntry({ fields, place }: Manifest, index: number, fleet: FleetSpec, warn: Warn): Entry {
  const { name, generateName } = fieldsOf(fields.metadata);
  // A name that the server made up could not be found again.
  const draft = toDraft(fields, `${String(generateName)}${String(index).padStart(6, '0')}`);
  if (name === undefined && typeof generateName !== 'string')
    throw new InputError(`this ${draft.kind} has no metadata.name`);
  if (isCore(draft, 'Node'))
    throw new InputError(
      'a Node belongs in a group under nodes. To make copies of this one, give it as the template',
    );
  if (draft.apiVersion === API_VERSION)
    throw new InputError(`this ${draft.kind} is a config of fake-nodes, not a manifest`);
  // Charts leave the field empty for "the current one".
  if (!draft.metadata.namespace) delete draft.metadata.namespace;
  checkMetadata(draft.metadata);

  if (!isPrerequisite(draft))
    confinePods(draft, fleet, (node) =>
      warn(`dropped the nodeName ${quote(node)}, which is not one of the fleet's nodes`),
    );
  draft.status = undefined;
  return { draft, place };
}

function groupOf(entries: [Entry, ...Entry[]], fleet: string): CheckedGroup {
  const [{ draft, place }] = entries;
  const objects = entries.map((entry) =>
    at(entry.place, () => markAsOurs(entry.draft, fleet, MANIFEST_GROUP)),
  );
  const objectAt = (index: number): KubeObject => {
    const object = objects[index] ?? draft;
    return { ...object, metadata: { ...object.metadata } };
  };
  return {
    name: MANIFEST_GROUP,
    count: objects.length,
    varies: true,
    origin: place,
    apiVersion: draft.apiVersion,
    kind: draft.kind,
    namespaces: new Set(objects.map(({ metadata }) => metadata.namespace)),
    nameAt: (index) => objectAt(index).metadata.name,
    objectAt,
  };
}
