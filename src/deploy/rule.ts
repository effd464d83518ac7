import { apiGroupOf } from '../api/resource.js';
import { groupBy } from '../maps.js';
import { pluralOf } from '../message.js';

export interface PolicyRule {
  apiGroups: string[];
  resources: string[];
  resourceNames?: string[];
  verbs: string[];
}

export function rule(group: string, resource: string, verbs: string[]): PolicyRule {
  return { apiGroups: [group], resources: [resource], verbs };
}

/** With no cluster to ask, the plural follows the convention, as in kubectl's own guess. */
export function ruleForKind(
  { apiVersion, kind, plural: known }: { apiVersion: string; kind: string; plural?: string },
  verbs: string[],
  subresource?: string,
): PolicyRule {
  const name = known ?? (kind === 'Endpoints' ? 'endpoints' : pluralOf(kind).toLowerCase());
  return rule(apiGroupOf(apiVersion), subresource ? `${name}/${subresource}` : name, verbs);
}

/** One rule for each resource. */
export function mergeRules(rules: PolicyRule[]): PolicyRule[] {
  const idOf = ({ apiGroups, resources, resourceNames }: PolicyRule): string =>
    JSON.stringify([apiGroups, resources, resourceNames]);
  return [...groupBy(rules, idOf).values()].map((same) =>
    same.reduce((a, b) => ({ ...a, verbs: [...new Set([...a.verbs, ...b.verbs])] })),
  );
}
