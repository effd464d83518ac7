import { formatCount } from '../../message.js';
import { describeOutcome, describeJudgement } from '../expectations.js';
import { tableOf, type Presentation, formatVerdict, formatTable, type Table } from '../presentation.js';
import { describePoint, findPoint } from './aggregate.js';
import { chartsOf } from './charts.js';
import type { BenchResult } from './format.js';
import type { NamedResult } from './merge.js';

/** Benchmarks as text and as a page. The verdict is that of the last. */
export function presentBenchmarks(results: NamedResult[]): Presentation {
  const sections = results.map(({ name, result }) => {
    const { stopped, expectations = [] } = result;
    const { evidence } = result.verdict;
    const text = [...describeOutcome(result), result.verdict.text].join(' ');
    const verdict = { text, evidence: [...expectations.map(describeJudgement), ...evidence] };
    return { heading: name, setup: describeSetup(result), verdict, stopped, table: resultTable(result) };
  });
  const base = results[0]?.name ?? '';
  const comparison =
    results.length > 1 ? [{ heading: `Against ${base}`, table: comparisonTable(results) }] : [];
  const text = [
    ...sections.flatMap(({ heading, setup, table, verdict }) => [
      `${heading}: ${setup}`,
      formatTable(table),
      formatVerdict(verdict),
    ]),
    ...comparison.map(({ heading, table }) =>
      table.rows.length > 0
        ? `${heading}:\n${formatTable(table)}`
        : `No run has the same settings as one of ${base}, so nothing is compared.`,
    ),
  ].join('\n\n');
  const verdict = sections.at(-1)?.verdict.text ?? '';
  const page = { sections: [...sections, ...comparison], charts: chartsOf(results) };
  return { verdict, text, figures: [], page };
}

/** Medians over the runs, with the range of the throughput. */
function resultTable({ points }: BenchResult): Table {
  const rows = points.flatMap(({ count, concurrency, rate, summary }) =>
    summary.map(({ phase, kind, perSecond, latencyMs, retries, throttled, errors }) => ({
      COUNT: formatCount(count),
      CONC: concurrency,
      'OFFERED/s': rate ?? '-',
      PHASE: phase,
      KIND: kind,
      'ACHIEVED/s': formatFigure(perSecond.median),
      RANGE: `${formatFigure(perSecond.min)}-${formatFigure(perSecond.max)}`,
      'P50 ms': formatFigure(latencyMs.p50.median),
      P90: formatFigure(latencyMs.p90.median),
      P99: formatFigure(latencyMs.p99.median),
      MAX: formatFigure(latencyMs.max.median),
      RETRIES: formatCount(retries),
      '429s': formatCount(throttled),
      ERRORS: formatCount(errors),
    })),
  );
  return tableOf(rows);
}

/** Each later result against the first, wherever they have the same settings. */
function comparisonTable([base, ...others]: NamedResult[]): Table {
  const rows = others.flatMap(({ name, result }) =>
    result.points.flatMap((point) =>
      point.summary.flatMap(({ phase, kind, perSecond, latencyMs }) => {
        const before = findPoint(base?.result.points ?? [], point)?.summary.find(
          (each) => each.phase === phase && each.kind === kind,
        );
        if (!before) return [];
        const changes = [
          formatChange(before.perSecond.median, perSecond.median),
          formatChange(before.latencyMs.p99.median, latencyMs.p99.median),
        ];
        return [[name, describePoint(point), phase, kind, ...changes]];
      }),
    ),
  );
  return { head: ['RESULT', 'SETTINGS', 'PHASE', 'KIND', 'ACHIEVED/s', 'P99 ms'], rows };
}

/** `120 → 90.0 (-25%)`. */
function formatChange(before: number, after: number): string {
  const percent = before > 0 ? Math.round((100 * (after - before)) / before) : 0;
  return `${formatFigure(before)} → ${formatFigure(after)} (${percent >= 0 ? '+' : ''}${percent}%)`;
}

function formatFigure(value: number): string {
  return value < 100 ? value.toFixed(1) : formatCount(value);
}

function describeSetup({ serverVersion, machine, settings, startedAt, points }: BenchResult): string {
  const counts = [...new Set(points.map(({ runs }) => runs.length))].sort((a, b) => a - b);
  const isWhole = counts.length === 1 && counts[0] === settings.repeat;
  const runs = isWhole ? settings.repeat : `${counts.join(' or ') || 0}, of ${settings.repeat} planned`;
  const shard = settings.shard ? `, shard ${settings.shard.index}/${settings.shard.count}` : '';
  return `Kubernetes ${serverVersion}; client on ${machine.cpus} × ${machine.cpuModel}; medians of ${runs}${shard}; ${startedAt}`;
}
