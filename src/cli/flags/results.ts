import { dnsLabel } from '../../api/names.js';
import { type Expectation, parseExpectation } from '../../config/expectation.js';
import { labelSelector } from '../../config/kwok/schema.js';
import type { Criteria } from '../../results/expectations.js';
import { checkResultFiles } from '../../results/files.js';
import type { Result } from '../../results/kinds.js';
import { readResults } from '../../results/results.js';
import { duration, nonEmpty, percentage, positiveNumber } from '../../yaml/scalars.js';
import { many, one, type Values } from '../command.js';
import { connectionFlags, metricFlags, outputFlag } from './shared.js';

/** What every command that measures or reports takes. */
export const resultFlags = {
  expect: many(
    parseExpectation,
    "Exit with 3 unless this holds, as in 'PATH < 500ms' or 'PATH <= baseline + 10%'; repeatable",
  ),
  baseline: one(nonEmpty, 'Exit with 3 if the result is worse than this saved one'),
  tolerance: one(percentage, 'How much worse than the baseline is fine (default: 10%)', {
    needs: ['baseline'],
  }),
  ...outputFlag,
  out: one(nonEmpty, 'Write the result to this file, as JSON'),
  html: one(nonEmpty, 'Write a report with charts to this file'),
  markdown: one(nonEmpty, 'Write the verdict and expectations to this file, for a pull request'),
  junit: one(nonEmpty, 'Write them to this file as JUnit XML, for a CI page'),
};

export const benchGateFlags = {
  'max-p99': one(
    duration,
    "Short for --expect 'createSeconds.p99 <= ...', and with --wait for readySeconds.p99 too",
  ),
  'min-rate': one(positiveNumber, "Short for --expect 'createdPerSecond >= ...'"),
};

export type ResultValues = Values<typeof resultFlags> & Partial<Values<typeof benchGateFlags>>;

/** What `record` and `play` share. */
export const recordingFlags = {
  namespace: one(dnsLabel, 'Count only the pods of this namespace (default: all)', { alias: 'n' }),
  selector: one(labelSelector, 'Count only pods with these labels', { alias: 'l' }),
  ...metricFlags,
  ...resultFlags,
  ...connectionFlags,
};

/** Returns the criteria that the flags set, after checking that the results can be saved. `inputs` are the files that the command reads. */
export async function criteriaFrom(
  format: Result['format'],
  values: ResultValues,
  inputs: string[] = [],
): Promise<Criteria> {
  const { baseline, tolerance, 'max-p99': maxP99Ms, 'min-rate': minRate } = values;
  await checkResultFiles(format, values, [inputs, baseline ?? []].flat());
  const atMost = (path: string): Expectation => parseExpectation(`${path} <= ${String(maxP99Ms)}ms`);
  const expect = [
    ...values.expect,
    ...(maxP99Ms === undefined
      ? []
      : [atMost('createSeconds.p99'), { ...atMost('readySeconds.p99'), isOptional: true }]),
    ...(minRate === undefined ? [] : [parseExpectation(`createdPerSecond >= ${minRate}`)]),
  ];
  return {
    expect,
    tolerance,
    baseline: baseline === undefined ? undefined : [await readResults(baseline)].flat(),
  };
}
