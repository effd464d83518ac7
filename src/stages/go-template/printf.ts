// Go's fmt.Sprintf. A verb that does not suit its argument is no error there: it prints as `%!d(string=x)`.
import type { ExecutionBudget } from './budget.js';
import { formatFloat, formatValue, goQuote } from './format.js';
import { Float, isNil, isText, typeOf, type Value } from './values.js';

interface Directive {
  flags: string;
  width: number;
  precision?: number;
  verb: string;
}

const DIRECTIVES = /%([-+# 0]*)(\d*)(?:\.(\d*))?(?:\[(\d+)\])?(.?)/gsu;
/** The most decimals that JavaScript prints. */
const MOST_DECIMALS = 100;

export function printf(format: string, args: Value[], budget: ExecutionBudget): string {
  let next = 0;
  let isReordered = false as boolean;
  const replace = (
    _: string,
    flags: string,
    width: string,
    precision?: string,
    index?: string,
    verb = '',
  ): string => {
    if (verb === '') return '%!(NOVERB)';
    if (verb === '%') return '%';
    if (index !== undefined) {
      isReordered = true;
      if (Number(index) < 1 || Number(index) > args.length) return `%!${verb}(BADINDEX)`;
      next = Number(index) - 1;
    }
    if (next >= args.length) return `%!${verb}(MISSING)`;
    const directive = {
      flags,
      width: Number(width),
      precision: precision === undefined ? undefined : Number(precision),
      verb,
    };
    const value = args[next++];
    budget.weigh(value);
    if (verb === 'T') return pad(typeOf(value), directive);
    return formatValue(value, (leaf) => {
      budget.spend(directive.width + (directive.precision ?? 0));
      return formatLeaf(leaf, directive) ?? complain(leaf, directive);
    });
  };
  const text = format.replace(DIRECTIVES, replace);
  const extra = isReordered ? [] : args.slice(next);
  const typed = (value: Value): string => (isNil(value) ? '<nil>' : `${typeOf(value)}=${formatValue(value)}`);
  return extra.length === 0 ? text : `${text}%!(EXTRA ${extra.map(typed).join(', ')})`;
}

function complain(value: Value, directive: Directive): string {
  const shown = isNil(value)
    ? '<nil>'
    : `${typeOf(value)}=${formatLeaf(value, { ...directive, verb: 'v' }) ?? ''}`;
  return `%!${directive.verb}(${shown})`;
}

function formatLeaf(value: Value, directive: Directive): string | undefined {
  const { verb } = directive;
  if (isText(value)) return formatText(String(value), directive);
  if (typeof value === 'bigint') return formatInteger(value, directive);
  if (value instanceof Float) return formatDecimal(value.value, directive);
  const suits =
    verb === 'v' || (verb === 't' && typeof value === 'boolean') || (verb === 's' && value instanceof Date);
  return suits ? pad(formatValue(value), directive) : undefined;
}

function formatText(text: string, directive: Directive): string | undefined {
  const { verb, precision } = directive;
  if (verb === 'x' || verb === 'X')
    return pad(inCaseOf(verb, Buffer.from(text).subarray(0, precision).toString('hex')), directive);
  const kept = precision === undefined ? text : Array.from(text).slice(0, precision).join('');
  if (verb === 'q') return pad(goQuote(kept), directive);
  return verb === 's' || verb === 'v' ? pad(kept, directive) : undefined;
}

const BASES: Record<string, number> = { v: 10, d: 10, b: 2, o: 8, x: 16, X: 16 };
const PREFIXES: Record<string, string> = { b: '0b', o: '0', x: '0x', X: '0X' };

function formatInteger(number: bigint, directive: Directive): string | undefined {
  const { verb, flags, precision } = directive;
  if (verb === 'c')
    return pad(String.fromCodePoint(number < 0 || number > 0x10ffff ? 0xfffd : Number(number)), directive);
  const base = BASES[verb];
  if (base === undefined) return undefined;
  const digits = inCaseOf(verb, (number < 0 ? -number : number).toString(base)).padStart(precision ?? 0, '0');
  const prefix = flags.includes('#') ? (PREFIXES[verb] ?? '') : '';
  const padding = precision === undefined ? directive : { ...directive, flags: flags.replaceAll('0', '') };
  return padNumber(`${number < 0 ? '-' : ''}${prefix}${digits}`, padding);
}

function formatDecimal(number: number, directive: Directive): string | undefined {
  const { verb, precision } = directive;
  const style = verb === 'v' ? 'g' : verb.toLowerCase();
  if (style !== 'e' && style !== 'f' && style !== 'g') return undefined;
  const digits = formatFloat(number, style, precision && Math.min(precision, MOST_DECIMALS));
  return padNumber(inCaseOf(verb, digits), directive);
}

function inCaseOf(verb: string, digits: string): string {
  return verb === verb.toUpperCase() ? digits.toUpperCase() : digits;
}

/** Zeros go between the sign and the digits. */
function padNumber(number: string, directive: Directive): string {
  const { flags, width, verb } = directive;
  const plus = flags.includes('+') && verb !== 'v' ? '+' : flags.includes(' ') ? ' ' : '';
  const [sign, digits] = /^[+-]/.test(number) ? [number.charAt(0), number.slice(1)] : [plus, number];
  const padsWithZeros = flags.includes('0') && !flags.includes('-');
  return pad(sign + digits.padStart(padsWithZeros ? width - sign.length : 0, '0'), directive);
}

function pad(text: string, { flags, width }: Directive): string {
  const missing = width === 0 ? 0 : Math.max(width - Array.from(text).length, 0);
  return flags.includes('-')
    ? text + ' '.repeat(missing)
    : (flags.includes('0') ? '0' : ' ').repeat(missing) + text;
}
