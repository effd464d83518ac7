// The commonly used part of sprig, the library of functions that kwok and Helm give their templates.
import { InputError } from '../../../errors.js';
import { any, fixed, type Functions, text, truth, variadic } from '../function.js';
import { isTrue, typeOf, type Value } from '../values.js';
import { DICTS } from './dicts.js';
import { ENCODINGS } from './encodings.js';
import { LISTS } from './lists.js';
import { NUMBERS } from './numbers.js';
import { PATTERNS } from './patterns.js';
import { RANDOM } from './random.js';
import { TEXTS } from './texts.js';
import { TIMES } from './times.js';

/** These are left out on purpose. */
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
  default: variadic([any], any, (fallback, [value]) => (isTrue(value) ? value : fallback)),
  empty: fixed([any], (value) => !isTrue(value)),
  coalesce: variadic([], any, (values) => values.find(isTrue) ?? null),
  all: variadic([], any, (values) => values.every(isTrue)),
  any: variadic([], any, (values) => values.some(isTrue)),
  ternary: fixed([any, any, truth], (yes, no, condition) => (condition ? yes : no)),
  fail: fixed([text], (message) => {
    throw new InputError(message);
  }),
  kindOf: fixed([any], kindOf),
  kindIs: fixed([text, any], (kind, value) => kindOf(value) === kind),
  ...TEXTS,
  ...PATTERNS,
  ...NUMBERS,
  ...LISTS,
  ...DICTS,
  ...ENCODINGS,
  ...RANDOM,
  ...TIMES,
};
