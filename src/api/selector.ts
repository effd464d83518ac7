import { InputError } from '../errors.js';
import { quote } from '../message.js';
import { annotationKey } from './names.js';
import type { TextMap } from './object.js';

export type Selector = (map: TextMap | undefined) => boolean;

/** Kubernetes' label-selector syntax: `a=b,c!=d,e in (f,g),h notin (i),j,!k,l>1`. Empty matches all. */
export function parseSelector(text: string): Selector {
  const terms = text.trim() === '' ? [] : splitTerms(text).map((term) => parseTerm(term.trim()));
  return (map = {}) => terms.every(({ key, test }) => test(Object.hasOwn(map, key) ? map[key] : undefined));
}

interface Term {
  key: string;
  test: (value: string | undefined) => boolean;
}

const TERM = /^(!?)\s*([\w./-]+)(?:\s*(==?|!=|<|>)\s*([\w.-]*)|\s+(in|notin)\s*\(([\w\s.,-]*)\))?$/;

/** Commas inside parentheses belong to their term. */
function splitTerms(text: string): string[] {
  const terms: string[] = [];
  let [start, isInList] = [0, false];
  for (const { 0: sign, index } of text.matchAll(/[(),]/g)) {
    if (sign !== ',') isInList = sign === '(';
    else if (!isInList) {
      terms.push(text.slice(start, index));
      start = index + 1;
    }
  }
  return [...terms, text.slice(start)];
}

function parseTerm(text: string): Term {
  const [, not, key, sign, operand = '', word, list] = TERM.exec(text) ?? [];
  const operator = sign ?? word;
  if (key === undefined || (not && operator))
    throw new InputError(`${quote(text)} is not a selector such as app=web, tier!=db or zone in (a,b)`);
  annotationKey(key);
  if (operator === undefined) return { key, test: (value) => (value === undefined) === Boolean(not) };
  if (operator === '<' || operator === '>') {
    const bound = asInteger(operand);
    if (Number.isNaN(bound))
      throw new InputError(
        `${quote(text)}: ${operator} compares with a whole number, as in cores${operator}4`,
      );
    return { key, test: (value) => (operator === '<' ? asInteger(value) < bound : asInteger(value) > bound) };
  }
  const values: (string | undefined)[] = list?.split(',').map((item) => item.trim()) ?? [operand];
  const wanted = operator !== '!=' && operator !== 'notin';
  return { key, test: (value) => values.includes(value) === wanted };
}

function asInteger(text = ''): number {
  return /^-?\d+$/.test(text) ? Number(text) : NaN;
}
