import { InputError } from '../../errors.js';
import { compilePath } from './jq-path.js';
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
  // An instance of its own, which an overrun can spoil for no other expression.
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
