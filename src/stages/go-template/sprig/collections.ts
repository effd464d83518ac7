import { isDeepStrictEqual } from 'node:util';
import { InputError } from '../../../errors.js';
import { filterEntries, omit } from '../../../maps.js';
import type { ExecutionBudget } from '../budget.js';
import { formatValue } from '../format.js';
import {
  anyArg,
  fixed,
  type Functions,
  intArg,
  listArg,
  variadic,
  wholeArg,
  dictArg,
  type Parameter,
  type GoFunction,
  stringArg,
  wrongType,
} from '../function.js';
import { isNil, isTrue, type Value, copyOf, type Dict, entryIn, isDict, sortedEntries } from '../values.js';
import { textsOf } from './texts.js';

/** A map, all of which the function reads. */
const wholeDict: Parameter<Dict> = (value, budget) => dictArg(wholeArg(value, budget), budget);

const mutating = (declared: GoFunction): GoFunction => ({ ...declared, mutates: true });

export const DICTS: Functions = {
  dict: variadic([], anyArg, (values, { budget }) => {
    const made: Dict = {};
    for (let n = 0; n < values.length; n += 2)
      put(made, formatValue(wholeArg(values[n], budget)), n + 1 < values.length ? values[n + 1] : '');
    return made;
  }),
  get: fixed([dictArg, stringArg], (map, key) => (Object.hasOwn(map, key) ? map[key] : '')),
  hasKey: fixed([dictArg, stringArg], (map, key) => Object.hasOwn(map, key)),
  // Go gives keys and values in any order. Here it is always the same.
  keys: variadic([], wholeDict, (maps) => maps.flatMap((map) => Object.keys(map).sort())),
  values: fixed([wholeDict], (map) => sortedEntries(map).map(([, value]) => value)),
  pluck: variadic([stringArg], dictArg, (key, maps) =>
    maps.filter((map) => Object.hasOwn(map, key)).map((map) => map[key]),
  ),
  pick: variadic([wholeDict], stringArg, (map, keys) => filterEntries(map, (key) => keys.includes(key))),
  omit: variadic([wholeDict], stringArg, omit),
  dig: variadic([], anyArg, (args, { budget }) => {
    if (args.length < 3) throw new InputError('expected keys, a default and a map');
    const keys = args.slice(0, -2).map((key) => stringArg(key, budget));
    return dig(args.at(-1), keys, args.at(-2));
  }),
  deepCopy: fixed([wholeArg], copyOf),
  set: mutating(fixed([dictArg, stringArg, anyArg], put)),
  unset: mutating(
    fixed([dictArg, stringArg], (map, key) => {
      Reflect.deleteProperty(map, key);
      return map;
    }),
  ),
  merge: mutating(variadic([dictArg], wholeDict, (target, sources) => merge(target, sources, false))),
  mergeOverwrite: mutating(variadic([dictArg], wholeDict, (target, sources) => merge(target, sources, true))),
};

/** Sets a key. Plain assignment would treat `__proto__` specially. */
function put(map: Dict, key: string, value: Value): Dict {
  return Object.defineProperty(map, key, {
    value: value ?? null,
    enumerable: true,
    writable: true,
    configurable: true,
  });
}

function dig(start: Value, keys: string[], fallback: Value): Value {
  let value = start;
  for (const key of keys) {
    if (!isDict(value)) throw wrongType('a map', value);
    if (!Object.hasOwn(value, key)) return fallback;
    value = value[key];
  }
  return value;
}

function merge(target: Dict, sources: Dict[], overwrites: boolean): Dict {
  // A copy, because the target may be part of a source, and would then grow while it is read.
  for (const [key, value] of sources.flatMap((source) => Object.entries(copyOf(source) as Dict))) {
    const old = entryIn(target, key);
    if (isDict(old) && isDict(value)) merge(old, [value], overwrites);
    else if (overwrites || !(isTrue(old) || isNil(value))) put(target, key, value);
  }
  return target;
}

export const LISTS: Functions = {
  list: variadic([], anyArg, (items) => items.map((item) => item ?? null)),
  first: fixed([listArg], (items) => items[0] ?? null),
  last: fixed([listArg], (items) => items.at(-1) ?? null),
  rest: fixed([listArg], (items) => items.slice(1)),
  initial: fixed([listArg], (items) => items.slice(0, -1)),
  append: fixed([listArg, anyArg], (items, item) => [...items, item ?? null]),
  prepend: fixed([listArg, anyArg], (items, item) => [item ?? null, ...items]),
  concat: variadic([], listArg, (lists) => lists.flat()),
  reverse: fixed([listArg], (items) => items.toReversed()),
  compact: fixed([listArg], (items) => items.filter(isTrue)),
  has: fixed(
    [anyArg, anyArg],
    (item, items, { budget }) => !isNil(items) && holds(listArg(items, budget), item, budget),
  ),
  without: variadic([listArg], anyArg, (items, unwanted, { budget }) =>
    items.filter((item) => !holds(unwanted, item, budget)),
  ),
  uniq: fixed([listArg], (items, { budget }) =>
    items.filter((item, n) => !holds(items.slice(0, n), item, budget)),
  ),
  sortAlpha: fixed([wholeArg], (items) => textsOf(items).sort()),
  slice: variadic([listArg], intArg, (items, [from = 0, to = items.length]) => {
    if (items.length === 0) return null;
    if (from < 0 || from > to || to > items.length)
      throw new InputError(`${from} to ${to} is outside a list of ${items.length}`);
    return items.slice(from, to);
  }),
};

function holds(items: Value[], wanted: Value, budget: ExecutionBudget): boolean {
  return items.some((item) => {
    budget.weigh(item);
    return isDeepStrictEqual(item ?? null, wanted ?? null);
  });
}
