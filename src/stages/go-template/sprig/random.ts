// These draw from the surroundings, so that they follow a seed.
import { v4 } from 'uuid';
import { InputError } from '../../../errors.js';
import { fixed, type Functions, intArg, type GoFunction } from '../function.js';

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
