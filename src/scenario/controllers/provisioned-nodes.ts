// The nodes that a play's controllers create, as an autoscaler does. The audit log of a local cluster tells who made each.
import pLimit from 'p-limit';
import { NODES } from '../../api/resource.js';
import { requestLogOf } from '../../cluster/components/audit.js';
import { simulatedClusterAt } from '../../cluster/state.js';
import type { FleetSpec } from '../../config/fleet/spec.js';
import { ClusterError, messageOf, unlessError } from '../../errors.js';
import {
  FLEET_LABEL,
  fleetOf,
  GROUP_LABEL,
  isFakeNode,
  KWOK_KEY,
  MANAGED_BY,
  PRODUCT,
} from '../../fleet/labels.js';
import { retryOnConflict } from '../../kube/conflict.js';
import { unless } from '../../kube/http/api-error.js';
import type { Client } from '../../kube/http/client.js';
import { Connection } from '../../kube/http/connection.js';
import { listMetadata } from '../../kube/list.js';
import { get, patch } from '../../kube/operations.js';
import { fieldsOf, itemsOf } from '../../maps.js';
import { listSome, type Warn } from '../../message.js';
import type { Manifest } from '../../yaml/manifests.js';
import type { ControllerManifest } from './manifest.js';

/** Whether a controller with this manifest could create nodes. One that stands in for no Deployment is an admin. */
export function mayCreateNodes({ pod, objects }: Pick<ControllerManifest, 'pod' | 'objects'>): boolean {
  const has = (list: unknown, ...wanted: string[]): boolean =>
    Array.isArray(list) && [...wanted, '*'].some((each) => list.includes(each));
  const grants = ({ fields: { kind, rules, roleRef } }: Manifest): boolean =>
    fieldsOf(roleRef).name === 'cluster-admin' ||
    (kind === 'ClusterRole' &&
      itemsOf(rules).some(({ resources, verbs }) => has(resources, 'nodes') && has(verbs, 'create')));
  return !pod || objects.some(grants);
}

export function tellsWhoMadeNodes({ connection }: Client): boolean {
  const cluster = simulatedClusterAt(connection.target);
  return cluster !== undefined && requestLogOf(cluster) !== undefined;
}

/** For a cluster that does not tell who made a node. Returns a function that warns of the fake nodes of no fleet that have come since. */
export async function watchForStrayNodes(client: Client, onWarning: Warn): Promise<() => Promise<void>> {
  const listStrays = async (): Promise<string[]> =>
    ((await unlessError(ClusterError, listMetadata({ connection: client.connection }, NODES))) ?? []).flatMap(
      (node) => (isFakeNode(node) && fleetOf(node) === undefined ? node.name : []),
    );
  const before = new Set(await listStrays());
  return async () => {
    const left = (await listStrays()).filter((name) => !before.has(name));
    if (left.length > 0)
      onWarning(
        `these fake nodes came during the play and are still there, since this cluster does not record who made them: ${listSome(left, 5)}`,
      );
  };
}

/**
 * How a play's pods can be let onto nodes that do not exist yet. An autoscaler makes no node for a pod that selects a
 * label which its nodes would lack. So the pods go without their selector, but only where no real node could run them.
 */
export async function findOpenPlacement(client: Client, own: FleetSpec): Promise<FleetSpec['openPlacement']> {
  if (!tellsWhoMadeNodes(client)) return undefined;
  const nodes = await listMetadata(client, NODES);
  if (!nodes.every(isFakeNode)) return undefined;
  // A fleet with no nodes of its own may use those of any other.
  const others = own.nodes.length > 0 ? nodes.flatMap((node) => fleetOf(node) ?? []) : [];
  return { avoidedFleets: [...new Set(others)].sort() };
}

/** Labels each fake node that a controller creates as one of the play's fleet, so that all that is done for a fleet covers it. */
export class ProvisionedNodes {
  /** The controller that made each, by the node's name. */
  readonly makers = new Map<string, string>();
  readonly #connection: Connection;
  readonly #fleets: [own: string, ...others: string[]];
  readonly #onWarning: Warn | undefined;
  readonly #limit = pLimit(8);
  readonly #underWay = new Set<Promise<void>>();

  /** `fleets` are those of the play. A node that is of none of them goes to the first. */
  constructor(connection: Connection, fleets: [own: string, ...others: string[]], onWarning?: Warn) {
    [this.#connection, this.#fleets, this.#onWarning] = [connection, fleets, onWarning];
  }

  adopt(name: string, controller: string): void {
    const adopting: Promise<void> = this.#limit(() => this.#label(name, controller))
      .catch((error: unknown) =>
        this.#onWarning?.(
          `${controller} made the node ${name}, which the play leaves alone: ${messageOf(error)}`,
        ),
      )
      .finally(() => this.#underWay.delete(adopting));
    this.#underWay.add(adopting);
  }

  async finish(): Promise<void> {
    await Promise.all(this.#underWay);
  }

  async #label(name: string, controller: string): Promise<void> {
    const client = { connection: this.#connection };
    const first = await get(client, NODES, { name });
    await retryOnConflict({ client, resource: NODES, name: { name } }, first, async (node) => {
      if (!node) return;
      const { metadata } = node;
      if (!isFakeNode(metadata)) throw new ClusterError(`it lacks the annotation ${KWOK_KEY}: fake`);
      this.makers.set(name, controller);
      // A copy of one of the play's nodes has the labels already.
      if (this.#fleets.includes(fleetOf(metadata) ?? '')) return;
      const labels = {
        [MANAGED_BY]: PRODUCT,
        [FLEET_LABEL]: this.#fleets[0],
        [GROUP_LABEL]: metadata.labels?.[GROUP_LABEL] ?? controller,
      };
      await unless([404], patch(client, NODES, metadata, { type: 'merge', body: { metadata: { labels } } }));
    });
  }
}
