import * as z from 'zod';
import { RESOURCES } from '../../api/requests.js';
import { nameWarning } from '../../api/resource-warnings.js';
import type { Expectation } from '../../config/expectation.js';
import { at, InputError } from '../../errors.js';
import { option, didYouMean, quote } from '../../message.js';
import { round, median } from '../../stats/numbers.js';
import { type Criteria, expectationsOf, judge, type Figures, type Baseline } from '../expectations.js';
import { onlyOfKind } from '../kinds.js';
import { groupRuns } from './compare.js';
import {
  RECORDING_FORMAT,
  allocationMetrics,
  figuresOf,
  lagMetrics,
  podMetrics,
  type Recording,
  spanMetrics,
  workloadMetrics,
} from './format.js';

/** The names that a recording's paths can have, besides those that the cluster gives. */
interface PathNames {
  by: string[];
  steps: string[];
}

/** Refuses a path that no recording with these settings could have. */
export function checkPath({ path }: Expectation, { by, steps }: PathNames): void {
  const [, step, inner = path] = /^steps\.([^.]+)\.(.+)/.exec(path) ?? [];
  if (step !== undefined && !steps.includes(step))
    throw new InputError(`${quote(path)}: no step is named ${quote(step)}.${didYouMean(step, steps)}`);
  const known = [...pathsLike(inner, by), ...(step === undefined ? [] : leavesOf(lagMetrics, 'lagSeconds.'))];
  if (known.includes(inner)) return;
  const [section = ''] = inner.split('.');
  const near = known.filter((candidate) => candidate.startsWith(`${section}.`));
  const advice =
    section === 'by'
      ? ` It takes by.${['priorityClass', 'namespace', ...by].join('.NAME, by.')}.NAME, and then a path such as pods.pending. Other labels must be asked for when recording`
      : ` It has ${(near.length > 0 ? near : Object.keys(spanMetrics.shape)).join(', ')}`;
  throw new InputError(`a recording has no figure ${quote(path)}.${didYouMean(inner, known) || advice}`);
}

/** The figures that still count in an unmeasured recording. Any other would meet an expectation only because nothing happened. */
const STILL_MEASURED = {
  'no-pods': /^(steps\.[^.]+\.)?(seconds|lagSeconds\.\w+|nodes\.(?!used)\w+)$/,
  'no-scheduler': /^(steps\.[^.]+\.)?(seconds|lagSeconds\.\w+|nodes\.(?!used)\w+)$|(^|\.)pods\.created$/,
};

/** The figures that a recording's verdict rests on. A baseline is compared on these unless the expectations name others. */
const VERDICT_PATHS =
  /^(pods\.(pending|failed|preempted|evicted)|(schedule|start)Seconds\.(p50|p99|never)|scheduledPerSecond\.mean|makespanSeconds|nodes\.used|workloads\..*\.(minReady|secondsBelow))$/;

/** Refuses criteria that could not judge a recording with these names and this label. */
export function checkRecordingCriteria(criteria: Criteria, names: PathNames, label?: string): void {
  for (const expectation of criteria.expect ?? []) at(option('expect'), () => checkPath(expectation, names));
  expectationsOf(criteria, baselineOf(criteria, label));
}

/** The recording with the criteria's verdict, in place of any that it had. */
export function judgeRecording(recording: Recording, criteria: Criteria): Recording {
  const baseline = baselineOf(criteria, recording.label);
  return { ...recording, expectations: judge(measuredFigures(recording), criteria, baseline) };
}

function measuredFigures({ metrics, unmeasured }: Recording): Figures {
  return new Map(
    [...figuresOf(metrics)].filter(([path]) => !unmeasured || STILL_MEASURED[unmeasured].test(path)),
  );
}

/** The medians of the baseline's runs: of all of them, or of those with this label if it has several. */
function baselineOf({ baseline }: Criteria, label: string | undefined): Baseline | undefined {
  if (!baseline) return undefined;
  const groups = groupRuns(onlyOfKind(baseline, RECORDING_FORMAT, 'the baseline'));
  const group = groups.find((each) => groups.length === 1 || each.label === label);
  if (!group)
    throw new InputError(
      `the baseline compares ${groups.map((each) => each.label).join(' with ')}, and this recording is none of those`,
    );
  const runs = group.runs.filter(({ stopped }) => stopped === undefined).map(measuredFigures);
  if (!runs[0]) throw new InputError('the baseline has no run that got to its end');
  const figures = new Map(
    [...runs[0].keys()].flatMap((path) => {
      const values = runs.flatMap((run) => run.get(path) ?? []);
      return values.length === runs.length ? [[path, round(median(values), 6)] as const] : [];
    }),
  );
  return { figures, paths: [...figures.keys()].filter((path) => VERDICT_PATHS.test(path)) };
}

/** Every valid path, with the resource, workload or label value of `path` filled in. Such names may hold dots. */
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
