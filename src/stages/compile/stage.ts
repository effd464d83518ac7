import type { SourceDocument } from '../../yaml/document.js';
import { validate } from '../../yaml/schema.js';
import { type Action, compileActions } from './actions.js';
import { compileDelay, type Delay, compileWeight, type Weigh } from './choice.js';
import { FieldLocation } from './location.js';
import { type StageDocument, stageSchema, type ResourceRef, resourceRefOf } from './schema.js';
import { compileSelector, type StageMatcher } from './selector.js';

/** One of kwok's Stages, ready to run. Where it fails on an object, it throws an `InputError`. */
export interface Stage {
  name: string;
  target: ResourceRef;
  matches: StageMatcher;
  weigh: Weigh;
  delay: Delay;
  actions: Action[];
  document: StageDocument;
}

export async function compileStage(source: SourceDocument): Promise<Stage> {
  const { apiVersion, kind, metadata, spec } = validate(stageSchema, source);
  const location = new FieldLocation(source, ['spec']);
  const target = resourceRefOf(spec);
  return {
    name: metadata.name,
    target,
    matches: await compileSelector(spec.selector, location.in('selector')),
    weigh: await compileWeight(spec, location),
    delay: await compileDelay(spec.delay, location.in('delay')),
    actions: compileActions(spec, target, location),
    document: { apiVersion, kind, metadata, spec },
  };
}
