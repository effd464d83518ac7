// Times are in UTC, and exact to the millisecond.
import { InputError } from '../../../errors.js';
import { quote } from '../../../message.js';
import { anyArg, fixed, type Functions, type Parameter, stringArg, wrongType } from '../function.js';
import { goDuration, rfc3339 } from '../time.js';

const time: Parameter<Date> = (value) => {
  if (!(value instanceof Date)) throw wrongType('a time', value);
  return value;
};

const dateModify = fixed(
  [stringArg, time],
  (duration, date) => new Date(date.getTime() + (goDuration(duration) ?? 0)),
);

export const TIMES: Functions = {
  now: fixed([], ({ context }) => context.now),
  date: fixed([stringArg, anyArg], (layout, value, { context }) =>
    formatTime(
      layout,
      value instanceof Date
        ? value
        : typeof value === 'bigint'
          ? new Date(Number(value) * 1000)
          : context.now,
    ),
  ),
  dateInZone: fixed([stringArg, time, stringArg], (layout, date, zone) => {
    if (zone !== 'UTC') throw new InputError(`only the zone "UTC" is known, not ${quote(zone)}`);
    return formatTime(layout, date);
  }),
  dateModify,
  date_modify: dateModify,
  unixEpoch: fixed([time], (date) => String(Math.floor(date.getTime() / 1000))),
  toDate: fixed([stringArg, stringArg], parseTime),
};

/** Go spells a layout as one certain moment would look in it. */
const LAYOUT = /2006|0[1-6]|15|Jan(?!uary)|Mon(?!day)|MST|PM|[Z-]07(?::?00)?|\.(?:0+|9+)(?!\d)/g;

function formatTime(layout: string, date: Date): string {
  if (!(date.getUTCFullYear() >= 0 && date.getUTCFullYear() <= 9999))
    throw new InputError('the time is out of range');
  const [year = '', month, day, hour, minute, second, fraction = ''] = date.toISOString().split(/\D/);
  const [weekday, , monthName] = date.toUTCString().split(/\W+/);
  const parts: Record<string, string | undefined> = {
    '2006': year,
    '06': year.slice(2),
    '01': month,
    Jan: monthName,
    '02': day,
    Mon: weekday,
    '15': hour,
    '03': String(Number(hour) % 12 || 12).padStart(2, '0'),
    PM: Number(hour) < 12 ? 'AM' : 'PM',
    '04': minute,
    '05': second,
    MST: 'UTC',
  };
  return layout.replace(LAYOUT, (word) => {
    if (word.startsWith('Z')) return 'Z';
    if (word.startsWith('-')) return word.replace('-07', '+00');
    if (!word.startsWith('.')) return parts[word] ?? word;
    const digits = `.${fraction}`.padEnd(word.length, '0').slice(0, word.length);
    return word.endsWith('9') ? `.${fraction}`.slice(0, word.length).replace(/\.?0*$/, '') : digits;
  });
}

/** As in sprig, text that is no time gives the first moment of the year 1. */
function parseTime(layout: string, value: string): Date {
  if (!/^2006-01-02(T15:04:05(\.[09]+)?Z(07:00)?)?$/.test(layout))
    throw new InputError(`only dates and times of RFC 3339 can be read, not ${quote(layout)}`);
  const fits = layout.includes('T') ? rfc3339(value) : rfc3339(`${value}T00:00:00Z`);
  return new Date(fits ?? '0001-01-01T00:00:00Z');
}
