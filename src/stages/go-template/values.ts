// The values of a template. Data is JSON as Go decodes it with UseNumber, and so:
// - `undefined` is Go's invalid value, which a missing field gives, and `null` is a nil inside the data;
// - a `number` is a json.Number, which is text underneath: even 0 is true;
// - a `bigint` is an int, and a `Float` a float64. Only literals and functions make those.

export type Value = undefined | null | boolean | string | number | bigint | Float | Date | Value[] | Dict;

export interface Dict {
  [key: string]: Value;
}

export class Float {
  readonly value: number;

  constructor(value: number) {
    this.value = value;
  }

  toJSON(): number {
    return this.value;
  }
}

export function isNil(value: Value): value is undefined | null {
  return value === undefined || value === null;
}

export function isDict(value: Value): value is Dict {
  return (
    typeof value === 'object' &&
    value !== null &&
    !(Array.isArray(value) || value instanceof Float || value instanceof Date)
  );
}

/** Whether the value is of Go's kind "string". */
export function isText(value: Value): value is string | number {
  return typeof value === 'string' || typeof value === 'number';
}

export function isTrue(value: Value): boolean {
  if (typeof value === 'number') return true;
  if (Array.isArray(value)) return value.length > 0;
  if (value instanceof Float) return value.value !== 0;
  return isDict(value) ? Object.keys(value).length > 0 : Boolean(value);
}

export function entryIn(dict: Dict, key: string): Value {
  return Object.hasOwn(dict, key) ? dict[key] : undefined;
}

/** Go visits and prints a map in the order of its keys. */
export function sortedEntries(dict: Dict): [string, Value][] {
  return Object.entries(dict).sort(([a], [b]) => (a < b ? -1 : 1));
}

/** The name of the value's type in Go. */
export function typeOf(value: Value): string {
  if (isNil(value)) return '<nil>';
  if (Array.isArray(value)) return '[]interface {}';
  if (value instanceof Float) return 'float64';
  if (value instanceof Date) return 'time.Time';
  return SCALAR_TYPES[typeof value] ?? 'map[string]interface {}';
}

const SCALAR_TYPES: Record<string, string> = {
  string: 'string',
  number: 'json.Number',
  bigint: 'int',
  boolean: 'bool',
};

/** What a message calls the value. It never shows the value, which may be a secret. */
export function describe(value: Value): string {
  if (isNil(value)) return 'no value';
  return NOUNS[typeOf(value)] ?? 'a map';
}

const NOUNS: Record<string, string> = {
  string: 'text',
  'json.Number': 'a number from the object',
  int: 'a whole number',
  float64: 'a decimal number',
  bool: 'true or false',
  '[]interface {}': 'a list',
  'time.Time': 'a time',
};

/** The value as plain JSON data, with its keys in order. */
export function toPlainData(value: Value): unknown {
  if (Array.isArray(value)) return value.map(toPlainData);
  if (isDict(value))
    return Object.fromEntries(sortedEntries(value).map(([key, part]) => [key, toPlainData(part)]));
  if (value instanceof Date) return value.toISOString().replace(/\.?0*Z$/, 'Z');
  if (value instanceof Float) return value.value;
  return typeof value === 'bigint' ? Number(value) : (value ?? null);
}

/** A copy that shares no map or list with the value. */
export function copyOf(value: Value): Value {
  if (Array.isArray(value)) return value.map(copyOf);
  if (!isDict(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, copyOf(part)]));
}
