import { InputError } from '../errors.js';
import { LIMITS } from '../limits.js';
import { formatCount } from '../wording.js';

const EXPRESSION = /(?<!\\)\{\{~?!--.*?(?:--~?\}\}|$)|(?<!\\)\{\{(.*?)(?:\}\}|$)/gs;
const WORD = /"[^"]*"|'[^']*'|[()]|[^\s()]+/g;

/** Refuses what Handlebars would take minutes to parse: its time grows with the square of each of these. */
export function checkExtent(source: string, where: (line: number) => string): void {
  const refuse = (offset: number, problem: string): InputError =>
    new InputError(`${where(source.slice(0, offset).split('\n').length)}  ${problem}`);
  for (const { 0: blanks, index } of source.includes('{{') ? source.matchAll(/\s+/g) : []) {
    if (blanks.length > LIMITS.templateBlanks)
      throw refuse(
        index,
        `more than the limit of ${formatCount(LIMITS.templateBlanks)} spaces and line breaks in a row`,
      );
  }

  let words = 0;
  /** For each open block, how deep it is. Each `else if` goes one deeper. */
  const blocks: number[] = [];
  for (const { 1: inner = '!', index } of source.matchAll(EXPRESSION)) {
    const text = inner.replace(/^~?\s*/, '');
    if (/^(#|\^\s*[^\s~])/.test(text)) blocks.push((blocks.at(-1) ?? 0) + 1);
    else if (/^else\s+[^\s~]/.test(text)) blocks.push((blocks.pop() ?? 0) + 1);
    else if (text.startsWith('/')) blocks.pop();
    let depth = blocks.at(-1) ?? 0;
    for (const [word] of (text.startsWith('!') ? '!' : text).matchAll(WORD)) {
      if (word === '(' || word === ')') depth += word === '(' ? 1 : -1;
      else words++;
      // The exact depth is known only after the parse, which checks it again.
      if (depth > 2 * LIMITS.nesting)
        throw refuse(index, `nested deeper than the limit of ${LIMITS.nesting} levels`);
      if (words > LIMITS.templateExpressions)
        throw refuse(
          index,
          `more than the limit of ${formatCount(LIMITS.templateExpressions)} expressions and arguments. Use {{#each}}`,
        );
    }
  }
}
