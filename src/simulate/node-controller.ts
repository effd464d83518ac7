import type { LiveNode } from '../api/object.js';
import { NODES } from '../api/resource.js';
import { failedUntil } from '../fleet/marks.js';
import { unless } from '../kube/api-error.js';
import type { Client } from '../kube/client.js';
import { slimMetadata } from '../kube/list.js';
import { patch } from '../kube/operations.js';
import type { Activity } from './activity.js';
import type { Leases } from './lease-controller.js';
import { nextNodeStep, type NodeDefaults } from './node-step.js';
import type { Scope } from './scope.js';
import { WorkQueue } from './work-queue.js';

export interface NodePlayerParts {
  client: Client;
  scope: Scope;
  activity: Activity;
  concurrency: number;
  defaults: NodeDefaults;
  leases: Leases;
}

/** Plays the kubelet's part for nodes. */
export class NodePlayer {
  readonly nodes = new Map<string, LiveNode>();
  readonly queue: WorkQueue;
  isSynced = false;
  readonly #parts: NodePlayerParts;

  constructor(parts: NodePlayerParts) {
    this.#parts = parts;
    this.queue = new WorkQueue(
      parts.concurrency,
      (name) => this.#advance(name),
      (error) => {
        parts.activity.fail('updating a node', error);
      },
    );
  }

  pick({ metadata, spec, status }: LiveNode): LiveNode | undefined {
    if (!this.#parts.scope.manages(metadata)) return undefined;
    return { metadata: slimMetadata(metadata), spec, status: { ...status, images: undefined } };
  }

  onChange(node: LiveNode | undefined, name: string): void {
    const { leases } = this.#parts;
    if (node && failedUntil(node.metadata) === undefined) leases.keep(node.metadata, this.isSynced);
    else leases.drop(name);
    this.queue.add(name);
  }

  async #advance(name: string): Promise<number | undefined> {
    const { client, scope, defaults, activity } = this.#parts;
    const node = this.nodes.get(name);
    const step =
      node && !scope.disregards(node.metadata) ? nextNodeStep(node, defaults, Date.now()) : undefined;
    if (!node || !step) return undefined;
    if (step.type === 'wait') return step.until;
    // If the node has changed meanwhile, the watch brings it back here.
    const subresource = step.type === 'status' ? 'status' : undefined;
    if (
      await unless(
        [404, 409],
        patch(client, NODES, node.metadata, { type: 'merge', body: step.patch }, subresource),
      )
    )
      activity.writes.node++;
    return undefined;
  }
}
