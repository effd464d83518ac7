import { parseExpectation } from '../config/expectation.js';
import { InputError, type ErrorCode } from '../errors.js';
import { BENCH_FORMAT } from '../results/benchmark/format.js';
import type { Criteria } from '../results/expectations.js';
import { writeResultFiles, renderReport, checkResultFiles, type ResultFiles } from '../results/files.js';
import type { Result } from '../results/kinds.js';
import type { Comparison } from '../results/recording/compare.js';
import { RECORDING_FORMAT } from '../results/recording/format.js';
import { parseResults, reportOn, failureIn, readResults } from '../results/results.js';
import { percentage, nonEmpty } from '../yaml/scalars.js';
import * as rules from './option-rules.js';
import type { ReadOptions } from './option-rules.js';
import { readOptions } from './read-options.js';

/** How to judge a result, and where to write the verdict. */
export interface ResultOptions {
  /** Such as `pods.pending == 0`, `createSeconds.p99 < 500ms` or `startSeconds.p99 <= baseline + 10%`. */
  expect?: string | string[];
  /** An earlier result, or the path of a saved one. Unless `expect` names it, the main figures must be no worse. */
  baseline?: string | Result | Result[];
  /** How much worse than the baseline is fine, in percent. Default: 10. */
  tolerance?: number;
  /** A file to write the verdict and expectations to, for a pull request. */
  markdown?: string;
  /** A file to write them to as JUnit XML. */
  junit?: string;
}

export const RESULT_RULES = {
  expect: rules.oneOrListOf(rules.textOf(parseExpectation)),
  baseline: {
    read: (value: unknown) => (typeof value === 'string' ? value : parseResults(value, 'the value')),
  },
  tolerance: { ...rules.numberOf(percentage), needs: ['baseline'] },
  markdown: rules.textOf(nonEmpty),
  junit: rules.textOf(nonEmpty),
};

type ReadResultOptions = ReadOptions<ResultOptions, typeof RESULT_RULES>;

/** What results say. */
export interface Report {
  /** The answer, in a few sentences. */
  verdict: string;
  /** Whether every run got to its end, and met every expectation. */
  passed: boolean;
  /** All that `fake-nodes report` prints. */
  text: string;
  /** One page, which needs no network. */
  html: string;
  markdown: string;
  junit: string;
  /** For recordings: each figure across the labels, with its spread and any winner. */
  figures: Comparison[];
}

/** Shows one result, or several of one kind side by side. Recordings with the same `label` count as repeats of one thing. */
export async function report(results: Result | Result[], given: ResultOptions = {}): Promise<Report> {
  if ('format' in given) throw new InputError('report takes several results as a list, and then its options');
  if ([results].flat().some((result) => typeof result === 'string'))
    throw new InputError('report takes results, and not paths. Read a saved one with JSON.parse');
  const options = await readOptions('report', given, RESULT_RULES);
  const all = [parseResults(results, 'results')].flat();
  const format = all[0]?.format ?? RECORDING_FORMAT;
  const criteria = await criteriaOf(format, options);
  const labelled = all.map((run, index) =>
    run.format === BENCH_FORMAT ? run : { ...run, label: run.label ?? `recording ${index + 1}` },
  );
  const sources =
    format === BENCH_FORMAT
      ? all.map((data, index) => ({ name: `benchmark ${index + 1}`, data }))
      : [{ name: 'results', data: labelled }];
  const made = reportOn(sources, (criteria.expect ?? criteria.baseline) && criteria);
  await writeResultFiles(made, options);
  return {
    ...{ verdict: made.verdict, passed: !failureIn(made), text: made.text, figures: made.figures },
    html: await renderReport(made, 'html'),
    markdown: await renderReport(made, 'markdown'),
    junit: await renderReport(made, 'junit'),
  };
}

/** Returns the criteria that the options set, after checking that the verdict can be saved. */
export async function criteriaOf(
  format: Result['format'],
  options: ReadResultOptions,
): Promise<Criteria & { baseline: Result[] | undefined }> {
  const { expect, baseline, tolerance } = options;
  await checkResultFiles(format, options);
  const earlier = typeof baseline === 'string' ? await readResults(baseline) : baseline;
  return { expect, tolerance, baseline: earlier && [earlier].flat() };
}

/** Writes the files that the options name. Returns the reason and the code if the results are no success. */
export async function saveVerdict(
  data: Result | Result[],
  files: ResultFiles,
  stopped?: string,
): Promise<[string, ErrorCode] | undefined> {
  const made = { ...reportOn([{ name: 'result', data }]), stopped };
  await writeResultFiles(made, files);
  const failure = failureIn(made);
  return failure && [[...new Set(failure.reasons)].join('; '), failure.code];
}
