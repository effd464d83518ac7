// Fills Pods and Nodes to a size, with the fields that make real ones large and that nothing in a fake cluster acts on.
import { hash } from 'node:crypto';
import { quantityAsNumber } from '../api/quantity.js';
import { type Fields, fieldsOf, isFields, itemsOf } from '../maps.js';
import type { Draft } from './ownership.js';

/** What the API server, the kubelet and our own labels add to an object's JSON, with their managed fields. Measured on Kubernetes 1.34. */
const ADDED_BYTES = { node: 800, pod: 3300, container: 600 };
/** What a key costs in `managedFields` beside its name, and what an item of a list that is merged by name does. */
const MANAGED_BYTES = { key: 8, item: 29 };

/** Returns a function that fills a Pod or a Node until the API server would return about `size` bytes of JSON for it. */
export function padderFor(size: string | undefined): ((draft: Draft) => void) | undefined {
  if (size === undefined) return undefined;
  const wanted = quantityAsNumber(size);
  const [variables, images] = [sharedLists(variableAt, storedBytesOf), sharedLists(imageAt, jsonBytesOf)];
  return (draft) => {
    const [spec, status] = [fieldsOf(draft.spec), fieldsOf(draft.status)];
    const [main, ...others] = itemsOf(spec.containers);
    const containers = itemsOf(spec.containers).length + itemsOf(spec.initContainers).length;
    const added = main ? ADDED_BYTES.pod + containers * ADDED_BYTES.container : ADDED_BYTES.node;
    const missing = wanted - added - storedBytesOf(draft);
    const filling = (main ? variables : images)(missing);
    if (filling.length === 0) return;
    const after = (own: unknown): Fields[] =>
      itemsOf(own).length > 0 ? [...itemsOf(own), ...filling] : filling;
    if (main) draft.spec = { ...spec, containers: [{ ...main, env: after(main.env) }, ...others] };
    else draft.status = { ...status, images: after(status.images) };
  };
}

/** Returns a function that gives a list of about so many bytes. Objects that lack the same amount share one list. */
function sharedLists(
  itemAt: (index: number) => Fields,
  bytesOf: (item: Fields) => number,
): (bytes: number) => Fields[] {
  const each = bytesOf(itemAt(0));
  let last: Fields[] = [];
  return (bytes) => {
    const length = Math.max(0, Math.round(bytes / each));
    return (last = last.length === length ? last : Array.from({ length }, (_, index) => itemAt(index)));
  };
}

function variableAt(index: number): Fields {
  return { name: `SETTING_${String(index).padStart(5, '0')}`, value: hash('sha1', String(index)) };
}

function imageAt(index: number): Fields {
  const name = `registry.example.com/library/image-${String(index).padStart(5, '0')}`;
  return {
    names: [`${name}@sha256:${hash('sha256', name)}`, `${name}:1.0.0`],
    sizeBytes: 100_000_000 + index,
  };
}

function jsonBytesOf(value: Fields): number {
  return Buffer.byteLength(JSON.stringify(value)) + 1;
}

function storedBytesOf(value: Fields): number {
  return jsonBytesOf(value) + managedBytesOf([value]);
}

/** About what `managedFields` takes to list the keys of a value. A list whose items have no name or type counts as one field. */
function managedBytesOf(value: unknown): number {
  let bytes = 0;
  if (isFields(value))
    for (const [key, inner] of Object.entries(value))
      bytes += inner === undefined ? 0 : key.length + MANAGED_BYTES.key + managedBytesOf(inner);
  for (const item of itemsOf(value)) {
    const id = item.name ?? item.type ?? item.kind;
    if (typeof id === 'string') bytes += id.length + MANAGED_BYTES.item + managedBytesOf(item);
  }
  return bytes;
}
