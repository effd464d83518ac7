import type { V1Container } from '@kubernetes/client-node';
import { quantityAsNumber } from './quantity.js';
import type { LivePod } from './wire.js';

export const RESOURCES = ['cpu', 'memory', 'gpu', 'pods'] as const;
/** Cores, bytes, GPUs and pod slots. */
export type Amounts = Record<(typeof RESOURCES)[number], number>;

export function amountsOf(quantities: Record<string, string> = {}): Amounts {
  const total = (matches: (name: string) => boolean): number =>
    Object.entries(quantities).reduce(
      (amount, [name, text]) => amount + (matches(name) ? quantityAsNumber(text) : 0),
      0,
    );
  return amounts((resource) =>
    total((name) => (resource === 'gpu' ? name.endsWith('/gpu') : name === resource)),
  );
}

/** What the scheduler counts for a pod: its containers and sidecars, or its hungriest init step if that is more. */
export function requestsOf({ spec }: LivePod): Amounts {
  const of = (container: V1Container): Amounts => amountsOf(container.resources?.requests);
  let sidecars = sum([]);
  let peak = sum([]);
  for (const container of spec?.initContainers ?? []) {
    const step = sum([sidecars, of(container)]);
    if (container.restartPolicy === 'Always') sidecars = step;
    peak = amounts((name) => Math.max(peak[name], step[name]));
  }
  const running = sum([sidecars, ...(spec?.containers.map(of) ?? [])]);
  const [podLevel, overhead] = [amountsOf(spec?.resources?.requests), amountsOf(spec?.overhead)];
  return {
    ...amounts((name) => (podLevel[name] || Math.max(peak[name], running[name])) + overhead[name]),
    pods: 1,
  };
}

export function sum(list: Amounts[]): Amounts {
  return amounts((name) => list.reduce((total, each) => total + each[name], 0));
}

function amounts(of: (name: keyof Amounts) => number): Amounts {
  return { cpu: of('cpu'), memory: of('memory'), gpu: of('gpu'), pods: of('pods') };
}
