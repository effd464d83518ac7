// Values as Go's fmt and encoding/json print them.
import { ESCAPES } from './literals.js';
import { Float, isDict, isNil, sortedEntries, toPlainData, type Value } from './values.js';

/** As `%v`. Inside a list or a map, `leaf` prints what is neither. */
export function formatValue(value: Value, leaf: (value: Value) => string = formatLeaf): string {
  const part = (inner: Value): string => (isNil(inner) ? '<nil>' : formatValue(inner, leaf));
  if (Array.isArray(value)) return `[${value.map(part).join(' ')}]`;
  if (!isDict(value)) return leaf(value);
  const entries = sortedEntries(value).map(([key, inner]) => `${leaf(key)}:${part(inner)}`);
  return `map[${entries.join(' ')}]`;
}

function formatLeaf(value: Value): string {
  if (value instanceof Float) return formatFloat(value.value, 'g');
  if (value instanceof Date)
    return value
      .toISOString()
      .replace('T', ' ')
      .replace(/\.?0*Z$/, ' +0000 UTC');
  return typeof value === 'object' || value === undefined ? '<nil>' : String(value);
}

/** As strconv.FormatFloat. Without a precision, `g` takes as many digits as tell the number from its neighbours. */
export function formatFloat(number: number, style: 'e' | 'f' | 'g', precision?: number): string {
  if (!Number.isFinite(number)) return Number.isNaN(number) ? 'NaN' : number > 0 ? '+Inf' : '-Inf';
  if (number < 0 || Object.is(number, -0)) return `-${formatFloat(-number, style, precision)}`;
  if (style === 'f') return toFixed(number, precision ?? 6);
  if (style === 'e') return number.toExponential(precision ?? 6).replace(/(?<=e.)\d$/, '0$&');
  const [mantissa = '', power] = number.toExponential(precision && precision - 1).split('e');
  const digits = mantissa.replace('.', '').replace(/0+$/, '').length || 1;
  const isPlain = Number(power) >= -4 && Number(power) < (precision === undefined ? 6 : precision || 1);
  const rounded = Number(`${mantissa}e${Number(power)}`);
  return isPlain
    ? toFixed(rounded, Math.max(digits - 1 - Number(power), 0))
    : formatFloat(rounded, 'e', digits - 1);
}

/** Unlike JavaScript, Go rounds an exact half to the even digit, and never turns to an exponent. */
function toFixed(number: number, decimals: number): string {
  if (number >= 1e21) return BigInt(number).toString() + (0).toFixed(decimals).slice(1);
  const exact = number.toFixed(100);
  const cut = exact.length - 100 + decimals;
  const kept = exact.slice(0, decimals > 0 ? cut : cut - 1);
  return /^50*$/.test(exact.slice(cut)) && /[02468]$/.test(kept) ? kept : number.toFixed(decimals);
}

const LETTERS = new Map(
  Object.entries({ ...ESCAPES, '"': '"' }).map(([letter, text]) => [text, `\\${letter}`]),
);

/** As `%q`. */
export function goQuote(text: string): string {
  const escaped = text.replace(/["\\]|[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/gu, (character) => {
    const code = character.codePointAt(0) ?? 0;
    const [letter, width] = code < 0x80 ? ['x', 2] : code < 0x10000 ? ['u', 4] : ['U', 8];
    return LETTERS.get(character) ?? `\\${letter}${code.toString(16).padStart(width, '0')}`;
  });
  return `"${escaped}"`;
}

/** As json.Marshal, which escapes what is special in HTML. */
export function toJson(value: Value): string {
  if (typeof value === 'bigint') return String(value);
  if (Array.isArray(value)) return `[${value.map(toJson).join()}]`;
  if (isDict(value))
    return `{${sortedEntries(value)
      .map(([key, part]) => `${toJson(key)}:${toJson(part)}`)
      .join()}}`;
  return JSON.stringify(toPlainData(value)).replace(
    /[<>&\u2028\u2029]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
