import Handlebars from 'handlebars';
import { InputError } from '../errors.js';
import { LIMITS } from '../limits.js';
import { formatCount } from '../wording.js';

/** Handlebars exports its parser, but its types leave that out. */
interface Parser {
  lexer: { setInput: (source: string) => void; lex: () => number | string; yylineno: number; yy: object };
  terminals_: Record<number, string | undefined>;
}

/** Refuses what Handlebars would take minutes to parse: its time grows with the square of each of these. */
export function checkExtent(source: string, where: (line: number) => string): void {
  if (!source.includes('{{')) return;
  const refuse = (line: number, limit: number, things: string): InputError =>
    new InputError(`${where(line)}  more than the limit of ${formatCount(limit)} ${things}`);
  for (const { 0: blanks, index } of source.matchAll(/\s+/g)) {
    if (blanks.length > LIMITS.templateBlanks)
      throw refuse(
        source.slice(0, index).split('\n').length,
        LIMITS.templateBlanks,
        'spaces and line breaks in a row',
      );
  }
  if (source.length <= LIMITS.templateExpressions) return;

  let [words, parentheses] = [0, 0];
  /** For each open block, how deep it is. Each `else if` goes one deeper. */
  const blocks: number[] = [];
  for (const [token, line] of tokensOf(source)) {
    if (/^OPEN_(BLOCK|PARTIAL_BLOCK|INVERSE)$/.test(token)) blocks.push((blocks.at(-1) ?? 0) + 1);
    else if (token === 'OPEN_INVERSE_CHAIN') blocks.push((blocks.pop() ?? 0) + 1);
    else if (token === 'OPEN_ENDBLOCK') blocks.pop();
    else if (token.endsWith('_SEXPR')) parentheses += token === 'OPEN_SEXPR' ? 1 : -1;
    else if (/^(ID|STRING|NUMBER|BOOLEAN|NULL|UNDEFINED|COMMENT)$/.test(token)) words++;
    // The exact depth is known only after the parse, which checks it again.
    if ((blocks.at(-1) ?? 0) + parentheses > 2 * LIMITS.nesting)
      throw new InputError(`${where(line)}  nested deeper than the limit of ${LIMITS.nesting} levels`);
    if (words > LIMITS.templateExpressions)
      throw refuse(line, LIMITS.templateExpressions, 'expressions and arguments. Use {{#each}}');
  }
}

/** The name and line of each token, up to the first mistake, which is for the parser to explain. */
function* tokensOf(source: string): Generator<[string, number]> {
  const { lexer: shared, terminals_: names } = (Handlebars as unknown as { Parser: Parser }).Parser;
  const lexer = Object.assign(Object.create(shared) as Parser['lexer'], { yy: {} });
  lexer.setInput(source);
  try {
    for (;;) {
      const token = lexer.lex();
      const name = typeof token === 'string' ? token : names[token];
      if (name === undefined || name === 'EOF' || name === 'INVALID') return;
      yield [name, lexer.yylineno + 1];
    }
  } catch {
    return;
  }
}
