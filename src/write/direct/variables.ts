import { isRange, parseRange, formatRange } from '../../api/addresses.js';
import { isDnsSubdomain, isLabelValue } from '../../api/names.js';
import type { KubeObject } from '../../api/object.js';
import { type Fields, fieldsOf, itemsOf } from '../../maps.js';

type Path = (string | number)[];

/** A text in an object that we can check by ourselves, and that the server should store as it is. */
export interface Variable {
  path: Path;
  value: string;
}

/** An object taken apart. Objects of one shape have the same variables, in the same order. */
export interface Parts {
  shape: string;
  variables: Variable[];
}

/** Annotations are limited to 256 KiB in all. This many characters are below that in any encoding. */
const ANNOTATION_ROOM = 64 * 1024;
/** The server validates some annotations of Kubernetes' own. */
const RESERVED_KEY = /(^|\.)(kubernetes|k8s)\.io\//;

/** Splits an object into shape and variables. Invalid values stay in the shape, for the server to judge, and so do quantities. */
export function takeApart(object: KubeObject): Parts {
  const variables: Variable[] = [];
  const offer = (path: Path, value: unknown, isValid: (text: string) => boolean = () => true): void => {
    if (typeof value === 'string' && isValid(value)) variables.push({ path, value });
  };

  const { name, labels = {}, annotations = {} } = object.metadata;
  offer(['metadata', 'name'], name, isDnsSubdomain);
  for (const [key, value] of Object.entries(labels)) offer(['metadata', 'labels', key], value, isLabelValue);
  const notes = Object.entries(annotations);
  if (notes.reduce((sum, [key, value]) => sum + key.length + value.length, 0) < ANNOTATION_ROOM)
    for (const [key, value] of notes)
      if (!RESERVED_KEY.test(key)) offer(['metadata', 'annotations', key], value);

  const { nodeName, providerID, podCIDR, podCIDRs } = fieldsOf(object.spec);
  const ranges: unknown[] = Array.isArray(podCIDRs) ? podCIDRs : [];
  offer(['spec', 'nodeName'], nodeName, isDnsSubdomain);
  offer(['spec', 'providerID'], providerID);
  if (podCIDR === ranges[0] && isOneOfEachFamily(ranges)) {
    offer(['spec', 'podCIDR'], podCIDR);
    for (const [index, range] of ranges.entries()) offer(['spec', 'podCIDRs', index], range);
  }
  for (const [index, { address }] of itemsOf(fieldsOf(object.status).addresses).entries())
    offer(['status', 'addresses', index, 'address'], address);

  const blanks = variables.map(({ path }) => ({ path, value: '\0' }));
  return { shape: `${variables.length} ${JSON.stringify(withValues(object, blanks))}`, variables };
}

/** A copy with these values, which shares all that it can with the original. */
export function withValues(object: KubeObject, variables: Variable[]): KubeObject {
  const result = { ...object };
  const copies = new Set<unknown>();
  for (const { path, value } of variables) {
    let holder: Fields = result;
    for (const step of path.slice(0, -1)) {
      const inner = holder[step];
      if (!copies.has(inner))
        copies.add((holder[step] = Array.isArray(inner) ? inner.slice() : { ...fieldsOf(inner) }));
      holder = holder[step] as Fields;
    }
    holder[String(path.at(-1))] = value;
  }
  return result;
}

/** Whether these are canonically spelt ranges, with at most one for each IP family. */
function isOneOfEachFamily(ranges: unknown[]): boolean {
  const families = ranges.flatMap((text) => {
    const range = typeof text === 'string' && isRange(text) ? parseRange(text) : undefined;
    // Go takes an IPv4 address in IPv6's notation for IPv4.
    return range && formatRange(range) === text && !text.startsWith('::') ? range.bits : [];
  });
  return new Set(families).size === ranges.length;
}
