import { isDeepStrictEqual } from 'node:util';
import { InputError } from '../../../errors.js';
import type { ExecutionBudget } from '../budget.js';
import { anyArg, fixed, type Functions, intArg, listArg, variadic, wholeArg } from '../function.js';
import { isNil, isTrue, type Value } from '../values.js';
import { textsOf } from './texts.js';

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
