import { groupBy } from '../maps.js';
import { type Chart, renderPage, type Section } from '../report/html.js';
import { formatCount } from '../wording.js';
import { describePoint, headlineOf } from './aggregate.js';
import type { NamedResult } from './merge.js';
import type { Aggregate, Measurement, Point } from './result.js';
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

function chartsOf(results: NamedResult[]): Chart[] {
  const points = results.flatMap(({ name, result }) =>
    result.points.map((point) => ({ point, prefix: results.length > 1 ? `${name}: ` : '' })),
  );
  const overTime = (
    title: string,
    y: string,
    value: (second: Measurement['timeline'][number]) => number,
  ): Chart => ({
    title,
    x: 'seconds',
    y,
    series: points.map(({ point, prefix }) => {
      const { timeline } = typicalRun(point);
      // The last second is a partial one, and would look like a collapse.
      const whole = timeline.length > 1 ? timeline.slice(0, -1) : timeline;
      return {
        label: prefix + describePoint(point),
        points: whole.map((second, index) => [index + 1, value(second)]),
      };
    }),
  });

  const axis =
    new Set(points.map(({ point }) => point.concurrency)).size === 1 &&
    points.every(({ point }) => point.rate !== null)
      ? 'rate'
      : 'concurrency';
  const sweeps = groupBy(
    points,
    ({ point, prefix }) =>
      `${prefix}count ${formatCount(point.count)}${axis === 'concurrency' && point.rate !== null ? `, rate ${point.rate}` : ''}`,
  );
  const againstLoad = (
    title: string,
    y: string,
    values: Record<string, (headline: Aggregate) => number>,
  ): Chart => ({
    title: `${title} against ${axis}`,
    x: axis,
    y,
    series: [...sweeps].flatMap(([label, sweep]) =>
      Object.entries(values).map(([suffix, value]) => ({
        label: label + suffix,
        points: sweep.map(({ point }): [number, number] => [point[axis] ?? 0, value(headlineOf(point))]),
      })),
    ),
  });

  return [
    overTime('Throughput over time', 'creates a second', ({ objects }) => objects),
    overTime('Latency p99 over time', 'ms', ({ p99 }) => p99),
    againstLoad('Throughput', 'creates a second', { '': ({ perSecond }) => perSecond.median }),
    againstLoad('Latency', 'ms', {
      ', p50': ({ latencyMs }) => latencyMs.p50.median,
      ', p99': ({ latencyMs }) => latencyMs.p99.median,
    }),
  ];
}

/** The run of median speed. */
function typicalRun(point: Point): Pick<Measurement, 'timeline'> {
  const { phase, kind } = headlineOf(point);
  const runs = point.runs.flat().filter((each) => each.phase === phase && each.kind === kind);
  return runs.sort((a, b) => a.perSecond - b.perSecond)[Math.floor(runs.length / 2)] ?? { timeline: [] };
}
