import type { TextMap } from '../../api/object.js';
import { InputError } from '../../errors.js';
import { quote } from '../../message.js';

// The times in the rows of a replay.

/** Times of different forms count from different moments, so they cannot be mixed. */
export interface RowTime {
  form: 'seconds' | 'a time of day' | 'a date';
  seconds: number;
}

const CLOCK = /(?<hour>\d{1,3}):(?<minute>[0-5]\d)(?::(?<second>[0-5]\d(?:[.,]\d+)?))?(?: ?(?<half>[ap]m))?/;
const DATE = /(?<a>\d{1,4})(?<sign>[-/.])(?<b>\d{1,2})[-/.](?<c>\d{1,4})/;
const OFFSET = /Z|UTC|(?<offsetHours>[-+]\d\d):?(?<offsetMinutes>\d\d)?/;
const TIME_OF_DAY = new RegExp(`^${CLOCK.source}$`, 'i');
const DATE_TIME = new RegExp(`^${DATE.source}(?:,?[T ]${CLOCK.source} ?(?:${OFFSET.source})?)?$`, 'i');

/** Returns a parser for these cells. All of them together tell whether 1/2/2026 has its day or its month first. */
export function timeReaderFor(cells: string[]): (cell: string) => RowTime {
  const dates = cells
    .map((cell) => DATE_TIME.exec(cell)?.groups ?? {})
    .filter(({ a }) => a !== undefined && a.length < 3);
  const isDayFirst = dates.some(({ a, sign }) => sign === '.' || Number(a) > 12);
  const isOneDay = new Set(dates.map(({ a, b, c }) => [a, b, c].join())).size === 1;
  const isKnown = isDayFirst || isOneDay || dates.some(({ b }) => Number(b) > 12);

  return (cell) => {
    if (/^\d+(\.\d+|,(?!\d{3}$)\d+)?(e[-+]?\d{1,2})?$/i.test(cell))
      return { form: 'seconds', seconds: Number(cell.replace(',', '.')) };
    const clock = TIME_OF_DAY.exec(cell)?.groups;
    if (clock) return { form: 'a time of day', seconds: secondsOfDay(clock) };

    const parts = DATE_TIME.exec(cell)?.groups ?? {};
    const { a = '', b, c, offsetHours = '0', offsetMinutes = 0 } = parts;
    if (a !== '' && a.length < 3 && !isKnown)
      throw new InputError(`${quote(cell)} may have its day or its month first. Write dates as 2026-01-31`);
    const [year = NaN, month = NaN, day] = (
      a.length > 2 ? [a, b, c] : isDayFirst ? [c, b, a] : [c, a, b]
    ).map(Number);
    const date = new Date(Date.UTC(year < 100 ? 2000 + year : year, month - 1, day));
    if (date.getUTCMonth() !== month - 1)
      throw new InputError(
        `expected seconds such as 90, or a time such as 2026-01-31 14:30:00, but got ${quote(cell)}`,
      );
    const offset =
      3600 * Number(offsetHours) + (offsetHours.startsWith('-') ? -60 : 60) * Number(offsetMinutes);
    return { form: 'a date', seconds: date.getTime() / 1000 + secondsOfDay(parts) - offset };
  };
}

function secondsOfDay(clock: Partial<TextMap>): number {
  const { hour = '0', minute = '0', second = '0', half } = clock;
  const hours = half === undefined ? Number(hour) : (Number(hour) % 12) + (/p/i.test(half) ? 12 : 0);
  return 3600 * hours + 60 * Number(minute) + Number(second.replace(',', '.'));
}
