import { renderPage, type Section } from '../html.js';
import { chartsOf } from './charts.js';
import type { NamedResult } from './merge.js';
import { comparisonTable, describeSetup, resultTable } from './tables.js';

export function renderReport(results: NamedResult[]): Promise<string> {
  const sections: Section[] = results.map(({ name, result }) => ({
    heading: name,
    setup: describeSetup(result),
    verdict: result.verdict,
    stopped: result.stopped,
    table: resultTable(result),
  }));
  if (results.length > 1)
    sections.push({ heading: `Against ${results[0]?.name ?? ''}`, table: comparisonTable(results) });
  return renderPage({ title: 'fake-nodes benchmark', sections, charts: chartsOf(results) });
}
