// A template is compiled to closures. These are their types, and what they share.
import { InputError } from '../../errors.js';
import { didYouMean } from '../../message.js';
import type { Cursor } from './cursor.js';
import type { Call, Functions } from './function.js';
import type { Token } from './lexer.js';
import type { Value } from './values.js';

/** The state of one rendering. */
export interface Execution<Context> extends Call<Context> {
  output: string;
  variables: Value[];
  /** Templates that have been called and have not ended. */
  depth: number;
}

export type Expression<Context> = (dot: Value, run: Execution<Context>) => Value;

/** Prints, and returns whether the loop around it is to be left or continued. */
export type Statement<Context> = (dot: Value, run: Execution<Context>) => 'break' | 'continue' | undefined;

/** The state of the parser. */
export interface TemplateParser<Context> {
  cursor: Cursor;
  functions: Functions<Context>;
  variables: Variables;
  isInLoop: boolean;
  templates: Map<string, Statement<Context>>;
  /** Where each template is called, and which functions are. */
  calls: { templates: Map<string, number>; functions: Set<string> };
}

/** The error with a place in the template, unless it has one already. */
export function withPosition(error: unknown, offset: number, prefix = ''): unknown {
  const lacksPlace = error instanceof InputError && !(error instanceof TemplateError);
  return lacksPlace ? new TemplateError(prefix + error.message, offset) : error;
}

/** A mistake in a template, or in what it was given. */
export class TemplateError extends InputError {
  /** Where in the template's text. */
  readonly offset: number;

  constructor(problem: string, offset: number) {
    super(problem);
    this.offset = offset;
  }
}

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
