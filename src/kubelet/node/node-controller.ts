import { NODES } from '../../api/resource.js';
import { unless } from '../../kube/http/api-error.js';
import { patch } from '../../kube/operations.js';
import type { NodeContext, StagedKinds } from '../context.js';
import { WorkQueue } from '../work-queue.js';
import { nextNodeStep, type NodeDefaults } from './node-step.js';

/** Keeps the status of each node healthy, unless it was failed on purpose. */
export function startNodeController(
  context: NodeContext,
  given: Omit<NodeDefaults, 'nodeIP'>,
  staged?: StagedKinds,
): void {
  const { client, clock, config, scope, nodes, activity } = context;
  const defaults = { ...given, nodeIP: config.kwok.nodeIP };

  const queue = new WorkQueue(context, 'updating a node', async (name) => {
    const node = nodes.cache.get(name);
    if (!node || scope.disregards(node.metadata)) return undefined;
    const step = nextNodeStep(node, defaults, clock.now(), staged?.governs(NODES));
    if (!step || step.type === 'wait') return step?.until;
    const subresource = step.type === 'status' ? 'status' : undefined;
    const writing = patch(client, NODES, node.metadata, { type: 'merge', body: step.patch }, subresource);
    // If the node has changed meanwhile, the informer brings it back here.
    if (await unless([404, 409], writing)) activity.writes.node++;
    return undefined;
  });
  nodes.subscribe({ onChange: ({ key }) => queue.add(key) });
  staged?.onChange(() => [...nodes.cache.keys()].forEach(queue.add));
}
