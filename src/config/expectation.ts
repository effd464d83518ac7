import { quantityAsNumber } from '../api/quantity.js';
import { InputError } from '../errors.js';
import { quote } from '../message.js';
import { duration, percentage } from '../yaml/scalars.js';

const OPERATORS = {
  '<': (found: number, bound: number) => found < bound,
  '<=': (found: number, bound: number) => found <= bound,
  '==': (found: number, bound: number) => found === bound,
  '>=': (found: number, bound: number) => found >= bound,
  '>': (found: number, bound: number) => found > bound,
};

const SYNTAX =
  /^([^\s<=>]+)\s*(<=|>=|==|<|>)\s*(?:(baseline)(?:\s*([-+])\s*(\d*\.?\d[\w.%]*))?|(-?\d*\.?\d[\w.%]*))$/;

/** A claim about one figure of a result. */
export interface Expectation {
  text: string;
  path: string;
  usesBaseline: boolean;
  /** Skip this expectation for a result that lacks the figure. Any other expectation is missed then. */
  isOptional?: boolean;
  holds: (found: number, baseline: number) => boolean;
}

/** Reads `pods.pending == 0`, `startSeconds.p99 < 500ms` or `startSeconds.p99 <= baseline + 10%`. */
export function parseExpectation(text: string): Expectation {
  const [, path, operator = '', baseline, sign, margin = '0', bound] =
    SYNTAX.exec(text.slice(0, 1000).trim()) ?? [];
  if (path === undefined || text.length > 1000)
    throw new InputError(
      `expected PATH OP VALUE, such as "pods.pending == 0" or "startSeconds.p99 <= baseline + 10%", with <, <=, ==, >= or >, but got ${quote(text)}`,
    );
  const isRelative = /^[\d.]+%$/.test(margin);
  const amount = isRelative ? parseFloat(margin) / 100 : parseAmount(bound ?? margin, path);
  const boundFor = (earlier: number): number =>
    baseline ? earlier + (sign === '-' ? -1 : 1) * amount * (isRelative ? earlier : 1) : amount;
  return {
    text: `${path} ${operator} ${bound ?? (sign ? `baseline ${sign} ${margin}` : 'baseline')}`,
    path,
    usesBaseline: baseline !== undefined,
    // In binary fractions, 0.7 + 10% is a little less than 0.77.
    holds: (found, earlier) =>
      OPERATORS[operator as keyof typeof OPERATORS](found, Number(boundFor(earlier).toPrecision(12))),
  };
}

/** The unit of a figure follows from its path. */
export function unitOf(path: string): 'seconds' | 'share' | 'bytes' | 'count' {
  // By Prometheus' convention, the name of a program's own metric has its unit.
  const [, series] = /(?:^|\.)processes\.[^.]+\.metrics\.([^.]+)/.exec(path) ?? [];
  if (series !== undefined)
    return (
      (!path.endsWith('.count') &&
        (/_(seconds|bytes)(_total)?$/.exec(series)?.[1] as 'seconds' | 'bytes' | undefined)) ||
      'count'
    );
  if (/(Bytes(\.(start|peak|end))?|[bB]ytesPerObject)$/.test(path)) return 'bytes';
  if (/(^|\.)allocation\./.test(path)) return 'share';
  return /(^|\.)(seconds|(makespan|cpu|restart)Seconds|secondsBelow|p\d+|max)$/.test(path)
    ? 'seconds'
    : 'count';
}

/** The figure decides what a suffix means, since `5m` is both a duration and a quantity. */
function parseAmount(text: string, path: string): number {
  const unit = unitOf(path);
  // A forgotten % would make an upper bound that always holds.
  if (unit === 'share' && Number(text) >= 10)
    throw new InputError(`${quote(path)} is a share of 1. Write ${text}% or ${Number(text) / 100}`);
  if (/^-?\d*\.?\d+$/.test(text)) return Number(text);
  if (unit === 'seconds' || path.endsWith('Seconds')) return duration(text) / 1000;
  if (unit === 'share') return percentage(text);
  if (/\d([kMGT]|[KMGT]i)$/.test(text)) return quantityAsNumber(text);
  throw new InputError(`${quote(path)} takes a number such as 5000, 5k or 512Mi, but got ${quote(text)}`);
}
