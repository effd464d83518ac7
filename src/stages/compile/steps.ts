import type { Path } from '../../yaml/document.js';
import type { StageSpec } from './schema.js';

export type StageStep = NonNullable<StageSpec['steps']>[number];

/** A step that does one thing. `template` is the path of its template in the spec, if it has one. */
export type SingleStep = StageStep & { template: Path };

/** What a Stage does, in order, whether it says so in `steps` or in `next`. Only events follow a deletion. */
export function stepsOf({ steps = [], next = {} }: StageSpec): SingleStep[] {
  const all = (steps.length > 0 ? steps.flatMap(split) : fromNext(next)).filter(
    (step) => step.event ?? step.finalizers ?? step.patch ?? step.apply ?? step.delete,
  );
  const deletion = all.findIndex((step) => step.delete);
  return all.filter(({ event }, index) => deletion < 0 || index <= deletion || event);
}

function split({ event, finalizers, delete: deletes, patch, apply }: StageStep, index: number): SingleStep[] {
  return [
    { event, template: [] },
    { finalizers, template: [] },
    { delete: deletes, template: [] },
    { patch, template: ['steps', index, 'patch', 'template'] },
    { apply, template: ['steps', index, 'apply', 'template'] },
  ];
}

function fromNext(next: NonNullable<StageSpec['next']>): SingleStep[] {
  const { event, finalizers, patches = [], statusSubresource: subresource = 'status' } = next;
  const template = patches.length === 0 && next.statusTemplate;
  return [
    { event, template: [] },
    { finalizers, template: [] },
    ...patches.map((patch, index) => ({ patch, template: ['next', 'patches', index, 'template'] })),
    {
      patch: template
        ? { template, root: 'status', subresource, impersonation: next.statusPatchAs }
        : undefined,
      template: ['next', 'statusTemplate'],
    },
    { delete: next.delete, template: [] },
  ];
}
