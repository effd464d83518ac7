import { isFields, entryOf, mapValues } from '../maps.js';
import type { SourceNode } from './node-source.js';

/** The number of an AWS account or a Google Cloud project, or the UUID of an Azure subscription or tenant. */
const ID_VALUE = /(?<![\da-z])(\d{12}|[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12})(?![\da-z])/gi;
/** A Google Cloud project's id is any word, so only its label's key tells. */
const ID_KEY =
  /(account|project|subscription|tenant|billing)[-_.]?(id|number)$|(aws|gcp|gce|google|azure|cloud)[-_.]?(account|project)$/i;

/**
 * A copy of `source` in which each account id that the nodes' labels or taints hold is `account-1`, `account-2` and so on.
 * The workloads get the same names, so they still select the same nodes.
 */
export function withoutAccountIds<Source extends { nodes: SourceNode[] }>(source: Source): Source {
  const aliases = new Map<string, string>();
  // No cloud's id is shorter, and a value such as 1 must not be replaced wherever it stands.
  const isId = (key: string, value: string): boolean => value.length >= 6 && ID_KEY.test(key);
  for (const { metadata, spec } of source.nodes) {
    const pairs = [
      ...Object.entries(metadata.labels ?? {}),
      ...spec.taints.map(({ key, value = '' }) => [key, value] as const),
    ];
    for (const [key, value] of pairs)
      for (const id of isId(key, value) ? [value] : (value.match(ID_VALUE) ?? []))
        entryOf(aliases, id, () => `account-${aliases.size + 1}`);
  }
  const hide = (value: unknown): unknown => {
    if (typeof value === 'string')
      return aliases.get(value) ?? value.replace(ID_VALUE, (id) => aliases.get(id) ?? id);
    return Array.isArray(value) ? value.map(hide) : isFields(value) ? mapValues(value, hide) : value;
  };
  return aliases.size > 0 ? (hide(source) as Source) : source;
}
