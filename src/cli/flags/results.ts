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
    "Exit with code 3 unless a condition on a metric is true, such as 'METRIC < 500ms' or 'METRIC <= baseline + 10%' (repeatable)",
  ),
  baseline: one(nonEmpty, 'Exit with code 3 if the result is worse than the one saved in this file'),
  tolerance: one(percentage, 'How much worse than the baseline the result may be (default: 10%)', {
    needs: ['baseline'],
  }),
  ...outputFlag,
  out: one(nonEmpty, 'Write the result to this file, as JSON'),
  html: one(nonEmpty, 'Write an HTML report with charts to this file'),
  markdown: one(
    nonEmpty,
    'Write the verdict and the expectations to this file as Markdown, for a pull request',
  ),
  junit: one(nonEmpty, 'Write the expectations to this file as JUnit XML, for a CI system'),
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
  namespace: one(dnsLabel, 'Measure only the pods in this namespace (default: all)', { alias: 'n' }),
  selector: one(labelSelector, 'Measure only the pods that match this label selector', { alias: 'l' }),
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
