import { NODES } from '../api/resource.js';
import type { LiveNode } from '../api/wire.js';
import { ClusterError } from '../errors.js';
import type { Fields } from '../fields.js';
import { fleetOf, isFakeNode } from '../fleet/labels.js';
import { retryOnConflict } from '../kube/conflict.js';
import type { Client } from '../kube/http/client.js';
import type { Connection } from '../kube/http/connection.js';
import { patch } from '../kube/operations.js';
import { type Task, type WriteOptions, Writer } from '../write/engine/writer.js';
import type { OutageSummary } from './result.js';

/** Patches the status of each node, for as long as it is the same node and still fake. */
export async function changeNodes(
  connection: Connection,
  nodes: LiveNode[],
  patchOf: (node: LiveNode) => Fields,
  options: WriteOptions,
): Promise<OutageSummary> {
  const change = (client: Client, seen: LiveNode): Promise<'updated'> =>
    retryOnConflict({ client, resource: NODES, name: seen.metadata }, seen, async (node) => {
      if (node?.metadata.uid !== seen.metadata.uid || !isFakeNode(node.metadata))
        throw new ClusterError('it is gone, or no longer fake');
      await patch(client, NODES, node.metadata, { type: 'merge', body: patchOf(node) }, 'status');
      return 'updated' as const;
    });
  const writer = new Writer(connection, options);
  writer.tally.total = nodes.length;
  const fleets = new Set(nodes.flatMap(({ metadata }) => fleetOf(metadata) ?? []));
  const tasks = nodes.map((node): Task => ({
    kind: 'Node',
    name: node.metadata.name,
    run: (client) => change(client, node),
  }));
  const summary = await writer.summarise([...fleets].sort().join(','), () => writer.run(tasks));
  return { ...summary, nodes: tasks.map(({ name }) => name).sort() };
}
