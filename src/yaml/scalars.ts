import parseDurationText from 'parse-duration';
import { InputError } from '../errors.js';
import { LIMITS } from '../limits.js';
import { didYouMean, formatCount, quote } from '../message.js';

/** Turns text from a flag, a variable or a config into a value, or says what is wrong with it. */
export type Parser<T> = ((text: string) => T) & { choices?: readonly string[] };

/** A number or boolean if it prints back the same (`3`, `true`), else the text (`010`, `1.10`, `no`). */
export function typedValue(text: string): string | number | boolean {
  if (text === 'true' || text === 'false') return text === 'true';
  const number = Number(text);
  return Number.isFinite(number) && String(number) === text ? number : text;
}

/** An empty value is most often a shell variable that was not set, and must not mean the default. */
export function nonEmpty(text: string): string {
  if (text === '') throw new InputError('the value is empty');
  return text;
}

export function wholeNumber(min: number, max: number): Parser<number> {
  return (text) => {
    if (/^[1-9]\d{0,2}\.000$/.test(text))
      throw new InputError(
        `${quote(text)} could be read in two ways. Write ${text.slice(0, -4)} or ${text.replace('.', '')}`,
      );
    const number = /^(0|[1-9]\d*)(\.0+)?$/.test(text) ? Number(text) : NaN;
    if (number >= min && number <= max) return number;
    throw new InputError(
      `expected a whole number from ${min} to ${formatCount(max)} in plain digits, but got ${quote(text)}`,
    );
  };
}

export const concurrencyNumber = wholeNumber(1, LIMITS.concurrency);
export const repeatNumber = wholeNumber(1, 1000);

const DECIMAL = /^(\d+(\.\d+)?|\.\d+)$/;

export function positiveNumber(text: string): number {
  const number = DECIMAL.test(text) ? Number(text) : NaN;
  if (number > 0 && Number.isFinite(number)) return number;
  throw new InputError(`expected a number above 0, but got ${quote(text)}`);
}

/** `10%` or `10`, as a fraction. */
export function percentage(text: string): number {
  const percent = DECIMAL.test(text.replace(/%$/, '')) ? parseFloat(text) : NaN;
  if (percent <= 100) return percent / 100;
  throw new InputError(`expected a percentage from 0% to 100%, but got ${quote(text)}`);
}

export function truth(text: string): boolean {
  if (/^(true|yes|on|1)$/i.test(text)) return true;
  if (/^(false|no|off|0)$/i.test(text)) return false;
  throw new InputError(`expected true or false, but got ${quote(text)}`);
}

// Timers overflow past 2^31 ms, a little under 25 days.
export const MAX_DURATION_MS = 24 * 24 * 3600 * 1000;

/** `1m30s` in milliseconds. A bare number could mean either seconds or milliseconds, so it is refused. */
export function duration(text: string): number {
  const ms =
    text.length <= 100 && /^(0|(\d+(\.\d+)?(ms|s|m|h|d))+)$/.test(text) ? parseDurationText(text) : null;
  if (ms === null)
    throw new InputError(`expected a duration such as 500ms, 30s or 1h30m, but got ${quote(text)}`);
  if (ms > MAX_DURATION_MS) throw new InputError(`${quote(text)} is longer than the limit of 24d`);
  return ms;
}

export function oneOf<const T extends string>(choices: readonly T[]): Parser<T> {
  const parse = (text: string): T => {
    const choice = choices.find((candidate) => candidate === text);
    if (choice !== undefined) return choice;
    throw new InputError(`${quote(text)} is not one of ${choices.join(', ')}.${didYouMean(text, choices)}`);
  };
  return Object.assign(parse, { choices });
}

export function commaList<T>(parse: Parser<T>): Parser<T[]> {
  const parseList = (text: string): T[] => text.split(',').map((item) => parse(item.trim()));
  return Object.assign(parseList, { choices: parse.choices });
}

/** Splits at the first separator. */
export function keyAndValue(text: string, separator = '='): [string, string] {
  const split = text.indexOf(separator);
  if (split < 1) throw new InputError(`expected key${separator}value, but got ${quote(text)}`);
  return [text.slice(0, split), text.slice(split + separator.length)];
}

/** Checks text with `parse`, but keeps it as text, so that a config can be printed again. */
export function checkedBy(parse: Parser<unknown>): Parser<string> {
  return (text) => {
    parse(text);
    return text;
  };
}
