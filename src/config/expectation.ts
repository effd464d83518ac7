import { InputError } from '../errors.js';
import { quote } from '../wording.js';

const TESTS = {
  '<': (found: number, bound: number) => found < bound,
  '<=': (found: number, bound: number) => found <= bound,
  '==': (found: number, bound: number) => found === bound,
  '>=': (found: number, bound: number) => found >= bound,
  '>': (found: number, bound: number) => found > bound,
};

/** A claim about one figure of a recording. */
export interface Expectation {
  text: string;
  path: string;
  holds: (found: number) => boolean;
}

/** `pods.pending == 0`. */
export function parseExpectation(text: string): Expectation {
  const [, path, operator, bound] =
    /^([^\s<=>]+)\s*(<=|>=|==|<|>)\s*(-?\d*\.?\d+)$/.exec(text.slice(0, 1000).trim()) ?? [];
  if (path === undefined || text.length > 1000) {
    throw new InputError(
      `expected PATH OP NUMBER, such as "pods.pending == 0", with <, <=, ==, >= or > and a number with no unit, but got ${quote(text)}`,
    );
  }
  return {
    text: `${path} ${operator ?? ''} ${bound ?? ''}`,
    path,
    holds: (found) => TESTS[operator as keyof typeof TESTS](found, Number(bound)),
  };
}
