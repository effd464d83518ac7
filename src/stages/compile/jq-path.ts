// Nearly every jq expression of a Stage is a path, or a pipe of paths and comparisons with a text. Following one
// here takes a thousandth of the time of a call to jq itself.
import { isFields } from '../../fields.js';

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
