// Compiles what gives a value: `.a.b`, `$x`, `f 1 (g .)`, and such commands joined by `|`.
import { didYouMean, plural, quote } from '../../message.js';
import type { Token } from './lexer.js';
import { characterLiteral, numberLiteral, textLiteral } from './literals.js';
import { type Expression, type TemplateParser, withPosition, TemplateError } from './program.js';
import { READS_THIS_MACHINE } from './sprig/sprig.js';
import { describe, entryIn, isDict, isTrue, type Value } from './values.js';

export interface Pipeline<Context> {
  value: Expression<Context>;
  /** The variables that it sets. */
  slots: number[];
}

/** Only `range` sets two variables. */
export function parsePipeline<Context>(
  parser: TemplateParser<Context>,
  mostVariables = 1,
): Pipeline<Context> {
  const { cursor, variables } = parser;
  const targets = parseTargets(parser, mostVariables);
  const declares = targets.length > 0 && cursor.take().text === ':=';
  let last = parseCommand(parser);
  while (cursor.accept('|') && !cursor.sees('}}') && !cursor.sees(')')) last = parseCommand(parser, last);
  const slots = targets.map((target) => (declares ? variables.declare(target) : variables.slotOf(target)));
  const value: Expression<Context> = (dot, run) => {
    const result = last(dot, run) ?? undefined;
    for (const slot of slots) run.variables[slot] = result;
    return result;
  };
  return { value, slots };
}

function parseTargets<Context>({ cursor }: TemplateParser<Context>, most: number): Token[] {
  if (cursor.peek().kind !== 'variable' || ![':=', '=', ','].includes(cursor.peek(1).text)) return [];
  const targets = [cursor.take()];
  if (most > 1 && cursor.accept(',')) {
    if (cursor.peek().kind !== 'variable') throw cursor.unexpected('a variable');
    targets.push(cursor.take());
  }
  if (!cursor.sees(':=') && !cursor.sees('=')) throw cursor.unexpected(':= or =');
  return targets;
}

/** `piped` is the command before it, whose value is its last argument. */
function parseCommand<Context>(
  parser: TemplateParser<Context>,
  piped?: Expression<Context>,
): Expression<Context> {
  const { cursor } = parser;
  const first = cursor.peek();
  const isOver = (): boolean => cursor.sees('}}') || cursor.sees(')') || cursor.sees('|');
  const isCall = first.kind === 'word' && !CONSTANTS.has(first.text) && !continuesChain(cursor.peek(1));
  if (!isCall) {
    if (cursor.sees('nil')) throw new TemplateError('nil can only be an argument', first.offset);
    const operand = parseOperand(parser);
    if (piped || !isOver())
      throw new TemplateError('this is given an argument, but it is not a function', first.offset);
    return operand;
  }
  cursor.take();
  const args: Expression<Context>[] = [];
  while (!isOver()) {
    if (!cursor.peek().followsSpace) throw cursor.unexpected('a space');
    args.push(parseOperand(parser));
  }
  return compileCall(parser, first, args, piped);
}

function continuesChain({ kind, text, followsSpace }: Token): boolean {
  return kind === 'field' && text !== '.' && !followsSpace;
}

function parseOperand<Context>(parser: TemplateParser<Context>): Expression<Context> {
  const { cursor } = parser;
  const first = cursor.peek();
  const startsChain = first.kind === 'field' && first.text !== '.';
  const term = parseTerm(parser);
  const fields = startsChain ? [first] : [];
  const isLiteral = !startsChain && !['variable', 'mark'].includes(first.kind);
  while (!isLiteral && continuesChain(cursor.peek())) fields.push(cursor.take());
  if (fields.length === 0) return term;
  const steps = fields.map(({ text, offset }) => ({ name: text.slice(1), offset }));
  return (dot, run) => {
    let value = term(dot, run);
    for (const { name, offset } of steps) {
      if (value === undefined) break;
      if (!isDict(value)) throw new TemplateError(`.${name} needs a map, but got ${describe(value)}`, offset);
      value = entryIn(value, name);
    }
    return value;
  };
}

const CONSTANTS = new Map<string, Value>([
  ['true', true],
  ['false', false],
  ['nil', undefined],
]);

const LITERALS = { number: numberLiteral, string: textLiteral, character: characterLiteral };

function parseTerm<Context>(parser: TemplateParser<Context>): Expression<Context> {
  const { cursor } = parser;
  if (cursor.accept('(')) {
    const { value } = cursor.nested(() => parsePipeline(parser));
    cursor.expect(')');
    return value;
  }
  const { kind } = cursor.peek();
  if (kind === 'mark' || kind === 'text') throw cursor.unexpected('a value');
  const token = cursor.take();
  if (kind === 'field') return (dot) => dot;
  if (kind === 'variable') {
    const slot = parser.variables.slotOf(token);
    return (_, run) => run.variables[slot];
  }
  if (kind === 'word' && !CONSTANTS.has(token.text)) return compileCall(parser, token, []);
  const constant = kind === 'word' ? CONSTANTS.get(token.text) : LITERALS[kind](token.text);
  if (kind !== 'word' && constant === undefined)
    throw new TemplateError(`${quote(token.text)} is not a valid ${kind}`, token.offset);
  return () => constant;
}

function compileCall<Context>(
  { functions, calls }: TemplateParser<Context>,
  { text: name, offset }: Token,
  args: Expression<Context>[],
  piped?: Expression<Context>,
): Expression<Context> {
  const count = args.length + (piped ? 1 : 0);
  if (name === 'and' || name === 'or') {
    checkCount(name, { least: 1, most: Infinity }, count, offset);
    return compileLogic(name === 'or', args, piped);
  }
  const called = Object.hasOwn(functions, name) ? functions[name] : undefined;
  if (!called)
    throw new TemplateError(
      `unknown function ${quote(name)}.${READS_THIS_MACHINE.includes(name) ? ' A template may not read this machine' : didYouMean(name, Object.keys(functions))}`,
      offset,
    );
  checkCount(name, called, count, offset);
  calls.functions.add(name);
  return (dot, run) => {
    const last = piped?.(dot, run) ?? undefined;
    const values = args.map((arg) => arg(dot, run));
    if (piped) values.push(last);
    try {
      run.budget.spend(CALL_WORK + values.length);
      return called.call(values, run);
    } catch (error) {
      throw withPosition(error, offset, `${name}: `);
    }
  };
}

/** A call costs about as much as handling this many characters. */
const CALL_WORK = 10;

/** `and` and `or` give the first argument that settles the matter, and evaluate none after it. */
function compileLogic<Context>(
  stopsAt: boolean,
  args: Expression<Context>[],
  piped?: Expression<Context>,
): Expression<Context> {
  return (dot, run) => {
    const last = piped?.(dot, run) ?? undefined;
    let value: Value;
    for (const arg of args) if (isTrue((value = arg(dot, run))) === stopsAt) return value;
    return piped ? last : value;
  };
}

function checkCount(
  name: string,
  { least, most }: { least: number; most: number },
  count: number,
  offset: number,
): void {
  if (count >= least && count <= most) return;
  const bound = least === most ? '' : count < least ? 'at least ' : 'at most ';
  throw new TemplateError(
    `${name} takes ${bound}${plural(count < least ? least : most, 'argument')}, but got ${count}`,
    offset,
  );
}
