import type Handlebars from 'handlebars';
import { InputError } from '../errors.js';
import { LIMITS } from '../limits.js';
import { didYouMean } from '../message.js';
import { FUNCTIONS } from './functions.js';

type Ast = ReturnType<typeof Handlebars.parse>;
type Expression = hbs.AST.Expression;
type Call = hbs.AST.MustacheStatement | hbs.AST.SubExpression;

/** A place in the template where a value is computed. */
export interface Site {
  line: number;
  /** The variable or helper that gives the value. */
  name: string;
  /** The parts of the variable's path; absent for a helper. */
  parts?: string[];
  args: Site[];
}

const BLOCKS = ['if', 'unless', 'each', 'with'];

/** Ends each line of a template's output, so that an error in the YAML can name its line in the source. */
export const LINE_MARK = /\0(\d+)\0/;

export function lineMark(line: number): string {
  return `\0${line}\0`;
}

/**
 * Rewrites a template in place so that every value passes through the helpers of `program.ts`:
 * `{{add a 1}}` becomes `{{$slot 0 ($call 0 a 1)}}`, where 0 is an index into the sites returned.
 */
export function instrument(ast: Ast, where: (line: number) => string, markLines: boolean): Site[] {
  const sites: Site[] = [];
  const refuse = (node: hbs.AST.Node, problem: string): InputError =>
    new InputError(`${where(node.loc.start.line)}  ${problem}`);

  const valueOf = (node: Expression, depth: number): [Expression, Site] => {
    if (depth > LIMITS.nesting)
      throw refuse(node, `nested deeper than the limit of ${LIMITS.nesting} levels`);
    const line = node.loc.start.line;
    if (node.type !== 'SubExpression') {
      const { original, parts = [] } = node as Partial<hbs.AST.PathExpression>;
      return [node, { line, name: String(original), parts, args: [] }];
    }
    const { params, hash } = node as Call & { hash?: hbs.AST.Hash };
    if (hash as unknown) throw refuse(node, 'helpers take no key=value arguments');
    const args = params.map((param) => valueOf(param, depth + 1));
    const site = { line, name: nameOf(node as Call), args: args.map(([, argSite]) => argSite) };
    return [invoke('SubExpression', '$call', node, sites.push(site) - 1, ...args.map(([arg]) => arg)), site];
  };

  /** For arguments of blocks and partials, where a failed helper must not pass for a value. */
  const checked = (node: Expression, depth: number): Expression =>
    node.type === 'SubExpression' ? invoke('SubExpression', '$check', node, valueOf(node, depth)[0]) : node;

  const rewriteProgram = (
    program: hbs.AST.Program | undefined,
    depth: number,
    parent: hbs.AST.Node,
  ): void => {
    if (!program) return;
    program.body = program.body.map((statement) => rewrite(statement, depth));
    if (depth === 0) return;
    const bytes = program.body.reduce(
      (sum, node) => sum + ((node as { value?: string }).value?.length ?? 1),
      0,
    );
    program.body.unshift(invoke('MustacheStatement', '$step', parent, bytes, parent.loc.start.line));
  };

  const rewrite = (node: hbs.AST.Statement, depth: number): hbs.AST.Statement => {
    if (depth > LIMITS.nesting)
      throw refuse(node, `nested deeper than the limit of ${LIMITS.nesting} levels`);
    if (node.type === 'CommentStatement') return node;
    if (node.type === 'ContentStatement')
      return markLines ? withLineMarks(node as hbs.AST.ContentStatement) : node;
    if (node.type === 'MustacheStatement') {
      const { path, params } = node as Call;
      const isCall = params.length > 0 || FUNCTIONS.get(nameOf(node as Call))?.arity[0] === 0;
      const [value, site] = valueOf(isCall ? { ...node, type: 'SubExpression' } : path, depth);
      return invoke('MustacheStatement', '$slot', node, sites.push(site) - 1, value);
    }

    const block = node as Partial<hbs.AST.BlockStatement> & hbs.AST.Node;
    const name = block.path?.original ?? '';
    if (node.type === 'BlockStatement' && !BLOCKS.includes(name))
      throw refuse(
        node,
        `unknown block "#${name}".${didYouMean(name, BLOCKS) || ` Use one of ${BLOCKS.join(', ')}`}`,
      );
    if (node.type === 'BlockStatement' && block.params?.length !== 1)
      throw refuse(node, `#${name} takes one argument`);
    if (node.type.startsWith('Decorator') && name !== 'inline')
      throw refuse(node, `unknown decorator "${name}"`);
    block.params = block.params?.map((param) => checked(param, depth));
    for (const pair of block.hash?.pairs ?? []) pair.value = checked(pair.value, depth);
    rewriteProgram(block.program, depth + 1, node);
    rewriteProgram(block.inverse, depth + 1, node);
    if (node.type.startsWith('Partial')) {
      const partial = node as hbs.AST.PartialStatement;
      partial.name = checked(partial.name, depth) as hbs.AST.SubExpression;
    } else if (node.type === 'DecoratorBlock' && block.program) {
      block.program.body.unshift(invoke('MustacheStatement', '$nest', node, 1, node.loc.start.line));
      block.program.body.push(invoke('MustacheStatement', '$nest', node, -1, 0));
    }
    return node;
  };

  rewriteProgram(ast, 0, ast);
  return sites;
}

function nameOf(call: Call): string {
  return String((call.path as { original?: unknown }).original);
}

function invoke(
  type: Call['type'],
  helper: string,
  { loc }: hbs.AST.Node,
  ...args: (Expression | number)[]
): Call {
  const path = { type: 'PathExpression', data: false, depth: 0, parts: [helper], original: helper, loc };
  const params = args.map((arg) =>
    typeof arg === 'number' ? { type: 'NumberLiteral', value: arg, original: arg, loc } : arg,
  );
  return { type, path, params, escaped: false, strip: { open: false, close: false }, loc } as Call;
}

function withLineMarks(node: hbs.AST.ContentStatement): hbs.AST.ContentStatement {
  // Handlebars has already taken the whitespace around standalone blocks out of `value`.
  const original = node.original as unknown as string;
  const stripped = original.slice(0, original.lastIndexOf(node.value));
  let line = node.loc.start.line + stripped.split('\n').length - 1;
  return { ...node, value: node.value.replaceAll('\n', () => `${lineMark(line++)}\n`) };
}
