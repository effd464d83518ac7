import { InputError } from '../errors.js';
import { LIMITS } from '../limits.js';
import { formatCount } from '../message.js';

const QUOTED = /"(?:\\"|[^"])*"?|'(?:\\'|[^'])*'?|\[[^\]]*\]?/.source;
const COMMENT_OR_RAW = /~?!--[^]*?(?:--~?\}\}|$)|~?![^]*?(?:\}\}|$)|\{\{(?!\/)[^]*?(?:\{\{\{\{\/|$)/.source;
/** An expression that no backslash escapes, with the sign of a block and its body. */
const EXPRESSION = new RegExp(
  `(?<!(?<!\\\\)\\\\)\\{\\{(?:${COMMENT_OR_RAW}|~?\\s*(#|/|\\^|else\\b)?((?:${QUOTED}|[^}])*))`,
  'g',
);
const WORD = new RegExp(`${QUOTED}|[()]|[^\\s()"'[=.~]+`, 'g');

/** Refuses what Handlebars would take minutes to parse: its time grows with the square of each of these. So this must come before the parser, and counts in the text itself. */
export function checkExtent(source: string, where: (line: number) => string): void {
  if (!source.includes('{{')) return;
  const refuse = (index: number, problem: string): InputError =>
    new InputError(`${where(source.slice(0, index).split('\n').length)}  ${problem}`);
  for (const { 0: blanks, index } of source.matchAll(/\s+/g))
    if (blanks.length > LIMITS.templateBlanks)
      throw refuse(
        index,
        `more than the limit of ${formatCount(LIMITS.templateBlanks)} spaces and line breaks in a row`,
      );
  if (source.length <= LIMITS.templateExpressions) return;

  let words = 0;
  /** For each open block, how deep it is. Each `else if` goes one deeper. */
  const blocks: number[] = [];
  for (const { 1: sign, 2: body = '!', index } of source.matchAll(EXPRESSION)) {
    const tokens = body.match(WORD) ?? [];
    if (sign === '/') blocks.pop();
    else if (sign && tokens.length > 0)
      blocks.push(((sign === 'else' ? blocks.pop() : blocks.at(-1)) ?? 0) + 1);
    let depth = blocks.at(-1) ?? 0;
    for (const token of tokens.length > 0 ? tokens : ['']) {
      if (token === '(' || token === ')') depth += token === '(' ? 1 : -1;
      else words++;
      // The exact depth is known only after the parse, which checks it again.
      if (depth > 2 * LIMITS.nesting)
        throw refuse(index, `nested deeper than the limit of ${LIMITS.nesting} levels`);
    }
    if (words > LIMITS.templateExpressions)
      throw refuse(
        index,
        `more than the limit of ${formatCount(LIMITS.templateExpressions)} expressions and arguments. Use {{#each}}`,
      );
  }
}
