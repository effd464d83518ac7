import { groupBy } from '../../maps.js';
import { type Spread, spreadOf } from '../../stats/numbers.js';
import { directionOf } from '../expectations.js';
import { figuresOfRecording, type Recording } from './format.js';

/** Repeated runs of one thing. */
export interface RunGroup {
  label: string;
  runs: Recording[];
}

/** One figure, across the groups of runs that are compared. */
export interface Comparison {
  path: string;
  /** The figure's spread for each label. Null where some run of that label lacks the figure. */
  sides: Record<string, Spread | null>;
  /**
   * `same`: no difference at all. `better`: `winner` is clear of all others. `within spread`: it is not.
   * `one run`: there is no spread to judge by. `differs`: neither more nor less is better, a side has no value,
   * or the quickest side left more pods waiting.
   */
  outcome: 'same' | 'better' | 'within spread' | 'one run' | 'differs';
  winner?: string;
}

/** The figures that count only the pods which were scheduled, or became ready. */
const TIMED = /(?:(schedule|start|queue|nodeStart)Seconds\.(?:p\d+|max)|scheduledPerSecond\.\w+)$/;

const COST = /\bcost\.(total|perHour\.\w+)$/;

/** Groups recordings by label. Runs with the same label are repeats. */
export function groupRuns(recordings: Recording[]): RunGroup[] {
  return [...groupBy(recordings, ({ label }) => label ?? 'recording')].map(([label, runs]) => ({
    label,
    runs,
  }));
}

/** Compares every figure that any group has. Runs that ended early are left out. */
export function compare(groups: RunGroup[]): Comparison[] {
  const figures = groups.map(({ label, runs }) => ({
    label,
    runs: runs.filter(({ stopped }) => stopped === undefined).map(figuresOfRecording),
  }));
  const spreadsOf = (path: string): Comparison['sides'] =>
    Object.fromEntries(
      figures.map(({ label, runs }) => {
        const values = runs.flatMap((run) => run.get(path) ?? []);
        return [label, values.length > 0 && values.length === runs.length ? spreadOf(values, 6) : null];
      }),
    );
  const isRepeated = figures.every(({ runs }) => runs.length > 1);
  const paths = new Set(figures.flatMap(({ runs }) => runs.flatMap((run) => [...run.keys()])));
  return [...paths].flatMap((path) => {
    const spreads = spreadsOf(path);
    if (Object.values(spreads).every((spread) => !spread)) return [];
    const decision = decide(path, Object.entries(spreads), isRepeated);
    // A group does not win on time if it left more pods waiting than the others.
    // Nor does it win on cost so, since no nodes at all are the cheapest.
    const never = TIMED.test(path)
      ? spreadsOf(path.replace(TIMED, (_, wait?: string) => `${wait ?? 'schedule'}Seconds.never`))
      : COST.test(path)
        ? spreadsOf(path.replace(COST, 'scheduleSeconds.never'))
        : {};
    const leftOut = never[decision.winner ?? '']?.median ?? 0;
    const isFair = Object.values(never).every((spread) => (spread?.median ?? 0) >= leftOut);
    return { path, sides: spreads, ...(isFair ? decision : { outcome: 'differs' }) };
  });
}

function decide(
  path: string,
  spreads: (readonly [string, Spread | null])[],
  isRepeated: boolean,
): Pick<Comparison, 'outcome' | 'winner'> {
  const known = spreads.flatMap(([label, spread]) => (spread ? { label, ...spread } : []));
  if (known.length < spreads.length) return { outcome: 'differs' };
  if (new Set(known.flatMap(({ min, max }) => [min, max])).size === 1) return { outcome: 'same' };
  const sign = directionOf(path);
  const [best, ...others] = known.toSorted((a, b) => sign * (a.median - b.median));
  if (sign === 0 || !best || others.length === 0) return { outcome: 'differs' };
  if (!isRepeated) return { outcome: 'one run' };
  return others.every((other) => areApart(best, other))
    ? { outcome: 'better', winner: best.label }
    : { outcome: 'within spread' };
}

/** Whether the gap between two ranges is wider than either. A few runs show only part of the true spread, so a mere gap proves little. */
function areApart(a: Spread, b: Spread): boolean {
  const distance = Math.max(a.min - b.max, b.min - a.max);
  return distance > Math.max(a.max - a.min, b.max - b.min);
}
