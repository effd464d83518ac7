import { objectName } from '../../api/names.js';
import type { KubeObject } from '../../api/object.js';
import { type Fields, fieldsOf, isFields } from '../../maps.js';
import type { FieldLocation } from './location.js';
import { type StageSpec, type ResourceRef, type StageStep, stepsOf } from './schema.js';
import { functionsFor, type TemplateContext, compileStageTemplate, type Render } from './template.js';

/** One thing that a Stage does to an object. */
export type Action =
  | { type: 'event'; event: { type: 'Normal' | 'Warning'; reason: string; message: string } }
  | { type: 'finalizers'; change: (present: string[]) => string[] }
  | { type: 'delete' }
  | PatchAction
  | ApplyAction;

interface Write<Result> {
  subresource?: string;
  /** The user to act as. */
  as?: string;
  /** Renders the write, or gives undefined if the template prints nothing for this object. */
  render: (object: KubeObject, context: TemplateContext) => Result | undefined;
}

export type PatchAction = { type: 'patch' } & Write<StagePatch>;
export type ApplyAction = { type: 'apply'; method: 'apply' | 'merge' | 'strategic' } & Write<KubeObject>;

export type StagePatch =
  { type: 'merge' | 'strategic'; body: Fields } | { type: 'json'; body: { op: string; path: string }[] };

export function compileActions(
  spec: StageSpec,
  { apiVersion, kind }: ResourceRef,
  location: FieldLocation,
): Action[] {
  const functions = functionsFor(apiVersion, kind);
  const usual = apiVersion === 'v1' && (kind === 'Pod' || kind === 'Node') ? 'strategic' : 'merge';
  return stepsOf(spec).map(({ event, finalizers, patch, apply, template }): Action => {
    const here = location.in(...template);
    if (event) return { type: 'event', event: { type: 'Normal', reason: '', message: '', ...event } };
    if (finalizers) return finalizersAction(finalizers);
    if (patch)
      return patchAction(
        { type: usual, ...patch },
        compileStageTemplate(patch.template, functions, here),
        here,
      );
    if (apply) return applyAction(apply, compileStageTemplate(apply.template, functions, here), here);
    return { type: 'delete' };
  });
}

function finalizersAction({ add = [], remove = [], empty }: NonNullable<StageStep['finalizers']>): Action {
  const isKept = (name: string): boolean => !empty && !remove.some(({ value }) => value === name);
  return {
    type: 'finalizers',
    change: (present) => [...new Set([...present.filter(isKept), ...add.map(({ value }) => value)])],
  };
}

function patchAction(
  { type, root, subresource, impersonation }: NonNullable<StageStep['patch']>,
  render: Render,
  location: FieldLocation,
): PatchAction {
  const toPatch = (data: unknown): StagePatch => {
    if (type !== 'json') {
      const body = root ? { [root]: data } : data;
      if (isFields(body)) return { type: type ?? 'merge', body };
      throw location.error('expected the template to print a map. For a list of operations, set type: json');
    }
    if (!Array.isArray(data) || !data.every(isOperation))
      throw location.error('expected the template to print a list of operations, each with op and path');
    return { type, body: data.map((item) => ({ ...item, path: root ? `/${root}${item.path}` : item.path })) };
  };
  return {
    type: 'patch',
    subresource,
    as: impersonation?.username,
    render(object, context) {
      const data = render(object, context);
      return data === null ? undefined : toPatch(data);
    },
  };
}

function isOperation(value: unknown): value is { op: string; path: string } {
  const { op, path } = fieldsOf(value);
  return typeof op === 'string' && typeof path === 'string';
}

function applyAction(
  { type = 'apply', subresource, impersonation }: NonNullable<StageStep['apply']>,
  render: Render,
  location: FieldLocation,
): ApplyAction {
  return {
    type: 'apply',
    method: type,
    subresource,
    as: impersonation?.username,
    render(object, context) {
      const data = render(object, context);
      if (data === null) return undefined;
      const { apiVersion, kind, metadata } = fieldsOf(data);
      const { name } = fieldsOf(metadata);
      if (typeof apiVersion !== 'string' || typeof kind !== 'string' || typeof name !== 'string')
        throw location.error(
          'expected the template to print an object with apiVersion, kind and metadata.name',
        );
      objectName(name);
      return data as KubeObject;
    },
  };
}
