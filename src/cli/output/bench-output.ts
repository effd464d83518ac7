import { InputError, INTERRUPTED } from '../../errors.js';
import { readResult } from '../../results/benchmark/format.js';
import { type Gates, missedGates } from '../../results/benchmark/gates.js';
import type { NamedResult } from '../../results/benchmark/merge.js';
import { comparisonTable, describeSetup, resultTable } from '../../results/benchmark/tables.js';
import { formatTable } from '../../results/table.js';
import { duration, nonEmpty, percentage, positiveNumber } from '../../yaml/scalars.js';
import { EXIT, one, type Values } from '../command.js';
import { deliver, resultFlags } from './result-files.js';
import type { Terminal } from './terminal.js';

export const gateFlags = {
  'max-p99': one(duration, 'Exit with 3 if the p99 of creation is above this, such as 500ms'),
  'min-rate': one(positiveNumber, 'Exit with 3 if fewer objects a second are created'),
  baseline: one(nonEmpty, 'Exit with 3 if slower than this saved result'),
  tolerance: one(percentage, 'How much slower than the baseline is fine (default: 10%)'),
};

export const reportFlags = { ...resultFlags, ...gateFlags };

type ReportValues = Values<typeof reportFlags>;

export async function gatesFrom(values: ReportValues): Promise<Gates> {
  const { baseline, tolerance } = values;
  if (tolerance !== undefined && baseline === undefined) throw new InputError('--tolerance needs --baseline');
  return {
    maxP99Ms: values['max-p99'],
    minRate: values['min-rate'],
    baseline: baseline === undefined ? undefined : await readResult(baseline),
    tolerance,
  };
}

/** Prints and saves results, and gives the exit code. The last is the one that is saved and gated. */
export async function reportResults(
  results: NamedResult[],
  gates: Gates,
  values: ReportValues,
  terminal: Terminal,
): Promise<number> {
  const result = results.at(-1)?.result;
  if (!result) return EXIT.ok;
  await deliver('benchmark', result, values, terminal, {
    text: () => describeResults(results),
    page: async () => (await import('../../results/benchmark/page.js')).renderReport(results),
  });

  const { stopped } = result;
  if (stopped !== undefined && !(terminal.wasInterrupted && stopped === INTERRUPTED))
    terminal.error(`the benchmark ended early: ${stopped}`);
  if (terminal.wasInterrupted) return EXIT.interrupted;
  if (stopped !== undefined) return EXIT.failed;
  const missed = missedGates(result, gates);
  for (const miss of missed) terminal.error(miss);
  return missed.length > 0 ? EXIT.threshold : EXIT.ok;
}

function describeResults(results: NamedResult[]): string {
  const sections = results.map(({ name, result }) => {
    const { head, rows } = resultTable(result);
    const { text, evidence } = result.verdict;
    return [
      `${name}: ${describeSetup(result)}`,
      formatTable(head, rows),
      [text, ...evidence].join('\n  '),
    ].join('\n\n');
  });
  if (results.length > 1) {
    const { head, rows } = comparisonTable(results);
    const base = results[0]?.name ?? '';
    sections.push(
      rows.length > 0
        ? `Against ${base}:\n${formatTable(head, rows)}`
        : `No run has the same settings as one of ${base}, so nothing is compared.`,
    );
  }
  return sections.join('\n\n');
}
