import { InputError } from '../../errors.js';
import { isFields } from '../../maps.js';
import { withTimeLimit } from './time-limit.js';

/**
 * The outputs for an object, less the nulls. An error gives none. A whole number that jq worked out is a bigint,
 * since kwok compares those with text, and not the numbers of the object itself.
 */
export type JqQuery = (object: object) => unknown[];

const COMPILE_ERROR = 3;

export async function compileJq(expression: string): Promise<JqQuery> {
  const outputsOf = compilePath(expression) ?? (await compileInJq(expression));
  return (object) => outputsOf(object)?.filter((output) => output !== null) ?? [];
}

export async function compileInJq(expression: string): Promise<(input: unknown) => unknown[] | undefined> {
  if (expression.trim() === '') throw new InputError('the jq expression is empty');
  // Each expression gets its own jq instance, so that one which is cut off cannot break another.
  const jq = await (await import('jq-wasm/inline')).loadJq();
  // The space keeps an expression that starts with a minus from being read as a flag.
  const run = withTimeLimit((json: string) => jq.raw(json, ` ${expression}`, ['-c']));
  const { exitCode, stderr } = run('');
  if (exitCode === COMPILE_ERROR) {
    const [, problem = stderr] = /error: (.*?)(?: at <top-level>|$)/m.exec(stderr) ?? [];
    throw new InputError(`not valid jq: ${problem.replace(' (Unix shell quoting issues?)', '')}`);
  }
  return (input) => {
    const result = run(JSON.stringify(input));
    if (result.exitCode !== 0) return undefined;
    const lines = result.stdout.split('\n').filter(Boolean);
    return lines.map((line): unknown => (/^-?\d+$/.test(line) ? BigInt(line) : JSON.parse(line)));
  };
}

// Nearly every jq expression of a Stage is a path, or a pipe of paths and comparisons with a text. Following one
// here takes a thousandth of the time of a call to jq itself.

/** The outputs for one input. Nothing, where jq would raise an error. */
type Filter = (input: unknown) => unknown[] | undefined;

const STEP = String.raw`\.([A-Za-z_]\w*)|\."([^"\\]*)"|\.?\[\s*(?:"([^"\\]*)"|(\d{1,9}))?\s*\]`;
const PATH = String.raw`(?=\.)(?:${STEP})+`;
const SELECT = String.raw`select\(\s*(?<tested>${PATH})\s*(?<operator>[=!]=)\s*"(?<text>[^"\\]*)"\s*\)`;
const TERM = String.raw`\s*(?:(?<path>${PATH})|${SELECT})\s*(?:\|(?!\s*$)|$)`;

/** The filter, if the expression is that simple. */
export function compilePath(expression: string): Filter | undefined {
  const terms = [...expression.matchAll(new RegExp(TERM, 'gy'))];
  if (terms.length === 0 || terms.map(([term]) => term).join('') !== expression) return undefined;
  return pipe(
    terms.map(({ groups: { path, tested = '', operator, text } = {} }) =>
      path ? follow(path) : select(follow(tested), (value) => (value === text) === (operator === '==')),
    ),
  );
}

function follow(path: string): Filter {
  return pipe(
    [...path.matchAll(new RegExp(STEP, 'g'))].map(([, name, quoted, bracketed, index]) => {
      const key = name ?? quoted ?? bracketed;
      return key !== undefined ? field(key) : index ? item(Number(index)) : each;
    }),
  );
}

function field(key: string): Filter {
  return (input) => {
    if (isFields(input)) return [Object.hasOwn(input, key) ? (input[key] ?? null) : null];
    return input === null ? [null] : undefined;
  };
}

function item(index: number): Filter {
  return (input) => (Array.isArray(input) ? [input[index] ?? null] : input === null ? [null] : undefined);
}

const each: Filter = (input) =>
  typeof input === 'object' && input !== null ? Object.values(input) : undefined;

function select(tested: Filter, holds: (value: unknown) => boolean): Filter {
  return (input) =>
    tested(input)
      ?.filter(holds)
      .map(() => input);
}

function pipe(filters: Filter[]): Filter {
  return (input) => {
    let values = [input];
    for (const filter of filters) {
      const next: unknown[] = [];
      for (const value of values) {
        const outputs = filter(value);
        if (!outputs) return undefined;
        for (const output of outputs) next.push(output);
      }
      values = next;
    }
    return values;
  };
}
