import { parseExpectation } from '../../config/expectation.js';
import { groupBy } from '../../maps.js';
import { listSome, plural } from '../../message.js';
import type { Spread } from '../../stats/numbers.js';
import type { Section, Verdict } from '../presentation.js';
import type { Comparison, RunGroup } from './compare.js';
import { formatMetric } from './figures.js';
import type { Recording } from './format.js';
import { describeCaveats, describeTrouble, MAX_ROWS } from './summary.js';

/** The figures that a comparison shows, in its order. The rest are in the JSON. */
const SHOWN = [
  /^growth\./,
  /^cost\.(total|perHour\.(mean|peak))$/,
  /^queueSeconds\.(p50|p99|never)$/,
  /^processes\.[^.]+\.(memoryBytes\.peak|cpuSeconds|requests\.total)$/,
  /^objects\..*\.readySeconds\.(p50|p99|never)$/,
  /^pods\.pending$/,

  /^workloads\..*\.(minReady|secondsBelow)$/,
  /^nodes\.used$/,
  /^pods\.scheduled$/,
  /^allocation\.(?!.*\/gpu\.|pods\.).*\.(end|mean)$/,
  /^pods\.(succeeded|failed|preempted|evicted)$/,
  /^makespanSeconds$/,
  /^(schedule|start)Seconds\.(p50|p99)$/,
  /^scheduledPerSecond\.mean$/,
  /^nodes\.(added|removed|end)$/,
  /^seconds$/,
  /^by\..*\.(pods\.(pending|preempted)|(schedule|queue)Seconds\.p99)$/,
  /^steps\.[^.]+\.(seconds|pods\.pending|cost\.total|scheduleSeconds\.p99|lagSeconds\.max)$/,
];

/** Several recordings: who wins on what, and the table behind that. */
export function sideBySide(
  groups: RunGroup[],
  comparisons: Comparison[],
): { verdict: Verdict; details: Section[] } {
  // The expectations say what a scenario is about, so their figures lead.
  const judgements = groups.flatMap(({ runs }) => runs.flatMap(({ expectations }) => expectations));
  const expected = new Set(judgements.map(({ expectation }) => parseExpectation(expectation).path));
  const usual = SHOWN.flatMap((pattern) =>
    comparisons
      .filter((comparison) => pattern.test(comparison.path) && hasSomethingToTell(comparison, groups))
      .toSorted((a, b) => Number(a.outcome === 'same') - Number(b.outcome === 'same'))
      .slice(0, MAX_ROWS),
  );
  const shown = [...new Set([...comparisons.filter(({ path }) => expected.has(path)), ...usual])];
  const isComparison = groups.length > 1;
  const table = {
    head: ['FIGURE', ...groups.map(({ label }) => label), ...(isComparison ? ['BETTER'] : [])],
    rows: shown.map(({ path, sides: spreads, outcome, winner }) => [
      path,
      ...groups.map(({ label }) => formatSpread(path, spreads[label])),
      ...(isComparison
        ? [winner ?? { same: '(same)', 'within spread': '(within spread)' }[outcome as string] ?? '-']
        : []),
    ]),
  };
  const evidence = [
    ...shown
      .filter(({ winner }) => winner !== undefined)
      .map((comparison) => describeComparison(comparison, groups)),
    ...groups.flatMap(troubleOf),
  ];
  const section = { heading: 'Side by side', setup: 'Medians, with the range of the runs.', table };
  return { verdict: { text: conclude(groups, shown), evidence }, details: shown.length > 0 ? [section] : [] };
}

function conclude(groups: RunGroup[], shown: Comparison[]): string {
  const counts = groups.map(({ runs }) => runs.filter(({ stopped }) => stopped === undefined).length);
  const empty = groups[counts.indexOf(0)];
  if (empty) return `No winner: ${empty.label} has no run that finished.`;
  if (groups.length === 1) return `${plural(counts[0] ?? 0, 'run')} of ${groups[0]?.label ?? ''}.`;
  if (shown.every(({ outcome }) => outcome === 'same')) return 'No winner: every figure is the same.';
  if (counts.includes(1)) {
    const first = shown.find(({ outcome }) => outcome === 'one run');
    return `${first ? `${describeComparison(first, groups)}. ` : ''}One run does not show how much the results vary, so no winner is named. Repeat with 3 runs of each.`;
  }
  const wins = groupBy(
    shown.filter(({ winner }) => winner !== undefined),
    ({ winner = '' }) => winner,
  );
  if (wins.size === 0) return 'No winner: every difference is smaller than the variation between runs.';
  const claims = [...wins].map(([label, won]) => {
    const paths = won.map(({ path }) => path);
    return `${label} is better on ${listSome(paths, 3)}.`;
  });
  const rest = shown.some(({ outcome }) => outcome === 'within spread')
    ? ['The other differences are smaller than the variation between runs.']
    : [];
  return [...claims, ...rest].join(' ');
}

/** A figure that is 0 everywhere is left out, and so are a split that has one part and the cluster's own processes. */
function hasSomethingToTell({ path, sides: spreads }: Comparison, groups: RunGroup[]): boolean {
  const isSplit = ({ metrics }: Recording): boolean =>
    Object.entries(metrics.by).some(
      ([name, values]) => path.startsWith(`by.${name}.`) && Object.keys(values).length > 1,
    );
  if (path.startsWith('by.') && !groups.some(({ runs }) => runs.some(isSplit))) return false;
  const isOfController = ({ settings }: Recording): boolean =>
    settings.controllers?.some((name) => path.startsWith(`processes.${name}.`)) ?? false;
  if (path.startsWith('processes.') && !groups.some(({ runs }) => runs.some(isOfController))) return false;
  return path === 'pods.pending' || Object.values(spreads).some((spread) => spread?.max !== 0);
}

function describeComparison({ path, sides: spreads }: Comparison, groups: RunGroup[]): string {
  return `${path} is ${groups.map(({ label }) => `${formatSpread(path, spreads[label])} with ${label}`).join(', and ')}`;
}

function formatSpread(path: string, spread: Spread | null | undefined): string {
  if (!spread) return '-';
  const [median, min, max] = [spread.median, spread.min, spread.max].map((value) =>
    formatMetric(path, value),
  );
  return min === max ? String(median) : `${median} (${min} to ${max})`;
}

function troubleOf({ label, runs }: RunGroup): string[] {
  return runs.flatMap((run, index) => {
    const left =
      run.stopped === undefined ? describeTrouble(run) : `ended early, and is left out: ${run.stopped}`;
    return [left ?? [], describeCaveats(run)].flat().map((line) => `${label}, run ${index + 1}: ${line}`);
  });
}
