import * as z from 'zod';
import { RESOURCES } from '../../api/requests.js';
import { nameWarning } from '../../api/resource-warnings.js';
import type { Expectation } from '../../config/expectation.js';
import { InputError } from '../../errors.js';
import { didYouMean, quote } from '../../wording.js';
import {
  allocationMetrics,
  figuresOf,
  lagMetrics,
  podMetrics,
  type Recording,
  spanMetrics,
  workloadMetrics,
} from './format.js';

/** The names that a recording's paths can have, besides those that the cluster gives. */
export interface Vocabulary {
  by: string[];
  steps: string[];
}

/** Refuses a path that no recording with these settings could have. */
export function checkPath({ path }: Expectation, { by, steps }: Vocabulary): void {
  const [, step, inner = path] = /^steps\.([^.]+)\.(.+)/.exec(path) ?? [];
  if (step !== undefined && !steps.includes(step))
    throw new InputError(`${quote(path)}: no step is named ${quote(step)}.${didYouMean(step, steps)}`);
  const known = [...pathsLike(inner, by), ...(step === undefined ? [] : leavesOf(lagMetrics, 'lagSeconds.'))];
  if (known.includes(inner)) return;
  const [section = ''] = inner.split('.');
  const near = known.filter((candidate) => candidate.startsWith(`${section}.`));
  const advice =
    section === 'by'
      ? ` It takes by.${['priorityClass', 'namespace', ...by].join('.NAME, by.')}.NAME, and then a path such as pods.pending. --by adds a label`
      : ` It has ${(near.length > 0 ? near : Object.keys(spanMetrics.shape)).join(', ')}`;
  throw new InputError(`a recording has no figure ${quote(path)}.${didYouMean(inner, known) || advice}`);
}

/** The paths that mean something even so. Any other would meet an expectation only because nothing happened. */
const STILL_MEASURED = {
  'no-pods': /^(steps\.[^.]+\.)?(seconds|lagSeconds\.\w+|nodes\.(?!used)\w+)$/,
  'no-scheduler': /^(steps\.[^.]+\.)?(seconds|lagSeconds\.\w+|nodes\.(?!used)\w+)$|(^|\.)pods\.created$/,
};

export function judgeAll(
  expectations: Expectation[],
  { metrics, unmeasured }: Pick<Recording, 'metrics' | 'unmeasured'>,
): Recording['expectations'] {
  const figures = figuresOf(metrics);
  return expectations.map(({ text, path, holds }) => {
    const found = unmeasured && !STILL_MEASURED[unmeasured].test(path) ? null : (figures.get(path) ?? null);
    return { expectation: text, found, met: found !== null && holds(found) };
  });
}

/** A saved recording, with these expectations in place of its own. */
export function judgedAnew(recording: Recording, expectations: Expectation[]): Recording {
  const { settings, metrics } = recording;
  for (const expectation of expectations)
    checkPath(expectation, { by: settings.by, steps: Object.keys(metrics.steps) });
  return { ...recording, expectations: judgeAll(expectations, recording) };
}

/** Every path, with the names in `path` wherever any name may stand. Those may hold dots themselves. */
function pathsLike(path: string, by: string[]): string[] {
  const name = path.split('.').slice(1, -1).join('.');
  const resource = name === 'gpu' || (name !== '' && nameWarning(name) === undefined) ? [name] : RESOURCES;
  const split = ['priorityClass', 'namespace', ...by].flatMap((dimension) => {
    const prefix = `by.${dimension}.`;
    const value = path.startsWith(prefix) ? path.slice(prefix.length).split('.').slice(0, -2).join('.') : '';
    return leavesOf(podMetrics, `${prefix}${value || 'NAME'}.`);
  });
  return [
    ...leavesOf(spanMetrics, ''),
    ...resource.flatMap((each) => leavesOf(allocationMetrics, `allocation.${each}.`)),
    ...leavesOf(workloadMetrics, `workloads.${/^[^/]+\/./.test(name) ? name : 'NAMESPACE/NAME'}.`),
    ...split,
  ];
}

function leavesOf(schema: z.ZodObject, prefix: string): string[] {
  return Object.entries(schema.shape).flatMap(([key, field]: [string, unknown]) => {
    if (field instanceof z.ZodRecord) return [];
    return field instanceof z.ZodObject ? leavesOf(field, `${prefix}${key}.`) : [prefix + key];
  });
}
