import { groupBy } from '../../maps.js';
import { formatCount, plural } from '../../message.js';
import { describeJudgement, describeOutcome } from '../expectations.js';
import type { Result } from '../kinds.js';
import type { Section, Verdict } from '../presentation.js';
import { describeWaits, formatMetric, formatSeconds } from './figures.js';
import { type Metrics, type Recording, worstFirst } from './format.js';
import { describeGrowth } from './growth-summary.js';
import { controllersOf, describeControllers, describeSlowVerbs, describeUsage } from './usage-summary.js';

/** The most rows in a table. The JSON has them all. */
export const MAX_ROWS = 20;

const MAX_REASONS = 5;
const SPLIT_COLUMNS = ['CREATED', 'SCHEDULED', 'PREEMPTED', 'EVICTED', 'PENDING', 'WAIT P50', 'P99', 'MAX'];

/** What one recording says: the answer first, and then what it rests on. */
export function verdictOf(recording: Recording): Verdict {
  const { metrics, growth, stopped, expectations, pending, behind = [] } = recording;
  // Pods are only the load of a growth, and some controllers have nothing to do with pods.
  const isAboutOthers = controllersOf(recording).length > 0 || metrics.objects !== undefined;
  const isAboutPods = !growth && !(isAboutOthers && recording.unmeasured === 'no-pods');

  // If no workload fell short, the placement of pods is the main finding and comes first.
  const findings = [describeWorkloads(recording) ?? [], describePlacement(recording)];
  const hasShortfall = Object.values(metrics.workloads).some(({ secondsBelow }) => secondsBelow !== 0);
  const text = [
    ...(stopped === undefined ? [] : [`Ended early: ${stopped}.`]),
    ...describeOutcome(recording),
    ...(growth ? [describeGrowth(growth)] : describeControllers(recording)),
    ...describeScaling(recording),
    ...describeQueue(metrics),
    ...(isAboutPods ? (hasShortfall ? findings : findings.toReversed()) : []),

    ...(behind.length > 0
      ? [
          `${[...new Set(behind.map(({ component }) => component))].join(' and ')} fell behind, so times may be too long.`,
        ]
      : []),
  ];
  const evidence = [
    ...expectations.map(describeJudgement),
    ...describeUsage(recording),
    ...describeSlowVerbs(recording),
    ...(isAboutPods && recording.unmeasured ? [UNMEASURED[recording.unmeasured]] : []),
    ...(isAboutPods ? describeFigures(metrics) : []),
    ...pending
      .slice(0, MAX_REASONS)
      .map(({ count, reason, first }) => `Pending, ${plural(count, 'pod')}: ${reason}. First: ${first}`),
    ...describeCaveats(recording),
  ];
  return { text: text.flat().join(' ') || `Recorded for ${formatSeconds(metrics.seconds)}.`, evidence };
}

/** What may have made a recording's figures wrong: gaps in its watches, and components that were behind. */
export function describeCaveats({ gaps, behind = [] }: Recording): string[] {
  const troubles = behind
    .slice(0, MAX_REASONS)
    .map(
      ({ component, cause, from, to }) =>
        `From ${formatSeconds(from)} to ${formatSeconds(to)}: ${component} ${cause}`,
    );
  return [...describeGaps(gaps), ...troubles];
}

function describeGaps(gaps: Recording['gaps']): string[] {
  return [...groupBy(gaps, ({ kind }) => kind)].map(([kind, own]) => {
    const seconds = own.reduce((sum, { from, to }) => sum + to - from, 0);
    return `The watch of ${kind}s broke off for ${formatSeconds(seconds)}, so times may be too long, and brief changes missed`;
  });
}

/** The tables of workloads, splits and steps, without the empty ones. */
export function tablesOf(recording: Recording): Section[] {
  const { metrics, steps } = recording;
  const workloads = worstFirst(metrics.workloads).map(([name, { wanted, minReady, secondsBelow }]) => [
    name,
    formatCount(wanted),
    formatCount(minReady),
    secondsBelow === null ? 'all the time' : formatSeconds(secondsBelow),
  ]);
  const hasQueue = describeQueue(metrics).length > 0;
  const splits = Object.entries(metrics.by).filter(([, values]) => Object.keys(values).length > 1);
  const isTimed = steps.some(({ lagSeconds, changes }) => (lagSeconds ?? changes) !== undefined);
  const log = steps.map(({ name, what, from, to, lagSeconds: lag, changes, changesPerSecond = null }) => [
    name === undefined ? what : `${name} (${what})`,
    formatSeconds(from),
    formatSeconds(to - from),
    ...(isTimed
      ? [
          changes === undefined ? '-' : `${formatCount(changes)}, ${formatMetric('', changesPerSecond)}/s`,
          lag ? `p50 ${formatSeconds(lag.p50)}, max ${formatSeconds(lag.max)}` : '-',
        ]
      : []),
  ]);
  return [
    section('Workloads', ['WORKLOAD', 'WANTED', 'LEAST READY', 'SHORT FOR'], workloads),
    ...splits.map(([dimension, values]) =>
      section(
        `By ${dimension}`,
        [dimension.toUpperCase(), ...SPLIT_COLUMNS, ...(hasQueue ? ['QUEUED P50', 'MAX'] : [])],
        Object.entries(values).map(([value, { pods, scheduleSeconds: waits, queueSeconds: queued }]) => [
          value,
          ...[pods.created, pods.scheduled, pods.preempted, pods.evicted, pods.pending].map((count) =>
            formatMetric('', count),
          ),
          ...[waits.p50, waits.p99, waits.max, ...(hasQueue ? [queued?.p50, queued?.max] : [])].map(
            (wait = null) => formatMetric('seconds', wait),
          ),
        ]),
      ),
    ),
    section(
      'Nodes and cost',
      ['STEP', 'NODES', 'ADDED', 'REMOVED', 'COST AN HOUR', 'COST', 'WAIT P50', 'MAX'],
      scalingRows(recording),
    ),
    section('Steps', ['STEP', 'AT', 'TOOK', ...(isTimed ? ['CHANGES', 'LAG'] : [])], log, Infinity),
  ].filter(({ table }) => table.rows.length > 0);
}

function section(heading: string, head: string[], rows: string[][], most = MAX_ROWS): Section {
  const more =
    rows.length > most
      ? [head.map((_, column) => (column === 0 ? `and ${formatCount(rows.length - most)} more` : ''))]
      : [];
  return { heading, table: { head, rows: [...rows.slice(0, most), ...more] } };
}

/** Whether nodes came or went, and that is what the recording is about: they have a price, or a controller ran. */
function hasScaled({ metrics: { nodes, cost }, settings, growth }: Recording): boolean {
  const isAboutNodes = Boolean(cost?.total) || (settings.controllers !== undefined && !growth);
  return isAboutNodes && (nodes.added ?? 0) + (nodes.removed ?? 0) > 0;
}

/** For each named step: the nodes and their cost at its end, the cost of the step, and the waits of pods for a node. */
function scalingRows(recording: Recording): string[][] {
  return Object.entries(hasScaled(recording) ? recording.metrics.steps : {}).map(
    ([name, { nodes, cost, scheduleSeconds }]) => [
      name,
      ...[nodes.end, nodes.added, nodes.removed].map((count = null) => formatMetric('', count)),
      ...[cost?.perHour.end, cost?.total].map((amount = null) => formatMetric('cost.', amount)),
      ...[scheduleSeconds.p50, scheduleSeconds.max].map((wait) => formatMetric('seconds', wait)),
    ],
  );
}

function describeScaling(recording: Recording): string[] {
  const { nodes, cost } = recording.metrics;
  if (!hasScaled(recording)) return [];
  const [peak, end] = [cost?.perHour.peak, cost?.perHour.end].map((amount = null) =>
    formatMetric('cost.', amount),
  );
  return [
    `The cluster gained ${plural(nodes.added ?? 0, 'node')} and lost ${formatCount(nodes.removed ?? 0)}.`,
    typeof cost?.total === 'number'
      ? `The nodes cost ${peak} an hour at the peak, and ${end} at the end.`
      : 'Their cost is not known, since some node has no price.',
  ];
}

function describeQueue({ queueSeconds: queued }: Metrics): string[] {
  if (!queued || queued.count + queued.never === 0) return [];
  const { count, never, max } = queued;
  const longest = max === null ? '' : ` The longest wait was ${formatSeconds(max)}.`;
  return [
    `A queue held ${formatCount(count + never)} of the Jobs and pods, and admitted ${never === 0 ? 'all' : formatCount(count)} of them.${longest}`,
  ];
}

function describeWorkloads({ metrics: { workloads }, series }: Recording): string | undefined {
  const all = worstFirst(workloads);
  const [worst, ...others] = all.filter(([, { secondsBelow }]) => secondsBelow !== 0);
  if (!worst) return all.length > 0 ? 'Every workload kept all its pods ready.' : undefined;
  const [name, { wanted, minReady, secondsBelow }] = worst;
  const [, last = wanted] = series.readyReplicas[name]?.at(-1) ?? [];
  const ending = last < wanted ? `, and ended with only ${formatCount(last)}` : '';
  const fate =
    secondsBelow === null
      ? `never had all its ${plural(wanted, 'pod')} ready`
      : `had too few ready pods for ${formatSeconds(secondsBelow)}, at worst ${formatCount(minReady)} of ${formatCount(wanted)}${ending}`;
  return `${name} ${fate}.${others.length > 0 ? ` ${plural(others.length, 'other workload')} also had too few.` : ''}`;
}

function describePlacement({ metrics: { seconds, pods }, unstarted = 0 }: Recording): string {
  const { scheduled, pending } = pods;
  const left = `${pending > 0 ? formatCount(pending) : 'none'} ${pending > 1 ? 'were' : 'was'} left ${unstarted > 0 ? 'without one' : 'pending'}`;
  const stuck = unstarted > 0 ? ` ${plural(unstarted, 'pod')} had a node, but had not started.` : '';
  return `In ${formatSeconds(seconds)}, ${plural(scheduled, 'pod')} got a node, and ${left}.${stuck}`;
}

function describeFigures(metrics: Metrics): string[] {
  const { pods, scheduledPerSecond: rate, makespanSeconds, allocation, nodes, cost } = metrics;
  const { queueSeconds, nodeStartSeconds } = metrics;
  const counts = Object.entries(pods).flatMap(([what, count]) =>
    count ? `${formatCount(count)} ${what}` : [],
  );
  const share = (value: number | null): string => formatMetric('allocation.', value);
  const shares = Object.entries(allocation)
    .filter(([name, { peak }]) => peak > 0 && !name.endsWith('/gpu'))
    .map(([name, { end, mean, peak }]) => `${name} ${share(end)} (mean ${share(mean)}, peak ${share(peak)})`);
  const count = (value: number | null): string => formatMetric('', value);
  return [
    counts.length > 0 && `Pods: ${counts.join(', ')}`,
    queueSeconds ? describeWaits('Wait in a queue', queueSeconds, 'left the queue', 'workload') : false,
    describeWaits('Wait for a node', metrics.scheduleSeconds, 'got a node'),
    describeWaits('Wait until ready', metrics.startSeconds, 'became ready'),
    rate.mean !== null &&
      `Pods scheduled per second: ${count(rate.mean)} on average, ${count(rate.peak)} at the peak`,
    makespanSeconds !== null &&
      `Time from the first pod's creation to the last pod's end: ${formatSeconds(makespanSeconds)}`,
    shares.length > 0 && `Allocation at the end: ${shares.join(', ')}`,
    nodes.end !== null &&
      `Nodes: ${count(nodes.start)} at the start, ${count(nodes.peak)} at the peak, ${count(nodes.end)} at the end, of which ${count(nodes.used)} in use`,
    nodeStartSeconds
      ? describeWaits('Wait until a new node is schedulable', nodeStartSeconds, 'became schedulable', 'node')
      : false,
    Boolean(cost?.total) &&
      `Cost: ${formatMetric('cost.', cost?.total ?? null)} in all, which is ${formatMetric('cost.', cost?.perHour.mean ?? null)} an hour on average`,
  ].filter((line) => line !== false);
}

const UNMEASURED = {
  'no-pods': 'No pod was seen, so every expectation about pods fails.',
  'no-scheduler': 'Pods waited for a scheduler that was not running, so every expectation about pods fails.',
};

/** Why a result is no success: it ended early, or missed expectations. Undefined if it is one. */
export function describeTrouble(result: Result): string | undefined {
  const missed = result.expectations?.filter(({ met }) => !met).map(describeJudgement) ?? [];
  if (result.stopped !== undefined || missed.length === 0) return result.stopped;
  return (
    missed.join('; ') +
    ('unmeasured' in result && result.unmeasured ? `. ${UNMEASURED[result.unmeasured]}` : '')
  );
}
