export type Fields = Record<string, unknown>;
export type TextMap = Record<string, string>;

export interface Metadata {
  name: string;
  namespace?: string;
  labels?: TextMap;
  annotations?: TextMap;
}

/** A Kubernetes object of any kind. */
export interface KubeObject {
  apiVersion: string;
  kind: string;
  metadata: Metadata;
  [field: string]: unknown;
}

export interface Taint {
  key: string;
  value?: string;
  effect: string;
}

export function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** The value if it is a map, else an empty one. */
export function fieldsOf(value: unknown): Fields {
  return isFields(value) ? value : {};
}

/** The fields of a JSON object. None, if the text is anything else. */
export function parseFields(text: string): Fields {
  try {
    return fieldsOf(JSON.parse(text));
  } catch {
    return {};
  }
}

/** The maps in the value if it is a list, else none. */
export function itemsOf(value: unknown): Fields[] {
  return Array.isArray(value) ? value.filter(isFields) : [];
}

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

export function groupBy<T>(items: Iterable<T>, keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** What tells an object from the others of its kind. */
export function keyOf({ name, namespace }: Pick<Metadata, 'name' | 'namespace'>): string {
  return namespace ? `${namespace}/${name}` : name;
}

/** A node holds at most one taint for each key and effect. */
export function taintId({ key, effect }: Taint): string {
  return `${key}:${effect}`;
}
