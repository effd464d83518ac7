// Sprig reads what is not a number as 0.
import { v4 } from 'uuid';
import { InputError } from '../../../errors.js';
import {
  fixed,
  type Functions,
  intArg,
  type GoFunction,
  type Parameter,
  stringArg,
  variadic,
} from '../function.js';
import { numberLiteral } from '../literals.js';
import { Float, isText, type Value } from '../values.js';

const int: Parameter<bigint> = (value, budget) => {
  const number = isText(value) ? numberLiteral(stringArg(String(value), budget).replace(/\.0+$/, '')) : value;
  if (typeof number === 'bigint') return number;
  if (value instanceof Float && Number.isFinite(value.value))
    return BigInt.asIntN(64, BigInt(Math.trunc(value.value)));
  return value === true ? 1n : 0n;
};

const float: Parameter<number> = (value, budget) => {
  if (value instanceof Float) return value.value;
  if (typeof value !== 'string') return typeof value === 'object' ? 0 : Number(value ?? 0);
  return /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(stringArg(value, budget)) ? Number(value) : 0;
};

const wrapped = (number: bigint): bigint => BigInt.asIntN(64, number);

export const NUMBERS: Functions = {
  int: fixed([int], (number) => number),
  int64: fixed([int], (number) => number),
  float64: fixed([float], (number) => new Float(number)),
  atoi: fixed([stringArg], (value) => (/^[+-]?\d{1,18}$/.test(value) ? BigInt(value) : 0n)),
  add: variadic([], int, (terms) => wrapped(terms.reduce((sum, term) => sum + term, 0n))),
  add1: fixed([int], (number) => wrapped(number + 1n)),
  sub: fixed([int, int], (a, b) => wrapped(a - b)),
  mul: variadic([int], int, (first, others) =>
    others.reduce((product, factor) => wrapped(product * factor), first),
  ),
  div: fixed([int, int], (a, b) => a / divisor(b)),
  mod: fixed([int, int], (a, b) => a % divisor(b)),
  max: variadic([int], int, (first, others) => others.reduce((a, b) => (b > a ? b : a), first)),
  min: variadic([int], int, (first, others) => others.reduce((a, b) => (b < a ? b : a), first)),
  addf: variadic([], float, (terms) => decimal(terms.reduce((sum, term) => sum + term, 0))),
  subf: variadic([float], float, (first, others) => decimal(others.reduce((a, b) => a - b, first))),
  mulf: variadic([float], float, (first, others) => decimal(others.reduce((a, b) => a * b, first))),
  divf: variadic([float], float, (first, others) => decimal(others.reduce((a, b) => a / divisor(b), first))),
  maxf: variadic([float], float, (first, others) => new Float(Math.max(first, ...others))),
  minf: variadic([float], float, (first, others) => new Float(Math.min(first, ...others))),
  floor: fixed([float], (number) => new Float(Math.floor(number))),
  ceil: fixed([float], (number) => new Float(Math.ceil(number))),
  round: fixed([float, intArg], (number, places) => {
    const scaled = number * 10 ** places;
    return new Float((scaled % 1 >= 0.5 ? Math.ceil(scaled) : Math.floor(scaled)) / 10 ** places);
  }),
  until: fixed([intArg], (stop, { budget }) => {
    budget.spend(Math.abs(stop));
    return series(0, stop, stop < 0 ? -1 : 1);
  }),
  untilStep: fixed([intArg, intArg, intArg], (start, stop, step, { budget }) => {
    budget.spend(step === 0 ? 0 : (stop - start) / step);
    return series(start, stop, step);
  }),
};

function divisor<T extends number | bigint>(number: T): T {
  if (Number(number) === 0) throw new InputError('division by zero');
  return number;
}

/** Sprig computes these in decimal, so that 0.1 and 0.2 make 0.3. */
function decimal(number: number): Float {
  const rounded = Number(number.toPrecision(15));
  const endsEarly = rounded === Number(number.toPrecision(13));
  return new Float((endsEarly ? rounded : number) || 0);
}

function series(start: number, stop: number, step: number): Value[] {
  const length = step === 0 ? 0 : Math.ceil((stop - start) / step);
  return Array.from({ length }, (_, n) => BigInt(start + n * step));
}

// The random functions below draw from the call's context, so that they follow a seed.

const DIGITS = '0123456789';
const LETTERS = 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ';
/** A draw costs about as much as handling this many characters. */
const DRAW_WORK = 100;

export const RANDOM: Functions = {
  randAlpha: textFrom(LETTERS),
  randNumeric: textFrom(DIGITS),
  randAlphaNum: textFrom(LETTERS + DIGITS),
  randInt: fixed([intArg, intArg], (least, bound, { context, budget }) => {
    if (bound <= least) throw new InputError(`no number is at least ${least} and less than ${bound}`);
    budget.spend(DRAW_WORK);
    return BigInt(least + Math.floor(context.random() * (bound - least)));
  }),
  uuidv4: fixed([], ({ context, budget }) => {
    budget.spend(16 * DRAW_WORK);
    return v4({ random: Uint8Array.from({ length: 16 }, () => context.random() * 256) });
  }),
};

function textFrom(alphabet: string): GoFunction {
  return fixed([intArg], (length, { context, budget }) => {
    budget.spend(length * DRAW_WORK);
    return Array.from({ length }, () => alphabet.charAt(context.random() * alphabet.length)).join('');
  });
}
