import type { KubeObject, Metadata } from '../api/object.js';
import { type Taint, taintId } from '../api/placement.js';
import { ClusterError } from '../errors.js';
import { type Fields, fieldsOf, isFields, parseFields } from '../maps.js';
import { OWNED_ANNOTATION } from './labels.js';

/** The keys of a map. A key that holds a map stands as `{ key: its keys }`. */
export type KeyTree = (string | { [key: string]: KeyTree })[];

/** The keys that we set on an object, so that `apply` can drop ours and keep other people's. */
export interface Owned {
  version: number;
  keys: KeyTree;
  taints?: string[];
}

const VERSION = 1;

/** The last record. Neighbours in a group mostly differ in values alone, and comparing keys is cheaper than writing them. */
let last: { keys: KeyTree; record: string } | undefined;

export function recordOwned(object: KubeObject): string {
  const { kind, metadata, apiVersion: _, status, ...body } = object;
  const tracked: Fields = { metadata: { labels: metadata.labels, annotations: metadata.annotations } };
  // A Pod whose spec changes is replaced, so only its metadata is ever patched.
  if (kind !== 'Pod') Object.assign(tracked, body);
  if (kind !== 'Node') {
    if (!last || !hasKeys(tracked, last.keys)) {
      const keys = keyTree(tracked);
      last = { keys, record: JSON.stringify({ version: VERSION, keys }) };
    }
    return last.record;
  }

  const { capacity, allocatable, addresses } = fieldsOf(status);
  tracked.status = { capacity, allocatable, addresses };
  const taints = (fieldsOf(object.spec).taints as Taint[] | undefined)?.map(taintId);
  return JSON.stringify({ version: VERSION, keys: keyTree(tracked), taints });
}

export function readOwned({ annotations }: Metadata): Owned {
  // With no readable record we own no key, which errs on the side of keeping.
  const record = parseFields(annotations?.[OWNED_ANNOTATION] ?? '{}');
  if (Number(record.version) > VERSION)
    throw new ClusterError('it was written by a newer fake-nodes. Upgrade to change it');
  return { version: VERSION, keys: [], ...record };
}

/** `desired`, with `null` for each key that we had set and now do not, as a merge patch wants it. */
export function withRemovals(desired: Fields, owned: KeyTree): Fields {
  const patch = { ...desired };
  for (const entry of owned) {
    if (typeof entry === 'string') patch[entry] ??= null;
    else {
      for (const [key, inner] of Object.entries(entry)) {
        const value = patch[key];
        const isShared = key === 'labels' || key === 'annotations' || key === 'spec';
        if (isFields(value) || (value === undefined && isShared))
          patch[key] = withRemovals(fieldsOf(value), inner);
        else patch[key] ??= null;
      }
    }
  }
  return patch;
}

function keyTree(map: Fields): KeyTree {
  const tree: KeyTree = [];
  for (const key of Object.keys(map)) {
    const value = map[key];
    if (value !== undefined) tree.push(isFields(value) ? { [key]: keyTree(value) } : key);
  }
  return tree;
}

/** Whether `keyTree` would give this tree for the map. */
function hasKeys(map: Fields, tree: KeyTree): boolean {
  let count = 0;
  for (const key of Object.keys(map)) {
    const value = map[key];
    if (value === undefined) continue;
    const entry = tree[count++];
    const inner = typeof entry === 'object' && Object.hasOwn(entry, key) ? entry[key] : undefined;
    if (isFields(value) ? !inner || !hasKeys(value, inner) : entry !== key) return false;
  }
  return count === tree.length;
}
