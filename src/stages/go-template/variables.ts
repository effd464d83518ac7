import { didYouMean } from '../../wording.js';
import type { Token } from './lexer.js';
import { TemplateError } from './template-error.js';

/** The variables that the parser can see. Each has a slot, so that none is looked up by name later. `$` has slot 0. */
export class Variables {
  readonly #names = ['$'];

  declare({ text }: Token): number {
    return this.#names.push(text) - 1;
  }

  slotOf({ text, offset }: Token): number {
    const slot = this.#names.lastIndexOf(text);
    if (slot < 0) throw new TemplateError(`${text} is not declared.${didYouMean(text, this.#names)}`, offset);
    return slot;
  }

  /** What `read` declares is not seen after it. */
  scoped<T>(read: () => T): T {
    const outer = this.#names.length;
    const result = read();
    this.#names.length = outer;
    return result;
  }
}
