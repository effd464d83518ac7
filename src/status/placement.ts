import { type Amounts, RESOURCES, sum } from '../api/requests.js';
import { round } from '../stats/round.js';
import type { Placement } from './result.js';

export interface NodeLoad {
  isReady: boolean;
  isFailed: boolean;
  allocatable: Amounts;
  requested: Amounts;
  isEmpty: boolean;
}

const FULL_SHARE = 0.95;

export function placementOf(nodes: NodeLoad[]): Placement {
  const count = (test: (node: NodeLoad) => boolean): number => nodes.filter(test).length;
  const [requested, allocatable] = [
    sum(nodes.map((node) => node.requested)),
    sum(nodes.map((node) => node.allocatable)),
  ];
  const usage = (name: (typeof RESOURCES)[number]): Placement['resources']['cpu'] => ({
    requested: round(requested[name], 3),
    allocatable: round(allocatable[name], 3),
    share: allocatable[name] > 0 ? round(requested[name] / allocatable[name], 4) : 0,
  });
  return {
    nodes: nodes.length,
    ready: count((node) => node.isReady),
    failed: count((node) => node.isFailed),
    empty: count((node) => node.isEmpty),
    full: count((node) =>
      RESOURCES.some(
        (name) => node.allocatable[name] > 0 && node.requested[name] >= FULL_SHARE * node.allocatable[name],
      ),
    ),
    resources: { cpu: usage('cpu'), memory: usage('memory'), gpu: usage('gpu'), pods: usage('pods') },
  };
}
