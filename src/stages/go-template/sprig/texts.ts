import { hash } from 'node:crypto';
import { InputError } from '../../../errors.js';
import type { ExecutionBudget } from '../budget.js';
import { formatValue, goQuote, toJson } from '../format.js';
import { fixed, type Functions, intArg, stringArg, variadic, wholeArg } from '../function.js';
import { Float, isNil, type Value } from '../values.js';

export const TEXTS: Functions = {
  toString: fixed([wholeArg], (value) => formatValue(value)),
  toStrings: fixed([wholeArg], textsOf),
  quote: variadic([], wholeArg, (values) => textsOf(values).map(goQuote).join(' ')),
  squote: variadic([], wholeArg, (values) =>
    textsOf(values)
      .map((value) => `'${value}'`)
      .join(' '),
  ),
  cat: variadic([], wholeArg, (values) => textsOf(values).join(' ')),
  upper: fixed([stringArg], (value) => value.toUpperCase()),
  lower: fixed([stringArg], (value) => value.toLowerCase()),
  title: fixed([stringArg], (value) =>
    value.replace(/(?<![\p{L}\p{N}_])\p{L}/gu, (letter) => letter.toUpperCase()),
  ),
  trim: fixed([stringArg], (value) => value.trim()),
  trimAll: fixed([stringArg, stringArg], trimAll),
  trimPrefix: fixed([stringArg, stringArg], (prefix, value) =>
    value.startsWith(prefix) ? value.slice(prefix.length) : value,
  ),
  trimSuffix: fixed([stringArg, stringArg], (suffix, value) =>
    value.endsWith(suffix) ? value.slice(0, value.length - suffix.length) : value,
  ),
  nospace: fixed([stringArg], (value) => value.replace(/\s/g, '')),
  contains: fixed([stringArg, stringArg], (part, value) => value.includes(part)),
  hasPrefix: fixed([stringArg, stringArg], (prefix, value) => value.startsWith(prefix)),
  hasSuffix: fixed([stringArg, stringArg], (suffix, value) => value.endsWith(suffix)),
  replace: fixed([stringArg, stringArg, stringArg], (old, replacement, value, { budget }) =>
    join(old === '' ? ['', ...split('', value), ''] : split(old, value), replacement, budget),
  ),
  repeat: fixed([intArg, stringArg], (count, value, { budget }) => repeat(value, count, budget)),
  substr: fixed([intArg, intArg, stringArg], substr),
  trunc: fixed([intArg, stringArg], (count, value) =>
    count < 0 ? bytesOf(value, count) : bytesOf(value, 0, count),
  ),
  indent: fixed([intArg, stringArg], (spaces, value, { budget }) => indent(value, spaces, budget)),
  nindent: fixed([intArg, stringArg], (spaces, value, { budget }) => `\n${indent(value, spaces, budget)}`),
  splitList: fixed([stringArg, stringArg], split),
  split: fixed([stringArg, stringArg], (separator, value) =>
    Object.fromEntries(split(separator, value).map((part, n) => [`_${n}`, part])),
  ),
  join: fixed([stringArg, wholeArg], (separator, values, { budget }) =>
    join(textsOf(values), separator, budget),
  ),
};

/** The items of a list as text, without those that have no value. Anything else counts as a list of one. */
export function textsOf(value: Value): string[] {
  return (Array.isArray(value) ? value : [value])
    .filter((item) => !isNil(item))
    .map((item) => formatValue(item));
}

export function indent(value: string, spaces: number, budget: ExecutionBudget): string {
  const padding = repeat(' ', spaces, budget);
  return padding + join(value.split('\n'), `\n${padding}`, budget);
}

function repeat(value: string, count: number, budget: ExecutionBudget): string {
  if (count < 0) throw new InputError(`expected a count of 0 or more, but got ${count}`);
  budget.spend(count * value.length);
  return value.repeat(count);
}

function join(parts: string[], separator: string, budget: ExecutionBudget): string {
  budget.spend(parts.length * separator.length);
  return parts.join(separator);
}

function split(separator: string, value: string): string[] {
  return separator === '' ? Array.from(value) : value.split(separator);
}

function trimAll(characters: string, value: string): string {
  const [unwanted, all] = [new Set(characters), Array.from(value)];
  const isKept = (character: string): boolean => !unwanted.has(character);
  return all.slice(all.findIndex(isKept), all.findLastIndex(isKept) + 1).join('');
}

function substr(start: number, end: number, value: string): string {
  const length = Buffer.byteLength(value);
  const [from, to] = start < 0 ? [0, end] : [start, end < 0 || end > length ? length : end];
  if (from > to || to > length) throw new InputError(`${from} to ${to} is outside a text of ${length} bytes`);
  return bytesOf(value, from, to);
}

/** Go counts text in bytes. */
function bytesOf(value: string, from: number, to?: number): string {
  return Buffer.from(value).subarray(from, to).toString();
}

export const ENCODINGS: Functions = {
  toJson: fixed([wholeArg], toJson),
  fromJson: fixed([stringArg], fromJson),
  b64enc: fixed([stringArg], (value) => Buffer.from(value).toString('base64')),
  b64dec: fixed([stringArg], (value) => Buffer.from(value, 'base64').toString()),
  sha1sum: fixed([stringArg], (value) => hash('sha1', value)),
  sha256sum: fixed([stringArg], (value) => hash('sha256', value)),
};

/** Parses JSON, and gives nil for other text. */
function fromJson(json: string): Value {
  try {
    return JSON.parse(json, (_, value: unknown) =>
      typeof value === 'number' ? new Float(value) : value,
    ) as Value;
  } catch {
    return null;
  }
}
