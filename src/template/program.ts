import assert from 'node:assert';
import Handlebars from 'handlebars';
import { InputError, locate, messageOf } from '../errors.js';
import { LIMITS } from '../limits.js';
import { type Fields, fieldsOf } from '../maps.js';
import { type Message, message, option, didYouMean } from '../message.js';
import { seededBytes } from '../random.js';
import { RenderBudget } from './budget.js';
import { checkExtent } from './extent.js';
import { FUNCTIONS, ownField } from './functions.js';
import { instrument, type Site } from './instrument.js';

/** What an expression gave. An error in it is raised only if the slot is used, and so not in a comment. */
export interface Slot {
  value: unknown;
  site: Site;
}

/** The template's text with a numbered token where each value belongs, and the values apart from it. */
export interface Output {
  text: string;
  slots: Slot[];
}

/** `randomKey` seeds the random helpers. */
export type HandlebarsProgram = (context: Fields, randomKey: string) => Output;

export const SLOT_TOKEN = /_fnslot(\d+)_/;

const RUNTIME = { allowProtoPropertiesByDefault: false, allowProtoMethodsByDefault: false };

export function compileProgram(
  source: string,
  where: (line: number) => string,
  markLines: boolean,
): HandlebarsProgram {
  const reserved = /\0|_fnslot/.exec(source);
  if (reserved) {
    const line = source.slice(0, reserved.index).split('\n').length;
    throw new InputError(
      `${where(line)}  a template cannot hold NUL characters or "_fnslot". Is it saved as UTF-8?`,
    );
  }
  checkExtent(source, where);
  const ast = parse(source, where);
  const sites = instrument(ast, where, markLines);
  let run = { slots: [] as Slot[], randomKey: '', draws: 0, budget: new RenderBudget(where) };
  const siteAt = (id: number): Site => sites[id] ?? assert.fail(`no site ${id}`);
  const draw = (): Buffer => seededBytes(run.randomKey, run.draws++);
  const refuse = (line: number, problem: Message): InputError =>
    new InputError(message`${where(line)}  ${problem}`);
  const unset = (site: Site, scope: unknown): InputError => refuse(site.line, explainUnset(site, scope));

  const handlebars = Handlebars.create();
  // Handlebars wraps every registered helper for every render, so ours stand behind $call, and the unused go.
  for (const name of ['log', 'lookup']) handlebars.unregisterHelper(name);
  handlebars.registerHelper({
    $slot(this: unknown, id: number, value: unknown): string {
      const site = siteAt(id);
      run.budget.fillSlot(value, site.line);
      return `_fnslot${run.slots.push({ site, value: value === undefined ? unset(site, this) : value }) - 1}_`;
    },
    $call(this: unknown, id: number, ...rest: unknown[]): unknown {
      const site = siteAt(id);
      const args = rest.slice(0, -1);
      const helper = FUNCTIONS.get(site.name);
      if (!helper)
        return refuse(site.line, `unknown helper "${site.name}".${didYouMean(site.name, FUNCTIONS.keys())}`);
      const [least, most] = helper.arity;
      if (args.length < least || args.length > most)
        return refuse(
          site.line,
          `${site.name} takes ${least}${most > least ? ' or more' : ''} arguments, but got ${args.length}`,
        );
      const missing = helper.lenient ? undefined : site.args[args.indexOf(undefined)];
      if (missing) return unset(missing, this);
      run.budget.callWith(args, site.line);
      let result: unknown;
      try {
        result = args.find((arg) => arg instanceof InputError) ?? helper.call(args, draw);
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        result = locate(`${where(site.line)}  ${site.name}`, error);
      }
      run.budget.receive(result, site.line);
      return result;
    },
    $check: usable,
    $step(bytes: number, line: number): string {
      run.budget.enterBlock(bytes, line);
      return '';
    },
    $nest(change: number, line: number): string {
      run.budget.nest(change, line);
      return '';
    },
  });
  const render = handlebars.compile<Fields>(ast, {
    noEscape: true,
    knownHelpers: { $slot: true, $call: true, $step: true },
  });

  return (context, randomKey) => {
    run = { slots: [], randomKey, draws: 0, budget: new RenderBudget(where) };
    try {
      const text = render(context, RUNTIME);
      // The indentation of partials, and the marks of lines, come on top of what the budget has seen.
      if (text.length > 8 * LIMITS.objectBytes) throw run.budget.tooLarge(1);
      return { text, slots: run.slots };
    } catch (error) {
      if (error instanceof RangeError) throw run.budget.tooLarge(1);
      if (!(error instanceof Handlebars.Exception)) throw error;
      const partial = /^The partial "?(\S+?)"? could not/.exec(error.message)?.[1];
      const line = partial
        ? source.split('\n').findIndex((text) => text.includes('>') && text.includes(partial))
        : 0;
      throw refuse(Math.max(line, 0) + 1, error.message);
    }
  };
}

/** The value, unless computing it failed. */
export function usable(value: unknown): unknown {
  if (value instanceof InputError) throw value;
  return value;
}

function parse(source: string, where: (line: number) => string): hbs.AST.Program {
  try {
    return Handlebars.parse(source);
  } catch (error) {
    if (error instanceof RangeError)
      throw new InputError(`${where(1)}  nested deeper than the limit of ${LIMITS.nesting} levels`);
    const message = messageOf(error);
    const line = Number(fieldsOf(error).lineNumber ?? /on line (\d+)/.exec(message)?.[1] ?? 1);
    throw new InputError(`${where(line)}  ${explainSyntax(message)}`, { cause: error });
  }
}

function explainSyntax(message: string): string {
  if (message.includes("got 'CLOSE_UNESCAPED'"))
    return 'put a space between an expression and the } that follows it';
  if (message.includes("got 'EOF'"))
    return 'the template ends inside a block or an expression. Is a {{/if}}, {{/each}} or }} missing?';
  const [first = '', excerpt] = message.split('\n');
  return excerpt
    ? `cannot read the expression near ${JSON.stringify(excerpt.replace(/^\.\.\./, ''))}. Is a }} missing?`
    : first;
}

function explainUnset({ name, parts }: Site, scope: unknown): Message {
  if (!parts) return `${name} gave no value`;
  let container = scope;
  for (const [depth, part] of parts.entries()) {
    const field = ownField(container, part);
    if (field === undefined) {
      const parent = parts.slice(0, depth);
      const names = Object.keys(fieldsOf(container)).map((key) => [...parent, key].join('.'));
      const typed = [...parent, part].join('.');
      if (names.includes(typed)) return `"${name}" is not set for this group`;
      const advice =
        parts[0] === 'values'
          ? message` Set it with ${option('values', `${parts.slice(1).join('.')}=...`)} or in the config`
          : '';
      return message`unknown variable "${name}".${didYouMean(typed, names) || advice}`;
    }
    container = field;
  }
  return `unknown variable "${name}"`;
}
