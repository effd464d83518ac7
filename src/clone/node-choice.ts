import { InputError } from '../errors.js';
import { isFakeNode } from '../fleet/labels.js';
import { type Warn, message, option } from '../message.js';
import { plural } from '../wording.js';
import { isControlPlane } from './labels.js';
import type { SourceNode } from './node-source.js';

/** The nodes that run workloads. Fake ones count only where there are no others. */
export function matchingNodes(nodes: SourceNode[], controlPlane: boolean, onWarning: Warn): SourceNode[] {
  if (nodes.length === 0) throw new InputError('there are no nodes to clone');
  const workers = controlPlane ? nodes : nodes.filter((node) => !isControlPlane(node));
  if (workers.length === 0)
    throw new InputError('all the nodes are control-plane nodes, which are left out', {
      fix: message`Pass ${option('controlPlane')} to clone them`,
    });
  if (workers.length < nodes.length)
    onWarning(
      message`left out ${plural(nodes.length - workers.length, 'control-plane node')}. ${option('controlPlane')} keeps them`,
    );
  const real = workers.filter(({ metadata }) => !isFakeNode(metadata));
  if (real.length === 0) return workers;
  if (real.length < workers.length)
    onWarning(`left out ${plural(workers.length - real.length, 'fake node')}`);
  return real;
}
