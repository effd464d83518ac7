// Go's literals, from the text that spells them. Each gives nothing if the text is malformed.
import { Float } from './values.js';

export function numberLiteral(text: string): bigint | Float | undefined {
  const [, sign, digits = ''] = /^([+-]?)(.*)$/.exec(text.replace(/(?<=\w)_(?=[\da-f])/gi, '')) ?? [];
  if (/^(0x[\da-f]+|0o?[0-7]+|0b[01]+|0|[1-9]\d*)$/i.test(digits)) {
    const whole = BigInt(digits.replace(/^0(?=\d)/, '0o')) * (sign === '-' ? -1n : 1n);
    return BigInt.asIntN(64, whole) === whole ? whole : undefined;
  }
  const isDecimal = /^(\d+\.\d*|\.\d+|\d+(?=e))(e[+-]?\d+)?$/i.test(digits) && Number(digits) < Infinity;
  return isDecimal ? new Float(Number(digits) * (sign === '-' ? -1 : 1)) : undefined;
}

export const ESCAPES: Record<string, string> = {
  a: '\x07',
  b: '\b',
  f: '\f',
  n: '\n',
  r: '\r',
  t: '\t',
  v: '\v',
  '\\': '\\',
};

const PIECES =
  /\\(?:x([\da-fA-F]{2})|([0-3][0-7]{2})|u([\da-fA-F]{4})|U(00(?:0[\da-fA-F]|10)[\da-fA-F]{4})|(.))|[^\\]+/gs;

/** Text in double quotes, single quotes or backquotes. */
export function textLiteral(quoted: string): string | undefined {
  const [mark, inner] = [quoted.charAt(0), quoted.slice(1, -1)];
  if (mark === '`') return inner.replaceAll('\r', '');
  const bytes: Buffer[] = [];
  for (const [piece, hex, octal, short, long, letter] of inner.matchAll(PIECES)) {
    const code = short ?? long;
    const escaped = letter === mark ? mark : ESCAPES[letter ?? ''];
    if (letter !== undefined && escaped === undefined) return undefined;
    if (hex ?? octal) bytes.push(Buffer.of(parseInt(hex ?? octal ?? '', hex ? 16 : 8)));
    else bytes.push(Buffer.from(code ? String.fromCodePoint(parseInt(code, 16)) : (escaped ?? piece)));
  }
  return Buffer.concat(bytes).toString();
}

/** `'a'` is the number 97. */
export function characterLiteral(quoted: string): bigint | undefined {
  const [first, ...others] = Array.from(textLiteral(quoted) ?? '');
  return first === undefined || others.length > 0 ? undefined : BigInt(first.codePointAt(0) ?? 0);
}
