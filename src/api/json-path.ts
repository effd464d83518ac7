// The part of kubectl's JSONPath that picks fields: `.status.phase`, `.items[0]` and `.conditions[?(@.type=="Ready")]`.
import { InputError } from '../errors.js';
import { isFields } from '../maps.js';
import { quote } from '../message.js';

type PathStep = (value: unknown) => unknown[];

const FIELD = String.raw`\.((?:\\.|[^.[\]\\\s=*])+)`;
const STEP = new RegExp(
  String.raw`${FIELD}|\['([^']+)'\]|\[(\d+|\*)\]|\[\?\(@((?:\.[\w-]+)+)\s*(==|!=)\s*(?:"([^"]*)"|'([^']*)'|([\w.-]+))\)\]`,
  'gy',
);

/** Returns a function that gives the values at the path. The path has no braces around it. */
export function compileJsonPath(path: string): (object: unknown) => unknown[] {
  const matches = [...path.matchAll(STEP)];
  const rest = path.slice(matches.reduce((length, [text]) => length + text.length, 0));
  if (rest !== '' || path === '')
    throw new InputError(
      `cannot read ${quote(rest)} in the JSONPath. It may have fields, indexes, and filters such as [?(@.type=="Ready")]`,
    );
  const steps = matches.map(stepOf);
  return (object) => steps.reduce<unknown[]>((values, step) => values.flatMap(step), [object]);
}

function stepOf([, field, quotedField, index, filter, operator, ...wanted]: RegExpMatchArray): PathStep {
  const key = field?.replace(/\\(.)/g, '$1') ?? quotedField;
  if (key !== undefined)
    return (value) =>
      isFields(value) && Object.hasOwn(value, key) && value[key] !== null ? [value[key]] : [];
  const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
  if (index === '*') return listOf;
  if (index !== undefined) return (value) => listOf(value).slice(Number(index), Number(index) + 1);
  const [valuesIn, text] = [compileJsonPath(filter ?? ''), wanted.join('')];
  return (value) =>
    listOf(value).filter((item) =>
      valuesIn(item).some((found) => (String(found) === text) === (operator === '==')),
    );
}
