// Which paths a recording can have, so that a misspelt one is refused before anything is measured.
import * as z from 'zod';
import { RESOURCES } from '../../api/requests.js';
import { nameWarning } from '../../api/resource-warnings.js';
import type { Expectation } from '../../config/expectation.js';
import { InputError } from '../../errors.js';
import { didYouMean, quote } from '../../message.js';
import {
  allocationMetrics,
  growthMetrics,
  objectMetrics,
  podMetrics,
  processMetrics,
  type Recording,
  spanMetrics,
  stepOutcome,
  workloadMetrics,
} from './format.js';

/** The names that a recording's paths can have, besides those that the cluster gives. */
export interface PathNames {
  by: string[];
  steps: string[];
  processes?: string[];
  /** The tracked resources. `any` is for a `readyWhen`, whose resource only the cluster can name. */
  objects?: string[] | 'any';
  hasGrowth?: boolean;
}

const SERIES_PATH = /^processes\.[^.]+\.metrics\.[a-zA-Z_:][\w:]*(\.(peak|end|count|p50|p90|p99))?$/;

export function pathNamesIn({ settings, metrics, growth }: Recording): PathNames {
  return {
    by: settings.by,
    steps: Object.keys(metrics.steps),
    processes: Object.keys(metrics.processes ?? {}),
    objects: Object.keys(metrics.objects ?? {}),
    hasGrowth: growth !== undefined,
  };
}

/** Refuses a path that no recording with these names could have. */
export function checkPath({ path }: Expectation, names: PathNames): void {
  const { by, steps, processes = [], hasGrowth } = names;
  const [, step, inner = path] = /^steps\.([^.]+)\.(.+)/.exec(path) ?? [];
  if (step !== undefined && !steps.includes(step))
    throw new InputError(`${quote(path)}: no step is named ${quote(step)}.${didYouMean(step, steps)}`);
  const [section = '', name = ''] = inner.split('.');
  const known = [
    ...pathsLike(inner, names),
    ...(step === undefined ? [] : leavesOf(stepOutcome, '')),
    ...(step === undefined && hasGrowth ? leavesOf(growthMetrics, 'growth.') : []),
  ];
  if (known.includes(inner) || (processes.includes(name) && SERIES_PATH.test(inner))) return;

  const near = known.filter((candidate) => candidate.startsWith(`${section}.`));
  const advice = new Map([
    [
      'by',
      `It takes by.${['priorityClass', 'namespace', ...by].join('.NAME, by.')}.NAME, and then a path such as pods.pending. Other labels must be asked for when recording`,
    ],
    [
      'processes',
      `It takes processes.NAME for ${processes.join(', ') || 'no name'}, and then a path such as memoryBytes.peak, cpuSeconds, requests.total or metrics.SERIES`,
    ],
    ['objects', near.length > 0 ? undefined : 'It needs a resource to be tracked'],
    ['growth', near.length > 0 ? undefined : 'It needs a controller and a grow step'],
  ]).get(section);
  const listed = `It has ${(near.length > 0 ? near : Object.keys(spanMetrics.shape)).join(', ')}`;
  throw new InputError(
    `a recording has no figure ${quote(path)}.${didYouMean(inner, known) || ` ${advice ?? listed}`}`,
  );
}

/** Every valid path, with the resource, workload or label value of `path` filled in. Such names may hold dots. */
function pathsLike(path: string, { by, processes = [], objects = [] }: PathNames): string[] {
  const name = path.split('.').slice(1, -1).join('.');
  const resource = name === 'gpu' || (name !== '' && nameWarning(name) === undefined) ? [name] : RESOURCES;
  const split = ['priorityClass', 'namespace', ...by].flatMap((dimension) => {
    const prefix = `by.${dimension}.`;
    const value = path.startsWith(prefix) ? path.slice(prefix.length).split('.').slice(0, -2).join('.') : '';
    return leavesOf(podMetrics, `${prefix}${value || 'NAME'}.`);
  });
  const tracked = objects === 'any' ? [name.replace(/\.readySeconds$/, '') || 'RESOURCE'] : objects;
  return [
    ...leavesOf(spanMetrics, ''),
    ...resource.flatMap((each) => leavesOf(allocationMetrics, `allocation.${each}.`)),
    ...leavesOf(workloadMetrics, `workloads.${/^[^/]+\/./.test(name) ? name : 'NAMESPACE/NAME'}.`),
    ...split,
    ...processes.flatMap((each) => leavesOf(processMetrics, `processes.${each}.`)),
    ...tracked.flatMap((each) => leavesOf(objectMetrics, `objects.${each}.`)),
  ];
}

function leavesOf(schema: z.ZodObject, prefix: string): string[] {
  return Object.entries(schema.shape).flatMap(([key, given]: [string, unknown]) => {
    const field: unknown = given instanceof z.ZodOptional ? given.unwrap() : given;
    if (field instanceof z.ZodRecord) return [];
    return field instanceof z.ZodObject ? leavesOf(field, `${prefix}${key}.`) : [prefix + key];
  });
}
