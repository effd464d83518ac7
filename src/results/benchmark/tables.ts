import { formatCount } from '../../wording.js';
import { formatChange, formatFigure } from '../comparison.js';
import type { Table } from '../table.js';
import { describePoint, findPoint } from './aggregate.js';
import type { BenchResult } from './format.js';
import type { NamedResult } from './merge.js';

/** Medians over the runs, with the range of the throughput. */
export function resultTable({ points }: BenchResult): Table {
  return {
    head: [
      'COUNT',
      'CONC',
      'OFFERED/s',
      'PHASE',
      'KIND',
      'ACHIEVED/s',
      'RANGE',
      'P50 ms',
      'P90',
      'P99',
      'MAX',
      'RETRIES',
      '429s',
      'ERRORS',
    ],
    rows: points.flatMap(({ count, concurrency, rate, summary }) =>
      summary.map(({ phase, kind, perSecond, latencyMs, retries, throttled, errors }) => [
        formatCount(count),
        String(concurrency),
        rate === null ? '-' : String(rate),
        phase,
        kind,
        formatFigure(perSecond.median),
        `${formatFigure(perSecond.min)}-${formatFigure(perSecond.max)}`,
        ...Object.values(latencyMs).map(({ median }) => formatFigure(median)),
        ...[retries, throttled, errors].map(formatCount),
      ]),
    ),
  };
}

/** Each later result against the first, wherever they have the same settings. */
export function comparisonTable([base, ...others]: NamedResult[]): Table {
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

export function describeSetup({ serverVersion, machine, settings, startedAt, points }: BenchResult): string {
  const counts = [...new Set(points.map(({ runs }) => runs.length))].sort((a, b) => a - b);
  const isWhole = counts.length === 1 && counts[0] === settings.repeat;
  const runs = isWhole ? settings.repeat : `${counts.join(' or ') || 0}, of ${settings.repeat} planned`;
  const shard = settings.shard ? `, shard ${settings.shard.index}/${settings.shard.count}` : '';
  return `Kubernetes ${serverVersion}; client on ${machine.cpus} × ${machine.cpuModel}; medians of ${runs}${shard}; ${startedAt}`;
}
