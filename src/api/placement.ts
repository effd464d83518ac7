// Which nodes a pod's selector, affinity and tolerations allow. Resources and other pods are not considered.
import type {
  V1LabelSelector,
  V1NodeSelectorRequirement,
  V1NodeSelectorTerm,
  V1PodSpec,
  V1Toleration,
} from '@kubernetes/client-node';
import type { Metadata, TextMap, Wire } from './object.js';

export type Demands = Pick<Wire<V1PodSpec>, 'nodeSelector' | 'affinity' | 'tolerations'>;

export function mayRunOn(
  { nodeSelector, affinity, tolerations = [] }: Demands,
  node: Metadata,
  taints: Taint[],
): boolean {
  const terms = affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
  return (
    selects({ matchLabels: nodeSelector }, node.labels) &&
    (terms?.some((term) => isMet(term, node)) ?? true) &&
    taints.every(
      (taint) => taint.effect === 'PreferNoSchedule' || tolerations.some((one) => tolerates(one, taint)),
    )
  );
}

export function selects(
  { matchLabels = {}, matchExpressions = [] }: Wire<V1LabelSelector>,
  labels: TextMap = {},
): boolean {
  return (
    Object.entries(matchLabels).every(([key, value]) => labels[key] === value) &&
    matchExpressions.every((requirement) => holds(requirement, labels))
  );
}

/** An empty term matches no node. */
function isMet(
  { matchExpressions = [], matchFields = [] }: Wire<V1NodeSelectorTerm>,
  { name, labels }: Metadata,
): boolean {
  return (
    matchExpressions.length + matchFields.length > 0 &&
    selects({ matchExpressions }, labels) &&
    matchFields.every((requirement) => holds(requirement, { 'metadata.name': name }))
  );
}

function holds({ key, operator, values = [] }: Wire<V1NodeSelectorRequirement>, labels: TextMap): boolean {
  const value = Object.hasOwn(labels, key) ? labels[key] : undefined;
  switch (operator) {
    case 'In':
    case 'NotIn':
      return (value !== undefined && values.includes(value)) === (operator === 'In');
    case 'Gt':
    case 'Lt':
      return compares(value, operator, values[0]);
    default:
      return (value !== undefined) === (operator === 'Exists');
  }
}

/** Whether both are whole numbers, and the first is greater or less than the second. */
function compares(value = '', operator: 'Gt' | 'Lt', bound = ''): boolean {
  return (
    [value, bound].every((text) => /^-?\d+$/.test(text)) &&
    Math.sign(Number(value) - Number(bound)) === (operator === 'Gt' ? 1 : -1)
  );
}

export const TAINT_EFFECTS = ['NoSchedule', 'PreferNoSchedule', 'NoExecute'] as const;

export const NOT_READY_TAINT = 'node.kubernetes.io/not-ready';
export const UNREACHABLE_TAINT = 'node.kubernetes.io/unreachable';

export interface Taint {
  key: string;
  value?: string;
  effect: string;
}

/** A node holds at most one taint for each key and effect. */
export function taintId({ key, effect }: Taint): string {
  return `${key}:${effect}`;
}

export function tolerates(toleration: V1Toleration, taint: Taint): boolean {
  const { key, operator, value = '', effect } = toleration;
  if ((effect && effect !== taint.effect) || (key && key !== taint.key)) return false;
  if (operator === 'Gt' || operator === 'Lt') return compares(taint.value, operator, value);
  return operator === 'Exists' || value === (taint.value ?? '');
}
