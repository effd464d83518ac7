import { v4 as uuid } from 'uuid';
import { nthHost, nthSubnet, parseRange } from '../api/addresses.js';
import { InputError } from '../errors.js';
import { LIMITS } from '../limits.js';
import { quote } from '../message.js';
import { fractionOf } from '../random.js';
import { type Distribution, exponential, logNormal, weighted, zipf } from '../stats/distributions.js';

/** The next bytes of this object's seeded random stream. */
export type Draw = () => Buffer;

export interface TemplateFunction {
  /** The least and the most arguments. */
  arity: [number, number];
  /** Whether an argument may be a variable that is not set. */
  lenient?: boolean;
  call: (args: unknown[], draw: Draw) => unknown;
}

const fold = (combine: (a: number, b: number) => number): TemplateFunction => ({
  arity: [2, Infinity],
  call(args) {
    const result = args.map(asNumber).reduce((a, b) => combine(a, b));
    if (!Number.isFinite(result)) throw new InputError('division by zero, or a result too large');
    return result;
  },
});

const compare = (holds: (a: number, b: number) => boolean): TemplateFunction => ({
  arity: [2, 2],
  call: ([a, b]) => holds(asNumber(a), asNumber(b)),
});

/** The helpers that templates can call. docs/templates.md lists them. */
export const FUNCTIONS = new Map<string, TemplateFunction>(
  Object.entries({
    add: fold((a, b) => a + b),
    sub: fold((a, b) => a - b),
    mul: fold((a, b) => a * b),
    div: fold((a, b) => Math.floor(a / b)),
    mod: fold(modulo),
    round: { arity: [1, 1], call: ([value]) => Math.round(asNumber(value)) },
    min: fold(Math.min),
    max: fold(Math.max),

    eq: { arity: [2, 2], call: ([a, b]) => asText(a) === asText(b) },
    ne: { arity: [2, 2], call: ([a, b]) => asText(a) !== asText(b) },
    lt: compare((a, b) => a < b),
    le: compare((a, b) => a <= b),
    gt: compare((a, b) => a > b),
    ge: compare((a, b) => a >= b),
    and: { arity: [2, Infinity], call: (args) => args.every(isTrue) },
    or: { arity: [2, Infinity], call: (args) => args.some(isTrue) },
    not: { arity: [1, 1], call: ([value]) => !isTrue(value) },

    default: {
      arity: [2, Infinity],
      lenient: true,
      call: (args) => args.find((value) => (value ?? '') !== '') ?? args.at(-1),
    },
    pad: {
      arity: [2, 3],
      call: ([value, width, fill = 0]) => asText(value).padStart(asSize(width), asText(fill)),
    },
    concat: { arity: [1, Infinity], call: (args) => args.map(asText).join('') },

    list: { arity: [1, Infinity], call: (args) => args },
    range: { arity: [1, 1], call: ([length]) => Array.from({ length: asSize(length) }, (_, n) => n) },
    pick: { arity: [2, 2], call: ([list, n]) => pick(asList(list), asInteger(n)) },
    lookup: { arity: [2, 2], call: ([container, key]) => ownField(container, asText(key)) },

    address: { arity: [2, 2], call: ([range, n]) => nthHost(parseRange(asText(range)), asInteger(n)) },
    subnet: {
      arity: [3, 3],
      call: ([range, prefix, n]) => nthSubnet(parseRange(asText(range)), asInteger(prefix), asInteger(n)),
    },

    random: { arity: [0, 0], call: (_, draw) => fraction(draw) },
    randomInt: { arity: [2, 2], call: ([min, max], draw) => between(asInteger(min), asInteger(max), draw) },
    randomPick: {
      arity: [1, 1],
      call: ([list], draw) => pick(asList(list), between(0, asList(list).length - 1, draw)),
    },
    uuid: { arity: [0, 0], call: (_, draw) => uuid({ random: draw().subarray(0, 16) }) },

    weighted: { arity: [2, Infinity], call: (args, draw) => sample(weighted(choicesOf(args)), draw) },
    zipf: { arity: [2, 2], call: ([n, s], draw) => sample(zipf(asInteger(n), asNumber(s)), draw) },
    logNormal: {
      arity: [2, 2],
      call: ([median, sigma], draw) => shorten(sample(logNormal(asNumber(median), asNumber(sigma)), draw)),
    },
    exponential: {
      arity: [1, 1],
      call: ([mean], draw) => shorten(sample(exponential(asNumber(mean)), draw)),
    },
  } satisfies Record<string, TemplateFunction>),
);

export function asText(value: unknown): string {
  if (typeof value === 'string') return value;
  if (typeof value === 'number' || typeof value === 'boolean') return String(value);
  if (value === null) return '';
  throw new InputError(`${Array.isArray(value) ? 'a list' : 'a map'} cannot stand in text`);
}

/** Reads a field of the container itself, and never one of its prototype. */
export function ownField(container: unknown, key: string): unknown {
  const isContainer = typeof container === 'object' && container !== null;
  return isContainer && Object.hasOwn(container, key)
    ? (container as Record<string, unknown>)[key]
    : undefined;
}

function asNumber(value: unknown): number {
  if (typeof value === 'number') return value;
  if (typeof value === 'string' && /^-?\d+(\.\d+)?$/.test(value)) return Number(value);
  throw new InputError(`expected a number, but got ${quote(asText(value))}`);
}

function asInteger(value: unknown): number {
  const number = asNumber(value);
  if (!Number.isSafeInteger(number)) throw new InputError(`expected a whole number, but got ${number}`);
  return number;
}

function asSize(value: unknown): number {
  const size = asInteger(value);
  if (size < 0 || size > LIMITS.templateSteps)
    throw new InputError(`expected a size from 0 to the limit of ${LIMITS.templateSteps}, but got ${size}`);
  return size;
}

/** Text counts as a list with commas, since that is all that `--set` can give. */
function asList(value: unknown): unknown[] {
  const list: unknown[] = Array.isArray(value) ? value : asText(value).split(',');
  if (list.length === 0) throw new InputError('the list is empty');
  return list;
}

function isTrue(value: unknown): boolean {
  return Array.isArray(value) ? value.length > 0 : Boolean(value);
}

function modulo(a: number, b: number): number {
  return ((a % b) + b) % b;
}

function pick(list: unknown[], n: number): unknown {
  return list[modulo(n, list.length)];
}

function fraction(draw: Draw): number {
  return fractionOf(draw());
}

/** Takes one draw, however many numbers the distribution needs, so that its parameters do not change later values. */
function sample<T>(distribution: Distribution<T>, draw: Draw): T {
  return distribution(draw().toString('base64'));
}

/** Keeps six digits. The last digits of a logarithm may differ from one machine to the next. */
function shorten(value: number): number {
  return Number(value.toPrecision(6));
}

function choicesOf(args: unknown[]): { value: unknown; weight: number }[] {
  if (args.length % 2 > 0)
    throw new InputError('give a weight after each value, as in weighted "small" 80 "large" 20');
  return args.flatMap((value, n) => (n % 2 === 0 ? { value, weight: asNumber(args[n + 1]) } : []));
}

function between(min: number, max: number, draw: Draw): number {
  if (max < min) throw new InputError(`${min} is more than ${max}`);
  return min + Math.floor(fraction(draw) * (max - min + 1));
}
