import { LIMITS } from '../../limits.js';
import { formatCount, quote } from '../../message.js';
import { TemplateError } from './program.js';

export interface Token {
  /** `text` is what stands between actions, and `mark` is punctuation, braces included. */
  kind: 'text' | 'mark' | 'field' | 'variable' | 'word' | 'number' | 'string' | 'character';
  text: string;
  offset: number;
  followsSpace: boolean;
}

/** Cuts a template into tokens. Comments are left out, and so is the space that `{{-` and `-}}` trim. */
export function tokenize(source: string): Token[] {
  const tokens: Token[] = [];
  let offset = 0;
  while (offset < source.length) {
    const found = source.indexOf('{{', offset);
    const open = found < 0 ? source.length : found;
    const trims = matchAt(TRIMMING_OPEN, source, open) !== undefined;
    let end = open;
    while (trims && end > offset && ' \t\r\n'.includes(source.charAt(end - 1))) end--;
    if (end > offset)
      tokens.push({ kind: 'text', text: source.slice(offset, end), offset, followsSpace: false });
    if (found < 0) break;
    const inside = open + (trims ? 4 : 2);
    offset = source.startsWith('/*', inside)
      ? skipComment(source, inside)
      : readAction(source, open, inside, tokens);
  }
  return tokens;
}

const TRIMMING_OPEN = /\{\{-[ \t\r\n]/y;
const CLOSE = /\}\}|[ \t\r\n]-\}\}[ \t\r\n]*/y;
const SPACE = /(?:[ \t\r\n](?!-\}\}))*/y;
/** What may follow a name. */
const AFTER_NAME = /[ \t\r\n.,|:()]|\}\}|$/y;

const PATTERNS: [Token['kind'], RegExp][] = [
  ['number', /(?:[+-]|\.?\d)(?:[eE][+-]|[\w.])*/y],
  ['field', /\.[\p{L}\p{Nd}_]*/uy],
  ['variable', /\$[\p{L}\p{Nd}_]*/uy],
  ['word', /[\p{L}\p{Nd}_]+/uy],
  ['string', /"(?:[^"\\\n]|\\.)*"|`[^`]*`/y],
  ['character', /'(?:[^'\\\n]|\\.)*'/y],
  ['mark', /:=|[=|(),]/y],
];

function skipComment(source: string, start: number): number {
  const end = source.indexOf('*/', start + 2);
  const close = end < 0 ? undefined : matchAt(CLOSE, source, end + 2);
  if (close === undefined) throw new TemplateError('a comment must end with */}} or */ -}}', start);
  return end + 2 + close.length;
}

/** Adds the tokens of one action, and returns where it ends. */
function readAction(source: string, open: number, inside: number, tokens: Token[]): number {
  tokens.push({ kind: 'mark', text: '{{', offset: open, followsSpace: false });
  for (let offset = inside; ;) {
    const space = matchAt(SPACE, source, offset) ?? '';
    offset += space.length;
    const close = matchAt(CLOSE, source, offset);
    if (close !== undefined) {
      tokens.push({ kind: 'mark', text: '}}', offset, followsSpace: true });
      return offset + close.length;
    }
    if (offset >= source.length) throw new TemplateError('this {{ is never closed', open);
    const token = readToken(source, offset, space !== '');
    if (tokens.push(token) > MAX_TOKENS)
      throw new TemplateError(
        `the template is longer than the limit of ${formatCount(MAX_TOKENS)} words`,
        offset,
      );
    offset += token.text.length;
  }
}

const MAX_TOKENS = LIMITS.templateExpressions;

function readToken(source: string, offset: number, followsSpace: boolean): Token {
  for (const [kind, pattern] of PATTERNS) {
    const text = matchAt(pattern, source, offset);
    if (text === undefined) continue;
    const end = offset + text.length;
    if (['field', 'variable', 'word'].includes(kind) && matchAt(AFTER_NAME, source, end) === undefined) {
      const fix =
        kind === 'field' && /[-/]/.test(source.charAt(end)) ? '. Read such a key with: index MAP "KEY"' : '';
      throw new TemplateError(`${quote(source.charAt(end))} cannot follow ${text}${fix}`, end);
    }
    return { kind, text, offset, followsSpace };
  }
  const character = source.charAt(offset);
  throw new TemplateError(
    '"\'`'.includes(character) ? 'this quote is never closed' : `unexpected ${quote(character)}`,
    offset,
  );
}

function matchAt(pattern: RegExp, source: string, offset: number): string | undefined {
  pattern.lastIndex = offset;
  return pattern.exec(source)?.[0];
}
