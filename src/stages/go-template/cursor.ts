import { LIMITS } from '../../limits.js';
import { quote } from '../../message.js';
import { type Token, tokenize } from './lexer.js';
import { TemplateError } from './program.js';

/** The parser's place among the tokens of a template. */
export class Cursor {
  readonly #tokens: Token[];
  readonly #end: Token;
  #next = 0;
  #depth = 0;

  constructor(source: string) {
    this.#tokens = tokenize(source);
    this.#end = { kind: 'mark', text: '', offset: source.length, followsSpace: true };
  }

  get isAtEnd(): boolean {
    return this.#next >= this.#tokens.length;
  }

  peek(ahead = 0): Token {
    return this.#tokens[this.#next + ahead] ?? this.#end;
  }

  take(): Token {
    return this.#tokens[this.#next++] ?? this.#end;
  }

  /** Whether these marks and words come next. */
  sees(...texts: string[]): boolean {
    return texts.every((text, ahead) => this.peek(ahead).text === text && this.peek(ahead).kind !== 'text');
  }

  /** Passes these marks and words, if they come next. */
  accept(...texts: string[]): boolean {
    const isSeen = this.sees(...texts);
    if (isSeen) this.#next += texts.length;
    return isSeen;
  }

  expect(text: string): void {
    if (!this.accept(text)) throw this.unexpected(text);
  }

  unexpected(wanted: string): TemplateError {
    const { text, offset } = this.peek();
    return new TemplateError(`expected ${wanted}, but got ${quote(text)}`, offset);
  }

  /** The tokens of the action that comes next, or 1 for text. */
  lengthOfAction(): number {
    let length = 1;
    if (this.sees('{{')) while (this.peek(length - 1).text !== '}}') length++;
    return length;
  }

  /** Reads something that may hold more of its sort. */
  nested<T>(read: () => T): T {
    if (++this.#depth > LIMITS.nesting)
      throw new TemplateError(`nested deeper than the limit of ${LIMITS.nesting} levels`, this.peek().offset);
    const result = read();
    this.#depth--;
    return result;
  }
}
