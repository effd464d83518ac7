import type { Section, Verdict } from '../html.js';
import { formatTable } from '../table.js';
import { compare, type Comparison, groupRuns } from './compare.js';
import type { Recording } from './format.js';
import { sideBySide } from './side-by-side.js';
import { tablesOf, verdictOf } from './summary.js';

/** What recordings say, for a terminal or a page. */
export interface Findings {
  verdict: Verdict;
  sections: Section[];
  comparisons: Comparison[];
}

export function findingsOf(recordings: Recording[]): Findings {
  const sides = groupRuns(recordings);
  const comparisons = compare(sides);
  const [only] = recordings;
  if (only && recordings.length === 1)
    return { verdict: verdictOf(only), sections: tablesOf(only), comparisons };
  const { verdict, section } = sideBySide(sides, comparisons);
  return { verdict, sections: section.table.rows.length > 0 ? [section] : [], comparisons };
}

export function describeRecordings(recordings: Recording[]): string {
  const { verdict, sections } = findingsOf(recordings);
  const tables = sections.map(({ table }) => formatTable(table.head, table.rows));
  return [[verdict.text, ...verdict.evidence].join('\n  '), ...tables].join('\n\n');
}
