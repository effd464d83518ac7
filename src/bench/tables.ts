import { formatCount } from '../wording.js';
import { describePoint, findPoint } from './aggregate.js';
import type { NamedResult } from './merge.js';
import type { BenchResult } from './result.js';

export interface Table {
  head: string[];
  rows: string[][];
}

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
        figure(perSecond.median),
        `${figure(perSecond.min)}-${figure(perSecond.max)}`,
        ...Object.values(latencyMs).map(({ median }) => figure(median)),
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
          change(before.perSecond.median, perSecond.median),
          change(before.latencyMs.p99.median, latencyMs.p99.median),
        ];
        return [[name, describePoint(point), phase, kind, ...changes]];
      }),
    ),
  );
  return { head: ['RESULT', 'SETTINGS', 'PHASE', 'KIND', 'ACHIEVED/s', 'P99 ms'], rows };
}

export function describeSetup({ serverVersion, machine, settings, startedAt }: BenchResult): string {
  const shard = settings.shard ? `, shard ${settings.shard.index}/${settings.shard.count}` : '';
  return `Kubernetes ${serverVersion}; client on ${machine.cpus} × ${machine.cpuModel}; medians of ${settings.repeat}${shard}; ${startedAt}`;
}

function change(before: number, after: number): string {
  const percent = before > 0 ? Math.round((100 * (after - before)) / before) : 0;
  return `${figure(before)} → ${figure(after)} (${percent >= 0 ? '+' : ''}${percent}%)`;
}

function figure(value: number): string {
  return value < 100 ? value.toFixed(1) : formatCount(value);
}
