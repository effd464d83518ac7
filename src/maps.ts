import { tryOr } from './errors.js';

// Functions on plain objects and maps. Only `entryOf` changes its argument.

export function mapValues<A, B>(
  map: Record<string, A>,
  change: (value: A, key: string) => B,
): Record<string, B> {
  return Object.fromEntries(Object.entries(map).map(([key, value]) => [key, change(value, key)]));
}

export function filterEntries<T>(
  map: Record<string, T>,
  keep: (key: string, value: T) => boolean,
): Record<string, T> {
  return Object.fromEntries(Object.entries(map).filter(([key, value]) => keep(key, value)));
}

export function omit<T>(map: Record<string, T>, keys: readonly string[]): Record<string, T> {
  return filterEntries(map, (key) => !keys.includes(key));
}

/** Without the fields that are absent, or are an empty text, list or map. */
export function withoutEmpty<T extends object>(fields: T): Partial<T> {
  const isEmpty = (value: unknown): boolean =>
    value === undefined ||
    value === '' ||
    (typeof value === 'object' && Object.keys(value ?? {}).length === 0);
  return filterEntries(fields as Record<string, unknown>, (_, value) => !isEmpty(value)) as Partial<T>;
}

/** Maps merge key by key; anything else in `later` replaces what `earlier` has. */
export function deepMerge<T extends object>(earlier: T, later: object): T {
  const merged = new Map<string, unknown>(Object.entries(earlier));
  for (const [key, value] of Object.entries(later) as [string, unknown][]) {
    const old = merged.get(key);
    if (value !== undefined)
      merged.set(key, isFields(old) && isFields(value) ? deepMerge(old, value) : value);
  }
  return Object.fromEntries(merged) as T;
}

export function groupBy<T>(items: Iterable<T>, keyOf: (item: T) => string): Map<string, [T, ...T[]]> {
  const groups = new Map<string, [T, ...T[]]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** The value of this key, which `make` gives the first time. */
export function entryOf<Key, Value>(map: Map<Key, Value>, key: Key, make: () => NoInfer<Value>): Value {
  const known = map.get(key);
  if (known !== undefined) return known;
  const made = make();
  map.set(key, made);
  return made;
}

// The functions below read data whose shape is not known yet, as it comes from a file or a server.

export type Fields = Record<string, unknown>;

export function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** The value if it is a map, else an empty one. */
export function fieldsOf(value: unknown): Fields {
  return isFields(value) ? value : {};
}

/** The fields of a JSON object. Empty if the text is anything else. */
export function parseFields(text: string): Fields {
  return tryOr({}, () => fieldsOf(JSON.parse(text)));
}

/** The maps in the value if it is a list, else none. */
export function itemsOf(value: unknown): Fields[] {
  return Array.isArray(value) ? value.filter(isFields) : [];
}

/** Every way to take one item from each list. */
export function combinations<T>(lists: T[][]): T[][] {
  return lists.reduce<T[][]>(
    (taken, list) => taken.flatMap((some) => list.map((item) => [...some, item])),
    [[]],
  );
}
