import { InputError } from '../errors.js';
import type { BenchResult } from './benchmark/format.js';
import type { Recording } from './recording/format.js';

export type Result = Recording | BenchResult;

/** What messages and reports call each stored format. */
export const RESULT_NOUNS = { 'fake-nodes/recording': 'recording', 'fake-nodes/bench': 'benchmark' } as const;

/** The results, which must all be of one format. `source` is where they come from. */
export function onlyOfKind<Format extends Result['format']>(
  results: Result[],
  format: Format,
  source: string,
): Extract<Result, { format: Format }>[] {
  const other = results.find((result) => result.format !== format);
  if (other)
    throw new InputError(
      `${source} is a ${RESULT_NOUNS[other.format]}, which cannot be compared with a ${RESULT_NOUNS[format]}`,
    );
  return results as Extract<Result, { format: Format }>[];
}
