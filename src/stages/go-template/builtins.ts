// The functions that Go gives every template. `and` and `or` are part of the language.
import { InputError } from '../../errors.js';
import { formatValue } from './format.js';
import { anyArg, fixed, type Functions, stringArg, variadic, wholeArg, wrongType } from './function.js';
import { printf } from './printf.js';
import { describe, entryIn, Float, isDict, isNil, isText, isTrue, type Value } from './values.js';

export const BUILTINS: Functions = {
  not: fixed([anyArg], (value) => !isTrue(value)),
  eq: variadic([wholeArg, wholeArg], wholeArg, (value, first, others) =>
    [first, ...others].some((other) => equals(value, other)),
  ),
  ne: fixed([wholeArg, wholeArg], (a, b) => !equals(a, b)),
  lt: fixed([wholeArg, wholeArg], isLess),
  le: fixed([wholeArg, wholeArg], (a, b) => isLess(a, b) || equals(a, b)),
  gt: fixed([wholeArg, wholeArg], (a, b) => !isLess(a, b) && !equals(a, b)),
  ge: fixed([wholeArg, wholeArg], (a, b) => !isLess(a, b)),
  len: fixed([anyArg], (value, { budget }) => {
    const length = lengthOf(value);
    if (!Array.isArray(value)) budget.spend(length);
    return BigInt(length);
  }),
  index: variadic([anyArg], wholeArg, (value, keys) => {
    if (isNil(value)) throw wrongType('a map or a list', value);
    return keys.reduce(itemAt, value);
  }),
  print: variadic([], wholeArg, sprint),
  println: variadic([], wholeArg, (values) => `${values.map((value) => formatValue(value)).join(' ')}\n`),
  printf: variadic([stringArg], wholeArg, (format, args, { budget }) => printf(format, args, budget)),
  urlquery: variadic([], wholeArg, (values) =>
    queryEscape(sprint(values.map((value) => value ?? '<no value>'))),
  ),
};

function equals(a: Value, b: Value): boolean {
  if (isNil(a) || isNil(b)) return isNil(a) && isNil(b);
  if (typeof a === 'boolean' && typeof b === 'boolean') return a === b;
  if (a instanceof Date && b instanceof Date) return a.getTime() === b.getTime();
  const [left, right] = comparable(a, b);
  return left === right;
}

function isLess(a: Value, b: Value): boolean {
  const [left, right] = comparable(a, b);
  return left < right;
}

type Ordered = string | number | bigint;

function comparable(a: Value, b: Value): [Ordered, Ordered] {
  if (isText(a) && isText(b)) return [String(a), String(b)];
  if (typeof a === 'bigint' && typeof b === 'bigint') return [a, b];
  if (a instanceof Float && b instanceof Float) return [a.value, b.value];
  const fix =
    typeof a === 'number' || typeof b === 'number' ? '. Convert the number with int or float64' : '';
  throw new InputError(`cannot compare ${describe(a)} with ${describe(b)}${fix}`);
}

function lengthOf(value: Value): number {
  if (isText(value)) return Buffer.byteLength(String(value));
  if (Array.isArray(value)) return value.length;
  if (isDict(value)) return Object.keys(value).length;
  throw wrongType('text, a list or a map', value);
}

function itemAt(container: Value, key: Value): Value {
  if (isDict(container)) {
    if (typeof key !== 'string') throw wrongType('text as the key of a map', key);
    return entryIn(container, key) ?? null;
  }
  if (!Array.isArray(container)) throw wrongType('a map or a list', container);
  if (typeof key !== 'bigint') throw wrongType('a whole number as the index of a list', key);
  if (key < 0 || key >= container.length)
    throw new InputError(`a list of ${container.length} has no item ${key}`);
  return container[Number(key)];
}

/** A space goes between two values of which neither is text. */
function sprint(values: Value[]): string {
  return values
    .map((value, n) => (n > 0 && !isText(value) && !isText(values[n - 1]) ? ' ' : '') + formatValue(value))
    .join('');
}

function queryEscape(value: string): string {
  return new URLSearchParams([['', value]]).toString().slice(1).replaceAll('*', '%2A').replaceAll('%7E', '~');
}
