import { hash } from 'node:crypto';
import type { KubeObject } from '../api/object.js';
import type { Fields } from '../fields.js';
import { recordOwned } from './owned.js';

/** What lets `apply` judge an object from a metadata-only list. */
export interface Digest {
  /** Of all but the name, labels and annotations, which such a list shows anyway. */
  hash: string;
  owned: string;
  /** The size of what was hashed. */
  bytes: number;
}

/** Neighbours in a group mostly differ in name alone, and comparing them is far cheaper than hashing. */
let last: { inputs: unknown; digest: Digest } | undefined;

export function digestOf(object: KubeObject): Digest {
  const { labels = {}, annotations = {}, name: _name, namespace: _namespace, ...rest } = object.metadata;
  const body = { ...object, metadata: rest };
  const inputs = [body, Object.keys(labels), Object.keys(annotations)];
  if (!last || !isSame(inputs, last.inputs)) {
    const json = JSON.stringify(body);
    const digest = {
      hash: `${object.kind}:${hash('sha256', json).slice(0, 16)}`,
      owned: recordOwned(object),
      bytes: json.length,
    };
    last = { inputs, digest };
  }
  return last.digest;
}

/** Unlike `isDeepStrictEqual`, it minds the order of keys, as the hash does. */
function isSame(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (typeof a !== 'object' || typeof b !== 'object' || !a || !b) return false;
  if (Array.isArray(a) || Array.isArray(b)) {
    return (
      Array.isArray(a) &&
      Array.isArray(b) &&
      a.length === b.length &&
      a.every((item, n) => isSame(item, b[n]))
    );
  }
  const [keys, others] = [Object.keys(a), Object.keys(b)];
  return (
    keys.length === others.length &&
    keys.every((key, n) => key === others[n] && isSame((a as Fields)[key], (b as Fields)[key]))
  );
}
