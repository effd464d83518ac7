// A template is compiled to closures. These are their types, and what they share.
import { InputError } from '../../errors.js';
import type { Cursor } from './cursor.js';
import type { Call, Functions } from './function.js';
import { TemplateError } from './template-error.js';
import type { Value } from './values.js';
import type { Variables } from './variables.js';

/** The state of one rendering. */
export interface Execution<Context> extends Call<Context> {
  output: string;
  variables: Value[];
  /** Templates that have been called and have not ended. */
  depth: number;
}

export type Expression<Context> = (dot: Value, run: Execution<Context>) => Value;

/** Prints, and says whether the loop around it is to be left or continued. */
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
