// Judges a result of any kind. The kinds differ only in how they give their figures.
import { z } from 'zod';
import { type Expectation, parseExpectation } from '../config/expectation.js';
import { InputError } from '../errors.js';
import { message, option, plural, quote } from '../message.js';
import { packageVersion } from '../package-files.js';
import { round } from '../stats/numbers.js';
import type { Result } from './kinds.js';

/** What a result must meet. */
export interface Criteria {
  expect?: Expectation[];
  /** Earlier results of the same kind. */
  baseline?: Result[];
  /** How much worse than the baseline a figure may be, as a fraction. */
  tolerance?: number;
}

/** Every figure of a result by its path, such as `pods.pending`. It is null where there was nothing to measure. */
export type Figures = ReadonlyMap<string, number | null>;

export interface Baseline {
  figures: Figures;
  /** The figures to compare if no expectation names the baseline. */
  paths: string[];
}

export const judgementSchema = z.object({
  expectation: z.string(),
  /** For a benchmark: the settings that this is about. */
  point: z.string().optional(),
  found: z.number().nullable(),
  /** The same figure in the baseline, if the expectation names that. */
  baseline: z.number().nullable().optional(),
  met: z.boolean(),
});

export type Judgement = z.output<typeof judgementSchema>;

/** The fields that every stored result has after its `format`. */
export const headerSchema = z.object({
  version: z.literal(1),
  startedAt: z.string(),
  toolVersion: z.string(),
  serverVersion: z.string(),
});

export type ResultHeader = z.output<typeof headerSchema>;

export function resultHeader(serverVersion: string): ResultHeader {
  return { version: 1, startedAt: new Date().toISOString(), toolVersion: packageVersion(), serverVersion };
}

const LESS_IS_BETTER =
  /(^|\.)(pods\.(pending|failed|preempted|evicted)|(schedule|start|queue|nodeStart|create|ready|delete)Seconds\.(p\d+|max|never)|cost\.(total|perHour\.\w+)|makespanSeconds|nodes\.(used|nodeSeconds)|secondsBelow|memoryBytes\.(peak|end)|(cpu|restart)Seconds|restartPeakBytes|requests\.\w+|(bytes|peakBytes)PerObject|api\.(\w+\.p\d+|throttled))$/;
const MORE_IS_BETTER =
  /(^|\.)(pods\.succeeded|scheduledPerSecond\.\w+|createdPerSecond|allocation\..+|minReady|limitReachedAt)$/;

/** 1 for a figure of which less is better, -1 if more is better, and 0 if neither is. */
export function directionOf(path: string): number {
  return Number(LESS_IS_BETTER.test(path)) - Number(MORE_IS_BETTER.test(path));
}

/** The expectations that the criteria stand for. It refuses criteria that could judge nothing, or would be ignored. */
export function expectationsOf(
  { expect = [], tolerance }: Criteria,
  baseline: Baseline | undefined,
): Expectation[] {
  const compared = expect.filter(({ usesBaseline }) => usesBaseline);
  const lacking = compared.find(({ path }) => typeof baseline?.figures.get(path) !== 'number');
  if (lacking && !baseline) throw new InputError(message`${quote(lacking.text)} needs ${option('baseline')}`);
  if (lacking) throw new InputError(`the baseline has no value for ${quote(lacking.path)}`);
  if (compared[0] && tolerance !== undefined)
    throw new InputError(
      message`${option('tolerance')} has no effect beside ${quote(compared[0].text)}, which has a margin of its own`,
    );
  if (!baseline || compared[0]) return expect;
  if (baseline.paths.length === 0) throw new InputError('the baseline has measured nothing to compare with');
  const margin = `${round(100 * (tolerance ?? 0.1), 4)}%`;
  const noWorse = (path: string): Expectation =>
    parseExpectation(`${path} ${directionOf(path) > 0 ? '<= baseline +' : '>= baseline -'} ${margin}`);
  return [...expect, ...baseline.paths.map(noWorse)];
}

export function judge(figures: Figures, criteria: Criteria, baseline: Baseline | undefined): Judgement[] {
  return expectationsOf(criteria, baseline)
    .filter(({ path, isOptional }) => !isOptional || figures.has(path))
    .map(({ text, path, usesBaseline, holds }) => {
      const [found, earlier] = [figures.get(path) ?? null, baseline?.figures.get(path) ?? null];
      const met = found !== null && holds(found, earlier ?? NaN);
      return { expectation: text, found, ...(usesBaseline && { baseline: earlier }), met };
    });
}

/** `Missed 2 of 5 expectations.`, to lead a verdict. Empty if there are none, or the run ended early. */
export function describeOutcome({ expectations = [], stopped }: Result): string[] {
  if (expectations.length === 0 || stopped !== undefined) return [];
  const missed = expectations.filter(({ met }) => !met).length;
  return [
    missed > 0
      ? `Missed ${missed} of ${plural(expectations.length, 'expectation')}.`
      : 'Met every expectation.',
  ];
}

export function describeJudgement({ expectation, point, found, baseline, met }: Judgement): string {
  const earlier = baseline === undefined ? '' : `, baseline ${String(baseline)}`;
  return `${met ? 'Met' : 'Missed'}: ${expectation}${point ? ` at ${point}` : ''} (found ${found ?? 'no value'}${earlier})`;
}
