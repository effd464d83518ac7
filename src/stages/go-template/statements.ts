// Compiles what prints: text, actions, `if`, `with`, `range`, and named templates.
import { InputError } from '../../errors.js';
import { LIMITS } from '../../limits.js';
import { quote } from '../../message.js';
import { formatValue } from './format.js';
import { wrongType } from './function.js';
import { textLiteral } from './literals.js';
import { parsePipeline } from './pipeline.js';
import {
  type Expression,
  type TemplateParser,
  withPosition,
  type Execution,
  type Statement,
  TemplateError,
  Variables,
} from './program.js';
import { isDict, isTrue, sortedEntries, type Value } from './values.js';

export function parseTemplate<Context>(parser: TemplateParser<Context>): Statement<Context> {
  const { cursor } = parser;
  const body = parseList(parser, true);
  if (!cursor.isAtEnd)
    throw new TemplateError(`this {{ ${cursor.peek(1).text} }} belongs to no block`, cursor.peek().offset);
  return body;
}

/** Reads up to the next `{{ else` or `{{ end`. */
function parseList<Context>(parser: TemplateParser<Context>, isTop = false): Statement<Context> {
  const { cursor } = parser;
  const steps: { statement: Statement<Context>; offset: number; tokens: number }[] = [];
  parser.variables.scoped(() => {
    while (!cursor.isAtEnd && !cursor.sees('{{', 'else') && !cursor.sees('{{', 'end')) {
      const { offset } = cursor.peek();
      if (isTop && cursor.accept('{{', 'define')) parseDefinition(parser, parseName(parser), offset);
      else steps.push({ offset, tokens: cursor.lengthOfAction(), statement: parseStatement(parser) });
    }
  });
  return (dot, run) => {
    for (const { statement, offset, tokens } of steps) {
      try {
        run.budget.spend(tokens);
        const jump = statement(dot, run);
        if (jump) return jump;
      } catch (error) {
        throw withPosition(error, offset);
      }
    }
    return undefined;
  };
}

function parseStatement<Context>(parser: TemplateParser<Context>): Statement<Context> {
  const { cursor } = parser;
  const { kind, text, offset } = cursor.take();
  if (kind === 'text') return (_, run) => print(text, run);
  for (const keyword of ['if', 'with'] as const)
    if (cursor.accept(keyword)) return cursor.nested(() => parseCondition(parser, keyword, offset));
  if (cursor.accept('range')) return cursor.nested(() => parseRange(parser, offset));
  for (const keyword of ['template', 'block'] as const)
    if (cursor.accept(keyword)) return cursor.nested(() => parseInvocation(parser, keyword, offset));
  for (const jump of ['break', 'continue'] as const) {
    if (!cursor.accept(jump, '}}')) continue;
    if (!parser.isInLoop) throw new TemplateError(`{{ ${jump} }} must be inside a range`, offset);
    return () => jump;
  }
  if (cursor.sees('define')) throw new TemplateError('{{ define }} cannot be inside a block', offset);

  const { value, slots } = parsePipeline(parser);
  cursor.expect('}}');
  return (dot, run) => {
    const result = value(dot, run);
    if (slots.length === 0) {
      run.budget.weigh(result);
      print(result === undefined ? '<no value>' : formatValue(result), run);
    }
    return undefined;
  };
}

function print<Context>(text: string, run: Execution<Context>): undefined {
  run.budget.print(text);
  run.output += text;
}

function parseCondition<Context>(
  parser: TemplateParser<Context>,
  keyword: 'if' | 'with',
  offset: number,
): Statement<Context> {
  const { cursor } = parser;
  return parser.variables.scoped(() => {
    const { value } = parsePipeline(parser);
    cursor.expect('}}');
    const then = parseList(parser);
    const otherwise = cursor.accept('{{', 'else', keyword)
      ? cursor.nested(() => parseCondition(parser, keyword, offset))
      : parseElse(parser, offset);
    return (dot, run) => {
      const result = value(dot, run);
      return isTrue(result) ? then(keyword === 'with' ? result : dot, run) : otherwise?.(dot, run);
    };
  });
}

function parseRange<Context>(parser: TemplateParser<Context>, offset: number): Statement<Context> {
  return parser.variables.scoped(() => {
    const { value, slots } = parsePipeline(parser, 2);
    parser.cursor.expect('}}');
    const body = parseList({ ...parser, isInLoop: true });
    const otherwise = parseElse(parser, offset);
    const [itemSlot, keySlot] = slots.toReversed();
    return (dot, run) => {
      let isEmpty = true;
      for (const [key, item] of turnsOf(value(dot, run), keySlot !== undefined, run)) {
        isEmpty = false;
        run.budget.step();
        if (keySlot !== undefined) run.variables[keySlot] = key;
        if (itemSlot !== undefined) run.variables[itemSlot] = item;
        if (body(item, run) === 'break') break;
      }
      // In Go, a break in the else of a range leaves that range, and a continue goes on to the one around it.
      return isEmpty && otherwise?.(dot, run) === 'continue' ? 'continue' : undefined;
    };
  });
}

function* turnsOf<Context>(
  value: Value,
  needsKeys: boolean,
  { budget }: Execution<Context>,
): Iterable<[Value, Value]> {
  if (Array.isArray(value)) for (const [index, item] of value.entries()) yield [BigInt(index), item];
  else if (isDict(value)) {
    const entries = sortedEntries(value);
    budget.spend(entries.length);
    yield* entries;
  } else if (typeof value === 'bigint' && !needsKeys) for (let n = 0n; n < value; n++) yield [n, n];
  else if (value !== undefined) throw wrongType('a list or a map to range over', value);
}

/** Reads the rest of a block: its `else`, if it has one, and its `end`. */
function parseElse<Context>(parser: TemplateParser<Context>, offset: number): Statement<Context> | undefined {
  let otherwise: Statement<Context> | undefined;
  if (parser.cursor.accept('{{', 'else')) {
    parser.cursor.expect('}}');
    otherwise = parseList(parser);
  }
  parseEnd(parser, offset);
  return otherwise;
}

function parseEnd<Context>({ cursor }: TemplateParser<Context>, offset: number): void {
  if (cursor.isAtEnd) throw new TemplateError('this block has no {{ end }}', offset);
  for (const text of ['{{', 'end', '}}']) cursor.expect(text);
}

function parseName<Context>({ cursor }: TemplateParser<Context>): string {
  const name = cursor.peek().kind === 'string' ? textLiteral(cursor.peek().text) : undefined;
  if (name === undefined) throw cursor.unexpected('a name in quotes');
  cursor.take();
  return name;
}

function parseDefinition<Context>(parser: TemplateParser<Context>, name: string, offset: number): void {
  parser.cursor.expect('}}');
  const body = parseList({ ...parser, variables: new Variables(), isInLoop: false });
  parseEnd(parser, offset);
  if (parser.templates.has(name))
    throw new TemplateError(`the template ${quote(name)} is defined twice`, offset);
  parser.templates.set(name, body);
}

/** `block` defines the template that it calls. */
function parseInvocation<Context>(
  parser: TemplateParser<Context>,
  keyword: 'template' | 'block',
  offset: number,
): Statement<Context> {
  const { cursor, templates } = parser;
  const name = parseName(parser);
  const hasNoArgument = keyword === 'template' && cursor.sees('}}');
  const argument: Expression<Context> = hasNoArgument ? () => undefined : parsePipeline(parser).value;
  if (keyword === 'block') parseDefinition(parser, name, offset);
  else cursor.expect('}}');
  parser.calls.templates.set(name, offset);
  return (dot, run) => {
    const [value, outer] = [argument(dot, run), run.variables];
    run.budget.step();
    if (++run.depth > LIMITS.partialDepth)
      throw new InputError(`templates call each other deeper than the limit of ${LIMITS.partialDepth}`);
    run.variables = [value];
    templates.get(name)?.(value, run);
    run.variables = outer;
    run.depth--;
    return undefined;
  };
}
