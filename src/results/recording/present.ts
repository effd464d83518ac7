import { MiB } from '../../limits.js';
import { filterEntries, mapValues } from '../../maps.js';
import { plural } from '../../message.js';
import { round } from '../../stats/numbers.js';
import { type Chart, formatTable, formatVerdict, type Presentation } from '../presentation.js';
import { compare, groupRuns } from './compare.js';
import type { Curve, Recording } from './format.js';
import { growthChart, growthTable } from './growth-summary.js';
import { sideBySide } from './side-by-side.js';
import { tablesOf, verdictOf } from './summary.js';
import { usageSections } from './usage-summary.js';

/** The most charts of resources, and of workloads. */
const MAX_CHARTS = 6;

/** One recording, or several side by side, as text and as a page. */
export function presentRecordings(recordings: Recording[]): Presentation {
  const groups = groupRuns(recordings);
  const figures = compare(groups);
  const only = recordings.length === 1 ? recordings[0] : undefined;
  const { verdict, details } = only
    ? { verdict: verdictOf(only), details: tablesOf(only) }
    : sideBySide(groups, figures);
  const tables = details.map(({ table }) => formatTable(table));
  const growth = only?.growth && growthTable(only.growth);
  // A growth is about one controller, so the other tables are left to the page.
  const text = growth
    ? `${formatTable(growth)}\n${formatVerdict(verdict)}`
    : [formatVerdict(verdict), ...tables].join('\n\n');
  const versions = [...new Set(recordings.map(({ serverVersion }) => serverVersion))].join(', ');
  const marked =
    recordings.length > 1 && recordings[0]?.steps.length ? '; the steps are marked as in the first run' : '';
  const setup = `${plural(recordings.length, 'run')} on Kubernetes ${versions}; ${recordings[0]?.startedAt ?? ''}${marked}`;
  const page = {
    sections: [{ setup, verdict, table: growth }],
    charts: chartsOf(recordings),
    details: [...(only ? usageSections(only) : []), ...details],
  };
  return { verdict: verdict.text, text, figures, page };
}

function chartsOf(recordings: Recording[]): Chart[] {
  const groups = groupRuns(recordings);
  const isAlone = recordings.length === 1;
  const lines = (name: string, curveOf: (recording: Recording) => Curve | undefined): Chart['series'] =>
    groups.flatMap(({ label, runs }) =>
      runs.map((run) => ({ label: isAlone ? name : label, points: curveOf(run) ?? [] })),
    );
  const until = recordings.reduce((most, { metrics }) => Math.max(most, metrics.seconds), 0);
  // The steps of other runs come at other times, and all of them would hide the lines.
  const marks = (recordings[0]?.steps ?? []).map(({ name, what, from }) => ({
    at: from,
    label: name ?? what,
  }));
  const overTime = (title: string, y: string, series: Chart['series']): Chart => ({
    title,
    x: 'seconds',
    y,
    series,
    isStepped: true,
    until,
    marks,
  });

  /** One recording has a line for each name. Several have a chart for each, with a line for each run. */
  const family = (
    title: string,
    y: string,
    curves: (recording: Recording) => Record<string, Curve>,
  ): Chart[] => {
    const names = [...new Set(recordings.flatMap((recording) => Object.keys(curves(recording))))];
    const linesOf = (name: string): Chart['series'] => lines(name, (recording) => curves(recording)[name]);
    if (isAlone) return [overTime(title, y, names.flatMap(linesOf))];
    return names.slice(0, MAX_CHARTS).map((name) => overTime(`${title}: ${name}`, y, linesOf(name)));
  };
  const distribution = (title: string, wait: keyof Recording['distributions']): Chart => ({
    title,
    x: 'seconds',
    y: '% of pods',
    isStepped: true,
    top: 100,
    series: lines('pods', ({ distributions }) =>
      distributions[wait].length > 0 ? inPercent([[0, 0], ...distributions[wait]]) : [],
    ),
  });

  /** Memory and CPU, of the user's controllers or else of the cluster's components, which are often far larger. */
  const usage = (ofControllers: boolean): Chart[] => {
    const whose = ofControllers ? 'controllers' : 'the local cluster';
    const scaled = (
      recording: Recording,
      curves: Record<string, Curve> = {},
      factor: number,
    ): Record<string, Curve> =>
      mapValues(
        filterEntries(
          curves,
          (name) => Boolean(recording.settings.controllers?.includes(name)) === ofControllers,
        ),
        (curve) => curve.map(([at, value]) => [at, round(factor * value, 1)]),
      );
    return [
      ...family(`Memory of ${whose}`, 'MiB', (run) => scaled(run, run.series.memoryBytes, 1 / MiB)),
      ...family(`CPU of ${whose}`, '% of a core', (run) => scaled(run, run.series.cpuCores, 100)),
    ];
  };

  const haveNodesChanged =
    new Set(recordings.flatMap(({ series }) => series.nodes.map(([, nodes]) => nodes))).size > 1;
  const pending = lines('pending', ({ series }) => series.pending);
  const nodes = lines('nodes', ({ series }) => series.nodes);
  return [
    ...recordings.slice(0, MAX_CHARTS).flatMap(({ growth, label }) => {
      const chart = growth && growthChart(growth);
      return chart ? { ...chart, title: isAlone ? chart.title : `${chart.title}: ${label ?? ''}` } : [];
    }),
    ...usage(true),
    overTime('Pods pending', 'pods', pending),
    ...family('Allocation', '% of allocatable', ({ series, metrics }) =>
      mapValues(
        filterEntries(
          series.allocation,
          (name) =>
            !name.endsWith('/gpu') && (isAlone || name !== 'pods') && metrics.allocation[name]?.peak !== 0,
        ),
        inPercent,
      ),
    ).map((chart) => ({ ...chart, top: 100 })),
    ...family('Ready replicas', 'pods', ({ series }) => series.readyReplicas),
    ...(haveNodesChanged ? [overTime('Nodes', 'nodes', nodes)] : []),
    distribution('Wait for a node', 'scheduleSeconds'),
    distribution('Wait until ready', 'startSeconds'),
    ...(isAlone ? usage(false) : []),
  ].filter(({ series }) => series.some(({ points }) => points.length > 0));
}

function inPercent(curve: Curve): Curve {
  return curve.map(([at, share]) => [at, round(100 * share)]);
}
