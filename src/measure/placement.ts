import type { V1Container } from '@kubernetes/client-node';
import type { LivePod } from '../api/object.js';
import { quantityAsNumber } from '../api/quantity.js';
import { round } from './latency.js';

export const RESOURCES = ['cpu', 'memory', 'gpu', 'pods'] as const;
/** Cores, bytes, GPUs and pod slots. */
export type Amounts = Record<(typeof RESOURCES)[number], number>;

export interface NodeLoad {
  isReady: boolean;
  isFailed: boolean;
  allocatable: Amounts;
  requested: Amounts;
}

/** How full a set of nodes is. */
export interface Placement {
  nodes: number;
  ready: number;
  /** Taken down by `fail`. */
  failed: number;
  /** With no pod. */
  empty: number;
  /** With at least 95% of some resource requested. */
  full: number;
  resources: Record<keyof Amounts, { requested: number; allocatable: number; share: number }>;
}

const FULL_SHARE = 0.95;

export function placementOf(nodes: NodeLoad[]): Placement {
  const count = (test: (node: NodeLoad) => boolean): number => nodes.filter(test).length;
  const [requested, allocatable] = [
    sum(nodes.map((node) => node.requested)),
    sum(nodes.map((node) => node.allocatable)),
  ];
  const usage = (name: keyof Amounts): Placement['resources']['cpu'] => ({
    requested: round(requested[name], 3),
    allocatable: round(allocatable[name], 3),
    share: allocatable[name] > 0 ? round(requested[name] / allocatable[name], 4) : 0,
  });
  return {
    nodes: nodes.length,
    ready: count((node) => node.isReady),
    failed: count((node) => node.isFailed),
    empty: count((node) => node.requested.pods === 0),
    full: count((node) =>
      RESOURCES.some(
        (name) => node.allocatable[name] > 0 && node.requested[name] >= FULL_SHARE * node.allocatable[name],
      ),
    ),
    resources: { cpu: usage('cpu'), memory: usage('memory'), gpu: usage('gpu'), pods: usage('pods') },
  };
}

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
