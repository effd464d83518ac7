import type { V1Toleration } from '@kubernetes/client-node';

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
  return (
    (!effect || effect === taint.effect) &&
    (!key || key === taint.key) &&
    (operator === 'Exists' || value === (taint.value ?? ''))
  );
}
