import { round } from '../../stats/round.js';
import { formatCount } from '../../wording.js';
import type { Recording } from './format.js';

/** A figure with the unit that its path implies: `62.5%`, `0.042 s`, `5,000`. */
export function formatMetric(path: string, value: number | null): string {
  if (value === null) return '-';
  if (/(^|\.)allocation\./.test(path)) return `${round(100 * value, 1)}%`;
  if (/(^|\.)(seconds|makespanSeconds|secondsBelow|p\d+|max)$/.test(path)) return formatSeconds(value);
  return value < 100 ? String(round(value, 1)) : formatCount(value);
}

export function formatSeconds(seconds: number): string {
  return `${seconds < 100 ? Number(seconds.toPrecision(3)) : formatCount(seconds)} s`;
}

export function describeExpectation({ expectation, found, met }: Recording['expectations'][number]): string {
  return `${met ? 'Met' : 'Missed'}: ${expectation} (found ${found ?? 'no value'})`;
}

export const UNMEASURED = {
  'no-pods': 'No pod was seen, so the figures of pods meet no expectation.',
  'no-scheduler':
    'Pods waited for a scheduler that was not at work, so the figures of pods meet no expectation.',
};

/** Why a recording is no success. Nothing, if it is one. */
export function describeTrouble({ stopped, expectations, unmeasured }: Recording): string | undefined {
  const missed = expectations.filter(({ met }) => !met).map(describeExpectation);
  if (stopped !== undefined || missed.length === 0) return stopped;
  return missed.join('; ') + (unmeasured ? `. ${UNMEASURED[unmeasured]}` : '');
}
