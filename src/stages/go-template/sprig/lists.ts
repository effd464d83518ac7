import { isDeepStrictEqual } from 'node:util';
import { InputError } from '../../../errors.js';
import type { Budget } from '../budget.js';
import { any, fixed, type Functions, integer, list, variadic, whole } from '../function.js';
import { isNil, isTrue, type Value } from '../values.js';
import { textsOf } from './texts.js';

export const LISTS: Functions = {
  list: variadic([], any, (items) => items.map((item) => item ?? null)),
  first: fixed([list], (items) => items[0] ?? null),
  last: fixed([list], (items) => items.at(-1) ?? null),
  rest: fixed([list], (items) => items.slice(1)),
  initial: fixed([list], (items) => items.slice(0, -1)),
  append: fixed([list, any], (items, item) => [...items, item ?? null]),
  prepend: fixed([list, any], (items, item) => [item ?? null, ...items]),
  concat: variadic([], list, (lists) => lists.flat()),
  reverse: fixed([list], (items) => items.toReversed()),
  compact: fixed([list], (items) => items.filter(isTrue)),
  has: fixed(
    [any, any],
    (item, items, { budget }) => !isNil(items) && holds(list(items, budget), item, budget),
  ),
  without: variadic([list], any, (items, unwanted, { budget }) =>
    items.filter((item) => !holds(unwanted, item, budget)),
  ),
  uniq: fixed([list], (items, { budget }) =>
    items.filter((item, n) => !holds(items.slice(0, n), item, budget)),
  ),
  sortAlpha: fixed([whole], (items) => textsOf(items).sort()),
  slice: variadic([list], integer, (items, [from = 0, to = items.length]) => {
    if (items.length === 0) return null;
    if (from < 0 || from > to || to > items.length)
      throw new InputError(`${from} to ${to} is outside a list of ${items.length}`);
    return items.slice(from, to);
  }),
};

function holds(items: Value[], wanted: Value, budget: Budget): boolean {
  return items.some((item) => {
    budget.weigh(item);
    return isDeepStrictEqual(item ?? null, wanted ?? null);
  });
}
