// Reads, judges and shows results. Every command that measures ends here, in the CLI and in the library.
import assert from 'node:assert';
import { z } from 'zod';
import { type ErrorCode, InputError, INTERRUPTED } from '../errors.js';
import { fieldsOf } from '../maps.js';
import { inlineDocument } from '../yaml/document.js';
import { readSaved } from '../yaml/read.js';
import { validate } from '../yaml/schema.js';
import { headlineOf } from './benchmark/aggregate.js';
import { checkBenchCriteria, judgeBenchmark } from './benchmark/expect.js';
import { BENCH_FORMAT, benchSchema } from './benchmark/format.js';
import { mergeShards } from './benchmark/merge.js';
import { presentBenchmarks } from './benchmark/present.js';
import type { Criteria } from './expectations.js';
import { onlyOfKind, type Result, RESULT_NOUNS } from './kinds.js';
import type { Presentation } from './presentation.js';
import { checkRecordingCriteria, judgeRecording } from './recording/expect.js';
import { type Recording, RECORDING_FORMAT, recordingSchema } from './recording/format.js';
import { pathNamesIn } from './recording/paths.js';
import { presentRecordings } from './recording/present.js';
import { describeTrouble } from './recording/summary.js';

/** One result or a list of them, as a file holds it. */
export interface ResultSource {
  name: string;
  data: Result | Result[];
}

export interface ResultReport extends Presentation {
  format: Result['format'];
  /** What is saved as JSON, and what decides on success. Of several benchmarks, that is the last. */
  data: Result | Result[];
  /** Why some runs were not made, if they were not. */
  stopped?: string;
}

export async function readResults(file: string): Promise<Result | Result[]> {
  return parseResults(await readSaved(file), file);
}

export function parseResults(data: unknown, name: string): Result | Result[] {
  const all = [data].flat().map(fieldsOf);
  if (all.length === 0 || all.some(({ format }) => !Object.hasOwn(RESULT_NOUNS, String(format))))
    throw new InputError(`${name}: this is not a result of "fake-nodes record", "play" or "bench"`);
  if (all.some(({ version }) => Number(version) > 1))
    throw new InputError(`${name} was written by a newer fake-nodes. Upgrade to read it`);
  const schema: z.ZodType<Result> = all[0]?.format === BENCH_FORMAT ? benchSchema : recordingSchema;
  return validate<Result | Result[]>(
    Array.isArray(data) ? z.array(schema) : schema,
    inlineDocument(data, name),
  );
}

/** Shows results of one kind side by side. With criteria, it first judges them anew. */
export function reportOn(sources: ResultSource[], criteria?: Criteria): ResultReport {
  const isBenchmark = [sources[0]?.data].flat()[0]?.format === BENCH_FORMAT;
  return (isBenchmark ? reportOnBenchmarks : reportOnRecordings)(sources, criteria);
}

function reportOnBenchmarks(sources: ResultSource[], criteria: Criteria | undefined): ResultReport {
  const results = mergeShards(
    sources.flatMap(({ name, data }) =>
      onlyOfKind([data].flat(), BENCH_FORMAT, name).map((result) => ({ name, result })),
    ),
  );
  const last = results.at(-1) ?? assert.fail('there is no result');
  if (criteria) {
    const points = last.result.points.map((point) => ({ ...point, kind: headlineOf(point).kind }));
    checkBenchCriteria(criteria, points, last.result.settings.wait);
    last.result = judgeBenchmark(last.result, criteria);
  }
  return { format: BENCH_FORMAT, data: last.result, ...presentBenchmarks(results) };
}

function reportOnRecordings(sources: ResultSource[], criteria: Criteria | undefined): ResultReport {
  // A file that is given twice counts once, or it would pass for repeats with no spread.
  const distinct = [...new Map(sources.map((source) => [source.name, source])).values()];
  const files = distinct.map(({ name, data }) => ({
    name,
    runs: onlyOfKind([data].flat(), RECORDING_FORMAT, name),
  }));
  // Runs count as repeats if they share a file and a label, so the labels of several files must differ.
  const labelIn = (name: string, { label }: Recording): string => {
    const isShared = files.filter(({ runs }) => runs.some((run) => run.label === label)).length > 1;
    return label === undefined ? name : isShared ? `${name}: ${label}` : label;
  };
  const recordings = files.flatMap(({ name, runs }) =>
    runs.map((run) => {
      if (criteria) checkRecordingCriteria(criteria, pathNamesIn(run), run.label);
      const judged = criteria ? judgeRecording(run, criteria) : run;
      return files.length > 1 ? { ...judged, label: labelIn(name, run) } : judged;
    }),
  );
  const only = files.length === 1 && !Array.isArray(sources[0]?.data) ? recordings[0] : undefined;
  return { format: RECORDING_FORMAT, data: only ?? recordings, ...presentRecordings(recordings) };
}

/** Why the report is no success. Undefined if it is one. */
export function failureIn(report: ResultReport): { code: ErrorCode; reasons: string[] } | undefined {
  const { data, stopped } = report;
  const results = [data].flat();
  const reasons = results.flatMap((result) => {
    const trouble = describeTrouble(result);
    if (trouble === undefined) return [];
    if (result.format === BENCH_FORMAT)
      return result.stopped ? `the benchmark ended early: ${trouble}` : trouble;
    return results.length > 1 ? `${result.label ?? 'a run'}: ${trouble}` : trouble;
  });
  if (stopped !== undefined) reasons.push(`not all runs were made: ${stopped}`);
  const ends = [stopped, ...results.map((result) => result.stopped)].filter((end) => end !== undefined);
  const early = ends.every((end) => end === INTERRUPTED) ? 'interrupted' : 'incomplete';
  return reasons.length > 0 ? { code: ends.length > 0 ? early : 'expectation-missed', reasons } : undefined;
}
