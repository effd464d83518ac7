import type { Picker } from '../list.js';

/**
 * Makes each newly parsed object that `keep` gives share its equal parts with the one before.
 * Neighbours in a fleet are mostly alike, so a cache of them takes a fraction of the memory. Nothing may change them afterwards.
 */
export function sharingEqualParts<Kept>(keep: Picker<Kept>): Picker<Kept> {
  let last: unknown;
  return (object) => {
    const kept = keep(object);
    return kept === undefined ? undefined : ((last = share(kept, last)) as Kept);
  };
}

/** Gives `known` if it equals `value`, keys in the same order. Otherwise gives `value`, with those parts of `known` that it equals. */
function share(value: unknown, known: unknown): unknown {
  if (!isContainer(value) || !isContainer(known)) return Object.is(value, known) ? known : value;
  const [keys, knownKeys] = [Object.keys(value), Object.keys(known)];
  let isEqual = keys.length === knownKeys.length && Array.isArray(value) === Array.isArray(known);
  for (const [index, key] of keys.entries()) {
    const isKnown = key === knownKeys[index] || Object.hasOwn(known, key);
    if (isKnown) value[key] = share(value[key], known[key]);
    isEqual &&= key === knownKeys[index] && Object.is(value[key], known[key]);
  }
  return isEqual ? known : value;
}

function isContainer(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null;
}
