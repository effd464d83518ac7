import assert from 'node:assert';
import { keyOf, type KubeObject, type TextMap, typeId } from '../api/object.js';
import { placeOfRow, rowAt } from '../config/fleet/rows.js';
import { type FleetSpec, type GroupSpec, placeOf } from '../config/fleet/spec.js';
import { at, InputError, locate, within } from '../errors.js';
import { LIMITS } from '../limits.js';
import type { Fields } from '../maps.js';
import type { Warn } from '../message.js';
import { packageFile } from '../package-files.js';
import { compileDocuments, compileExpression } from '../template/template.js';
import { readText } from '../yaml/read.js';
import { checkMetadata, toDraft } from './manifests/manifest.js';
import type { Draft } from './ownership.js';

/** Objects of one kind from one template. Object `index` depends on the config and `index` alone. */
export interface Group {
  name: string;
  count: number;
  /** Whether the objects must be checked one by one, since a user's template or expression could be wrong for only some. */
  varies: boolean;
  /** Where the objects come from, for messages. */
  origin: string;
  /** The size that each pod is filled to, if the group has one. */
  podBytes?: number;
  /** The state in which an object counts as ready, as for `kubectl wait --for`. */
  readyWhen?: string;
  /** Where an object's row is, if it has one. */
  rowOf?: (index: number) => string;
  nameAt: (index: number) => string;
  /** `values` take the place of the group's own, as after an `update` step. */
  objectAt: (index: number, values?: Fields) => KubeObject;
}

/** The steps that groups of every kind share. */
export interface Renderer extends Omit<Group, 'objectAt'> {
  /** The text of the template. */
  source: string;
  /** Renders the template with `fields` in its context, and lays the group's labels and annotations over it. */
  draftAt: (index: number, fields: Fields, labels?: TextMap) => Draft;
  /** As `draftAt`, for each document of the template. A draft is made only when its function is called. */
  draftsAt: (index: number, fields: Fields, labels?: TextMap) => (() => Draft)[];
  namespaceAt: (index: number, values?: Fields) => string | undefined;
  /** Compiles a field of the group that may hold expressions. */
  compileField: (text: string, field: string) => (index: number, fields: Fields) => string;
}

export function memberName(fleet: string, group: string, index: number): string {
  return `${fleet}-${group}-${String(index).padStart(6, '0')}`;
}

export function isMemberName(name: string, fleet: string, group: string): boolean {
  return name === memberName(fleet, group, Number(name.split('-').at(-1)));
}

export async function createRenderer(
  spec: GroupSpec,
  fleet: FleetSpec,
  kind: 'Node' | 'Pod' | undefined,
  warn: Warn,
): Promise<Renderer> {
  const { name: group, count, values = {}, table } = spec;
  const file = spec.template ?? (kind && packageFile('templates', `${kind.toLowerCase()}.yaml.hbs`));
  if (file === undefined)
    throw new InputError(`${placeOf(spec, 'name')}: a group under objects needs a template`);
  const source = await within(placeOf(spec, 'template'), readText(file));
  warnOfShellVariables(source, file, warn);

  const template = compileDocuments(source, file, kind ? 1 : LIMITS.documents);
  const labelsAt = compileTextMap(spec.labels, placeOf(spec, 'labels'));
  const annotationsAt = compileTextMap(spec.annotations, placeOf(spec, 'annotations'));
  const namespaceTexts = 'namespace' in spec ? (spec.namespace ?? []) : [];
  const namespaces = namespaceTexts.map((text) => compileExpression(text, placeOf(spec, 'namespace')));
  const texts = [
    ...Object.values(spec.labels ?? {}),
    ...Object.values(spec.annotations ?? {}),
    ...namespaceTexts,
  ];

  const nameAt = (index: number): string => memberName(fleet.name, group, index);
  const contextAt = (index: number, changed = values): Fields => ({
    name: nameAt(index),
    index,
    fleet: fleet.name,
    group,
    values: changed,
    ...(table && { row: rowAt(table, index) }),
  });
  const randomKey = (index: number): string => `${fleet.seed} ${group} ${index}`;

  const draftsAt: Renderer['draftsAt'] = (index, fields, computedLabels) => {
    const context = Object.assign(contextAt(index), fields);
    context.values ??= values;
    const labels = (context.labels = {
      ...computedLabels,
      ...labelsAt(context, `${randomKey(index)} label`),
    });
    const annotations = (context.annotations = annotationsAt(context, `${randomKey(index)} annotation`));
    return template(context, randomKey(index)).map((render) => () => {
      const rendered = render();
      const draft = at(file, () => toDraft(rendered, nameAt(index)));
      if (kind && (draft.kind !== kind || draft.apiVersion !== 'v1'))
        throw new InputError(
          `${file}: expected a ${kind} of apiVersion v1, but this is a ${draft.kind} of ${draft.apiVersion}`,
        );
      if (kind) draft.metadata.name = nameAt(index);
      Object.assign(draft.metadata.labels, labels);
      Object.assign(draft.metadata.annotations, annotations);
      return draft;
    });
  };

  return {
    name: group,
    count,
    source,
    origin: spec.template ?? placeOf(spec, 'name'),
    varies: spec.template !== undefined || texts.some((text) => text.includes('{{')),

    nameAt,
    namespaceAt: (index, changed) =>
      namespaces[index % namespaces.length]?.(contextAt(index, changed), `${randomKey(index)} namespace`),
    compileField(text, field) {
      const fill = compileExpression(text, placeOf(spec, field));
      return (index, fields) => fill({ ...contextAt(index), ...fields }, `${randomKey(index)} ${field}`);
    },
    draftsAt,
    draftAt: (index, fields, labels) => draftsAt(index, fields, labels)[0]?.() ?? assert.fail('no document'),
  };
}

/** The group, with the row's place in front of any mistake in one of its objects. */
export function namingRows(group: Group, { table }: GroupSpec): Group {
  if (!table) return group;
  const rowOf = (index: number): string => placeOfRow(table, index);
  return {
    ...group,
    rowOf,
    objectAt: (index, values) => at(rowOf(index), () => group.objectAt(index, values)),
  };
}

function compileTextMap(map: TextMap = {}, place: string): (context: Fields, randomKey: string) => TextMap {
  const entries = Object.entries(map).map(
    ([key, text]) => [key, compileExpression(text, `${place}.${key}`)] as const,
  );
  return (context, randomKey) => {
    const filled: TextMap = {};
    for (const [key, fill] of entries) filled[key] = fill(context, `${randomKey} ${key}`);
    return filled;
  };
}

function warnOfShellVariables(source: string, file: string, warn: Warn): void {
  const found = /^[^#\n]*?(\$\{?(?:i|j|n|idx|index|num)\b\}?)/im.exec(source);
  if (!found) return;
  const line = source.slice(0, found.index).split('\n').length;
  warn(
    `${file}:${line}  ${found[1]} looks like a shell variable, and is not expanded. Write {{index}} or {{name}}`,
  );
}

/** A group whose objects have been tried. */
export interface CheckedGroup extends Group {
  apiVersion: string;
  kind: string;
  /** `undefined` stands for objects that name none. */
  namespaces: Set<string | undefined>;
  /** For a group whose objects come and go in a play: the most that exist at one time. Default: `count`. */
  mostAtOnce?: number;
}

/** Renders a group of nodes or pods on trial, so that a mistake at any index shows before the first write. */
export function checkGroup(group: Group, trials: number): CheckedGroup {
  const { apiVersion, kind } = group.objectAt(0);
  const namespaces = new Set<string | undefined>();

  const tryObject = (index: number): void => {
    const { metadata } = group.objectAt(index);
    checkingAt(group, index, () => checkMetadata(metadata));
    namespaces.add(metadata.namespace);
  };

  const tried = Math.min(trials, group.count);
  for (let index = 0; index < tried; index++) tryObject(index);
  if (tried < group.count) tryObject(group.count - 1);
  return { ...group, apiVersion, kind, namespaces };
}

/** Runs a check, and puts the place of the group's object `index` in front of any mistake. */
export function checkingAt(
  { name, origin, rowOf }: Pick<Group, 'name' | 'origin' | 'rowOf'>,
  index: number,
  check: () => void,
): void {
  try {
    check();
  } catch (error) {
    throw locate(`${rowOf?.(index) ?? origin}: object ${index} of group "${name}"`, error);
  }
}

export function identityOf(object: KubeObject): string {
  return `${typeId(object)} ${keyOf(object.metadata)}`;
}
