import type { CallContext } from '../go-template/function.js';
import { goDuration, rfc3339 } from '../go-template/time.js';
import type { FieldLocation } from './location.js';
import type { StageSpec } from './schema.js';
import { compileValueSource, type ValueSource } from './source.js';

/** The shortest and the longest wait, in milliseconds. One that is over already is below 0. */
export type Delay = (object: object, moment: CallContext) => [least: number, most: number];

export async function compileDelay(delay: StageSpec['delay'] = {}, spot: FieldLocation): Promise<Delay> {
  const durationFrom = await compileValueSource(delay.durationFrom, spot.in('durationFrom'));
  const jitterFrom = await compileValueSource(delay.jitterDurationFrom, spot.in('jitterDurationFrom'));
  return (object, moment) => {
    const duration = read(durationFrom(object, moment), delay.durationMilliseconds ?? 0, moment, spot);
    if (duration === undefined) return [0, 0];
    const jitter =
      read(jitterFrom(object, moment), delay.jitterDurationMilliseconds, moment, spot) ?? duration;
    return [Math.min(duration, jitter), jitter];
  };
}

/** Nothing, if the object says that there is to be none. */
function read(
  found: ReturnType<ValueSource>,
  otherwise: number | undefined,
  { now }: CallContext,
  spot: FieldLocation,
): number | undefined {
  const { language, value } = found ?? {};
  if (language === 'cel') {
    const ms = typeof value === 'number' ? value / 1e6 : typeof value === 'string' ? goDuration(value) : NaN;
    if (!Number.isFinite(ms)) throw spot.error('the CEL expression gave no duration');
    return ms;
  }
  if (typeof value !== 'string') return otherwise;
  if (value === '') return undefined;
  const time = rfc3339(value);
  return time === undefined ? (goDuration(value) ?? otherwise) : time - now.getTime();
}
