// The commonly used part of sprig, the library of functions that kwok and Helm give their templates.
import { InputError } from '../../../errors.js';
import { anyArg, fixed, type Functions, stringArg, boolArg, variadic } from '../function.js';
import { isTrue, typeOf, type Value } from '../values.js';
import { DICTS, LISTS } from './collections.js';
import { NUMBERS, RANDOM } from './numbers.js';
import { PATTERNS } from './patterns.js';
import { ENCODINGS, TEXTS } from './texts.js';
import { TIMES } from './times.js';

/** The functions of sprig that read this machine, which are left out on purpose. */
export const READS_THIS_MACHINE = ['env', 'expandenv', 'getHostByName'];

const KINDS: Record<string, string> = {
  '<nil>': 'invalid',
  'json.Number': 'string',
  '[]interface {}': 'slice',
  'map[string]interface {}': 'map',
  'time.Time': 'struct',
};

const kindOf = (value: Value): string => KINDS[typeOf(value)] ?? typeOf(value);

export const SPRIG: Functions = {
  default: variadic([anyArg], anyArg, (fallback, [value]) => (isTrue(value) ? value : fallback)),
  empty: fixed([anyArg], (value) => !isTrue(value)),
  coalesce: variadic([], anyArg, (values) => values.find(isTrue) ?? null),
  all: variadic([], anyArg, (values) => values.every(isTrue)),
  any: variadic([], anyArg, (values) => values.some(isTrue)),
  ternary: fixed([anyArg, anyArg, boolArg], (yes, no, condition) => (condition ? yes : no)),
  fail: fixed([stringArg], (message) => {
    throw new InputError(message);
  }),
  kindOf: fixed([anyArg], kindOf),
  kindIs: fixed([stringArg, anyArg], (kind, value) => kindOf(value) === kind),
  ...TEXTS,
  ...PATTERNS,
  ...NUMBERS,
  ...LISTS,
  ...DICTS,
  ...ENCODINGS,
  ...RANDOM,
  ...TIMES,
};
