import { InputError } from '../../../errors.js';
import { filterEntries, omit } from '../../../maps.js';
import { formatValue } from '../format.js';
import {
  anyArg,
  dictArg,
  fixed,
  type Functions,
  type Parameter,
  type GoFunction,
  stringArg,
  variadic,
  wholeArg,
  wrongType,
} from '../function.js';
import { copyOf, type Dict, entryIn, isDict, isNil, isTrue, sortedEntries, type Value } from '../values.js';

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

/** Not by assignment, to which `__proto__` is no key like any other. */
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
