// How kubectl reads the YAML of a manifest.
import type { Scalar, Tags } from 'yaml';

/** YAML 1.1, less the types that kubectl does not resolve: timestamps and base-60 numbers. */
export const KUBECTL_YAML = {
  version: '1.1',
  customTags: (tags: Tags): Tags =>
    tags.filter(
      (tag) => typeof tag === 'string' || (tag.format !== 'TIME' && !tag.tag.endsWith(':timestamp')),
    ),
} as const;

/** A scalar, whose type depends on where it stands. */
export class Leaf {
  /** The text as it was typed. */
  readonly text: string;
  readonly value: unknown;
  readonly isBare: boolean;

  constructor({ source = '', value, type, tag }: Scalar) {
    const isLossy = typeof value === 'number' && !(Math.abs(value) <= Number.MAX_SAFE_INTEGER);
    this.text = source;
    this.value =
      isLossy || typeof value === 'symbol' || (typeof value === 'object' && value) ? source : value;
    this.isBare = type === 'PLAIN' && !tag;
  }
}

/** Whether the map at this path holds only strings, whatever they look like. */
export function holdsText(path: string[]): boolean {
  const [key, parent] = [path.at(-1), path.at(-2)];
  if (key === 'labels' || key === 'annotations') return parent === 'metadata';
  // Under "properties", these are the names of fields in a CRD's schema.
  return (key === 'nodeSelector' || key === 'matchLabels' || key === 'selector') && parent !== 'properties';
}
