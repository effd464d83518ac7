import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import Handlebars from 'handlebars';
import { groupBy } from '../maps.js';
import { packageFile } from '../package-files.js';
import { formatCount } from '../wording.js';
import { describePoint, headlineOf } from './aggregate.js';
import type { NamedResult } from './merge.js';
import type { Aggregate, Measurement, Point } from './result.js';
import { comparisonTable, describeSetup, resultTable } from './tables.js';

interface Chart {
  title: string;
  x: string;
  y: string;
  series: { label: string; points: [number, number][] }[];
}

/** One page that needs no other file and no network. */
export async function renderReport(results: NamedResult[]): Promise<string> {
  const { resolve } = createRequire(import.meta.url);
  const files = [
    packageFile('templates', 'report.html.hbs'),
    packageFile('templates', 'report.js'),
    resolve('uplot/dist/uPlot.iife.min.js'),
    resolve('uplot/dist/uPlot.min.css'),
  ];
  const [page = '', script, library, libraryStyle] = await Promise.all(
    files.map((file) => readFile(file, 'utf8')),
  );
  return Handlebars.compile(page)({
    ...{ script, library, libraryStyle },
    results: results.map(({ name, result }) => ({
      name,
      ...result,
      setup: describeSetup(result),
      table: resultTable(result),
    })),
    comparison: results.length > 1 && comparisonTable(results),
    // A file's name must not be able to end the script element.
    charts: JSON.stringify(chartsOf(results)).replaceAll('<', '\\u003c'),
  });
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
