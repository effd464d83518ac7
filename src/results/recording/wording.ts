import { unitOf } from '../../config/expectation.js';
import { round } from '../../stats/round.js';
import { formatCount } from '../../wording.js';
import { describeJudgement } from '../expectations.js';
import type { Result } from '../kinds.js';

/** A figure with the unit that its path implies: `62.5%`, `0.042 s`, `5,000`. */
export function formatMetric(path: string, value: number | null): string {
  if (value === null) return '-';
  if (unitOf(path) === 'share') return `${round(100 * value, 1)}%`;
  if (unitOf(path) === 'seconds') return formatSeconds(value);
  return value < 100 ? String(round(value, 1)) : formatCount(value);
}

export function formatSeconds(seconds: number): string {
  return `${seconds < 100 ? Number(seconds.toPrecision(3)) : formatCount(seconds)} s`;
}

export const UNMEASURED = {
  'no-pods': 'No pod was seen, so the figures of pods meet no expectation.',
  'no-scheduler':
    'Pods waited for a scheduler that was not at work, so the figures of pods meet no expectation.',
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
