// An interpreter of Go's text/template, for data that is JSON.
import { didYouMean, quote } from '../../message.js';
import { ExecutionBudget } from './budget.js';
import { BUILTINS } from './builtins.js';
import { Cursor } from './cursor.js';
import type { Functions, CallContext } from './function.js';
import { type TemplateParser, type Execution, TemplateError, Variables } from './program.js';
import { SPRIG } from './sprig/sprig.js';
import { parseTemplate } from './statements.js';
import { copyOf, type Value } from './values.js';

/** Prints the template for this data, which it does not change. */
export type GoTemplate<Context> = (data: unknown, context: Context) => string;

/** Both this and the template that it returns throw a `TemplateError`. `own` adds to Go's functions and sprig's. */
export function compileGoTemplate<Context extends CallContext>(
  source: string,
  own: Functions<Context> = {},
): GoTemplate<Context> {
  const parser: TemplateParser<Context> = {
    cursor: new Cursor(source),
    functions: { ...BUILTINS, ...SPRIG, ...own },
    variables: new Variables(),
    isInLoop: false,
    templates: new Map(),
    calls: { templates: new Map(), functions: new Set() },
  };
  const body = parseTemplate(parser);
  const { templates, calls, functions } = parser;
  for (const [name, offset] of calls.templates)
    if (!templates.has(name))
      throw new TemplateError(
        `no template is named ${quote(name)}.${didYouMean(name, templates.keys())}`,
        offset,
      );
  const mutates = [...calls.functions].some((name) => functions[name]?.mutates);

  return (data, context) => {
    const dot = mutates ? copyOf(data as Value) : (data as Value);
    const run: Execution<Context> = {
      context,
      budget: new ExecutionBudget(),
      output: '',
      variables: [dot],
      depth: 0,
    };
    body(dot, run);
    return run.output;
  };
}
