import type { V1Container } from '@kubernetes/client-node';
import type { LivePod } from './object.js';
import { quantityAsNumber } from './quantity.js';
import { nameWarning } from './resource-warnings.js';
import { isSidecar } from './status.js';

export const RESOURCES = ['cpu', 'memory', 'gpu', 'pods'] as const;

/** Cores, bytes, GPUs of every make and pod slots; and any other resource under its own name. */
export type Amounts = Record<(typeof RESOURCES)[number], number> & Record<string, number>;

export function amountsOf(quantities: Record<string, string | number> = {}): Amounts {
  const amounts = sum([]);
  for (const [name, text] of Object.entries(quantities)) {
    if (nameWarning(name) !== undefined) continue;
    const amount = (amounts[name] = quantityAsNumber(String(text)));
    if (name.endsWith('/gpu')) amounts.gpu += amount;
  }
  return amounts;
}

/** A pod's requests as the scheduler counts them: its containers and sidecars, or its largest init container if that is more. */
export function requestsOf({ spec }: LivePod): Amounts {
  const of = (container: V1Container): Amounts => amountsOf(container.resources?.requests);
  let sidecars = sum([]);
  let peak = sum([]);
  for (const container of spec?.initContainers ?? []) {
    const step = sum([sidecars, of(container)]);
    if (isSidecar(container)) sidecars = step;
    peak = combine([peak, step], Math.max);
  }
  const running = sum([sidecars, ...(spec?.containers.map(of) ?? [])]);
  const ofContainers = combine([peak, running], Math.max);
  const own = combine(
    [ofContainers, amountsOf(spec?.resources?.requests)],
    (inner, podLevel) => podLevel || inner,
  );
  return { ...sum([own, amountsOf(spec?.overhead)]), pods: 1 };
}

/** Whether a resource cannot be overcommitted, as with GPUs and hugepages, so that its limit must equal its request. */
export function needsEqualLimit(resource: string): boolean {
  return resource.includes('/') || resource.startsWith('hugepages-');
}

export function sum(list: Amounts[]): Amounts {
  return combine(list, (total, amount) => total + amount);
}

function combine(list: Amounts[], step: (soFar: number, amount: number) => number): Amounts {
  const result: Amounts = { cpu: 0, memory: 0, gpu: 0, pods: 0 };
  for (const amounts of list)
    for (const [name, amount] of Object.entries(amounts)) result[name] = step(result[name] ?? 0, amount);
  return result;
}

/** Whether `wanted` is more than `room`, allowing for the rounding errors in sums of millicores. */
export function exceeds(wanted: number, room: number): boolean {
  return wanted > room * (1 + 1e-9);
}
