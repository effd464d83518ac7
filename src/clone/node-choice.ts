import { InputError } from '../errors.js';
import { isFakeNode } from '../fleet/labels.js';
import { plural } from '../wording.js';
import { isControlPlane } from './labels.js';
import type { SourceNode } from './node-source.js';

/** The nodes that run workloads. Fake ones count only where there are no others. */
export function matchingNodes(
  nodes: SourceNode[],
  controlPlane: boolean,
  onWarning: (message: string) => void,
): SourceNode[] {
  if (nodes.length === 0) throw new InputError('there are no nodes to clone');
  const workers = controlPlane ? nodes : nodes.filter((node) => !isControlPlane(node));
  if (workers.length === 0)
    throw new InputError(
      'all the nodes are control-plane nodes, which are left out. Pass --control-plane to clone them',
    );
  if (workers.length < nodes.length)
    onWarning(
      `left out ${plural(nodes.length - workers.length, 'control-plane node')}. --control-plane keeps them`,
    );
  const real = workers.filter(({ metadata }) => !isFakeNode(metadata));
  if (real.length === 0) return workers;
  if (real.length < workers.length)
    onWarning(`left out ${plural(workers.length - real.length, 'fake node')}`);
  return real;
}
