import * as z from 'zod';
import { expected, InputError } from '../errors.js';
import { fieldsOf, isFields, mapValues } from '../maps.js';
import { didYouMean } from '../message.js';
import { formatPath, type Path, type SourceDocument } from './document.js';
import type { Parser } from './scalars.js';

export type Scalar = string | number | boolean;

/** Checks the part of a document at `path`, and reports every problem at once, each with its place. */
export function validate<T>(schema: z.ZodType<T>, document: SourceDocument, path: Path = []): T {
  const data = path.reduce<unknown>(
    (value, step) => (value as Record<PropertyKey, unknown>)[step],
    document.data,
  );
  let issues: z.core.$ZodIssue[] | undefined;
  try {
    const result = schema.safeParse(data, { error: explain });
    if (result.success) return result.data;
    issues = result.error.issues;
  } catch (error) {
    // zod overflows the stack when one list has some hundred thousand mistakes. Its start has enough of them.
    if (error instanceof RangeError)
      issues = schema.safeParse(shortened(data), { error: explain }).error?.issues;
    if (!issues)
      throw error instanceof RangeError
        ? new InputError(`${document.place(path)}: too many mistakes to list`)
        : error;
  }
  const lines = issues.flatMap((issue) => describe(issue, document, path));
  const more = lines.length > MAX_LINES ? ['and more'] : [];
  const [first] = issues;
  const key = first?.code === 'unrecognized_keys' ? first.keys.slice(0, 1) : [];
  const field = formatPath([...path, ...(first?.path ?? []), ...key]);
  throw new InputError([...lines.slice(0, MAX_LINES).map((line) => line()), ...more].join('\n'), { field });
}

const MAX_LINES = 50;

function shortened(data: unknown): unknown {
  const start = <T>(items: T[]): T[] => items.slice(0, 2 * MAX_LINES);
  if (Array.isArray(data)) return start(data).map(shortened);
  return isFields(data) ? mapValues(Object.fromEntries(start(Object.entries(data))), shortened) : data;
}

/** A scalar that `parse` reads as text, so that `80` and `"80"` mean the same, in a config as in a flag. */
export function scalar<T>(parse: Parser<T>): z.ZodType<T, Scalar> {
  return z.union([z.string(), z.number(), z.boolean()]).transform((value, context) => {
    try {
      return parse(String(value));
    } catch (error) {
      context.addIssue({ code: 'custom', message: expected(error, InputError).message });
      return z.NEVER;
    }
  });
}

export const text = scalar(String);

export function textMap(
  key: Parser<string>,
  value: Parser<string>,
): z.ZodType<Record<string, string>, Record<string, Scalar>> {
  return keyedBy(key, scalar(value));
}

/** A map whose keys `key` checks. */
export function keyedBy<Output, Input>(
  key: Parser<string>,
  value: z.ZodType<Output, Input>,
): z.ZodType<Record<string, Output>, Record<string, Input>> {
  return z.record(z.string(), value).superRefine((map, context) => {
    for (const name of Object.keys(map)) {
      const problem = scalar(key).safeParse(name).error?.issues[0];
      if (problem) context.addIssue({ code: 'custom', path: [name], message: problem.message });
    }
  });
}

/** One value or a list of them, as a list. */
export function oneOrMore<T>(parse: Parser<T>): z.ZodType<T[], Scalar | Scalar[]> {
  return z
    .union([z.string(), z.number(), z.array(z.union([z.string(), z.number(), z.boolean()])), z.boolean()])
    .transform((value) => [value].flat())
    .pipe(z.array(scalar(parse)).min(1, 'the list is empty'));
}

const NOUNS: Record<string, string> = { object: 'a map', record: 'a map', array: 'a list', string: 'text' };

function explain(issue: z.core.$ZodRawIssue): string | undefined {
  const got = Array.isArray(issue.input)
    ? 'a list'
    : ((issue.input === null ? undefined : NOUNS[typeof issue.input]) ?? JSON.stringify(issue.input));
  switch (issue.code) {
    case 'unrecognized_keys': {
      const known = Object.keys(fieldsOf(fieldsOf(issue.inst?._zod.def).shape));
      // One line for each key, which `describe` takes apart again.
      return issue.keys.map((key) => `unknown field.${didYouMean(key, known)}`).join('\n');
    }
    case 'invalid_type':
      return issue.input === undefined
        ? 'missing'
        : `expected ${NOUNS[issue.expected] ?? issue.expected}, but got ${got}`;
    case 'invalid_union':
      return issue.input === undefined ? 'missing' : `expected a plain value, but got ${got}`;
    case 'invalid_value': {
      const choices = issue.values.map(String);
      const hint =
        typeof issue.input === 'string' && choices.length > 1 ? didYouMean(issue.input, choices) : '';
      return `expected ${choices.join(' or ')}.${hint}`;
    }
    default:
      return undefined;
  }
}

// Lines are lazy, because finding a place walks the document and only the first few are shown.
function describe(issue: z.core.$ZodIssue, document: SourceDocument, parent: Path): (() => string)[] {
  const path = [...parent, ...issue.path];
  if (issue.code === 'unrecognized_keys') {
    const messages = issue.message.split('\n');
    return issue.keys.map((key, n) => () => `${document.place([...path, key], 'key')}: ${messages[n] ?? ''}`);
  }
  if (issue.code === 'invalid_union') {
    // The alternative that has the right type is the one that the user meant.
    const isWrongType = ({ code, path: inner }: z.core.$ZodIssue): boolean =>
      code === 'invalid_type' && !inner.length;
    const meant = issue.errors.find((issues) => !issues.some(isWrongType));
    if (meant) return meant.flatMap((inner) => describe(inner, document, path));
  }
  return [() => `${document.place(path)}: ${issue.message}`];
}
