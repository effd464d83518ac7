import { InputError } from '../../../errors.js';
import { filterEntries, omit } from '../../../maps.js';
import { formatValue } from '../format.js';
import {
  any,
  dict,
  fixed,
  type Functions,
  type Parameter,
  type TemplateFunction,
  text,
  variadic,
  whole,
  wrongType,
} from '../function.js';
import { copyOf, type Dict, entryIn, isDict, isNil, isTrue, sortedEntries, type Value } from '../values.js';

/** A map, all of which the function reads. */
const wholeDict: Parameter<Dict> = (value, budget) => dict(whole(value, budget), budget);

const mutating = (declared: TemplateFunction): TemplateFunction => ({ ...declared, mutates: true });

export const DICTS: Functions = {
  dict: variadic([], any, (values, { budget }) => {
    const made: Dict = {};
    for (let n = 0; n < values.length; n += 2)
      put(made, formatValue(whole(values[n], budget)), n + 1 < values.length ? values[n + 1] : '');
    return made;
  }),
  get: fixed([dict, text], (map, key) => (Object.hasOwn(map, key) ? map[key] : '')),
  hasKey: fixed([dict, text], (map, key) => Object.hasOwn(map, key)),
  // Go gives keys and values in any order. Here it is always the same.
  keys: variadic([], wholeDict, (maps) => maps.flatMap((map) => Object.keys(map).sort())),
  values: fixed([wholeDict], (map) => sortedEntries(map).map(([, value]) => value)),
  pluck: variadic([text], dict, (key, maps) =>
    maps.filter((map) => Object.hasOwn(map, key)).map((map) => map[key]),
  ),
  pick: variadic([wholeDict], text, (map, keys) => filterEntries(map, (key) => keys.includes(key))),
  omit: variadic([wholeDict], text, omit),
  dig: variadic([], any, (args, { budget }) => {
    if (args.length < 3) throw new InputError('expected keys, a default and a map');
    const keys = args.slice(0, -2).map((key) => text(key, budget));
    return dig(args.at(-1), keys, args.at(-2));
  }),
  deepCopy: fixed([whole], copyOf),
  set: mutating(fixed([dict, text, any], put)),
  unset: mutating(
    fixed([dict, text], (map, key) => {
      Reflect.deleteProperty(map, key);
      return map;
    }),
  ),
  merge: mutating(variadic([dict], wholeDict, (target, sources) => merge(target, sources, false))),
  mergeOverwrite: mutating(variadic([dict], wholeDict, (target, sources) => merge(target, sources, true))),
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
