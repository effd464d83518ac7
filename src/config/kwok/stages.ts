import { isDeepStrictEqual } from 'node:util';
import { fieldsOf, itemsOf } from '../../fields.js';
import { type StageDocument, resourceRefOf } from '../../stages/compile/schema.js';
import type { SourceDocument } from '../../yaml/document.js';

/** The earlier Stages and this one, which takes the place of any with its name and for its kind. */
export async function withStage(earlier: StageDocument[], source: SourceDocument): Promise<StageDocument[]> {
  const { document } = await (await import('../../stages/compile/stage.js')).compileStage(source);
  const isReplaced = ({ metadata, spec }: StageDocument): boolean =>
    metadata.name === document.metadata.name &&
    isDeepStrictEqual(resourceRefOf(spec), resourceRefOf(document.spec));
  return [...earlier.filter((stage) => !isReplaced(stage)), document];
}

/** `kubectl get stages -o yaml` prints a list. */
export function unwrapStageList(document: SourceDocument): SourceDocument[] {
  const { kind, items } = fieldsOf(document.data);
  const stages = kind === 'List' || kind === 'StageList' ? itemsOf(items) : [];
  if (stages.length === 0 || stages.some((item) => item.kind !== 'Stage')) return [document];
  return stages.map((data, index) => ({
    ...document,
    data,
    place: (path, part) => document.place(['items', index, ...path], part),
  }));
}
