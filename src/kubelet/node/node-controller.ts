import { NODES } from '../../api/resource.js';
import { unless } from '../../kube/http/api-error.js';
import { patch } from '../../kube/operations.js';
import type { Controller, NodeContext, StagedKinds } from '../context.js';
import { WorkQueue } from '../work-queue.js';
import { nextNodeStep, type NodeDefaults } from './node-step.js';

/** Keeps the status of each node healthy, unless it was failed on purpose. */
export class NodeController implements Controller {
  readonly queue: WorkQueue;
  readonly #context: NodeContext;
  readonly #defaults: NodeDefaults;
  readonly #staging: StagedKinds | undefined;

  constructor(context: NodeContext, defaults: Omit<NodeDefaults, 'nodeIP'>, staging?: StagedKinds) {
    this.#staging = staging;
    this.#context = context;
    this.#defaults = { ...defaults, nodeIP: context.config.kwok.nodeIP };
    this.queue = new WorkQueue(context, 'updating a node', (name) => this.#reconcile(name));
    context.nodes.subscribe({ onChange: ({ key }) => this.queue.add(key) });
    staging?.onChange(() => {
      for (const key of context.nodes.cache.keys()) this.queue.add(key);
    });
  }

  run(): Promise<void> {
    return this.queue.runUntil(this.#context.client.signal);
  }

  async #reconcile(name: string): Promise<number | undefined> {
    const { client, scope, nodes, activity } = this.#context;
    const node = nodes.cache.get(name);
    if (!node || scope.disregards(node.metadata)) return undefined;
    const step = nextNodeStep(node, this.#defaults, Date.now(), this.#staging?.governs(NODES));
    if (!step || step.type === 'wait') return step?.until;
    const subresource = step.type === 'status' ? 'status' : undefined;
    const writing = patch(client, NODES, node.metadata, { type: 'merge', body: step.patch }, subresource);
    // If the node has changed meanwhile, the informer brings it back here.
    if (await unless([404, 409], writing)) activity.writes.node++;
    return undefined;
  }
}
