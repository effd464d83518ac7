import type { LiveNode } from '../api/object.js';
import { NODES } from '../api/resource.js';
import { ClusterError, InputError } from '../errors.js';
import type { Fields } from '../fields.js';
import { failedUntil, fleetOf, isFakeNode, ZONE_LABEL } from '../fleet/marks.js';
import { hasStatus } from '../kube/api-error.js';
import type { Client } from '../kube/client.js';
import type { Connection } from '../kube/connection.js';
import { list, slimMetadata } from '../kube/list.js';
import { get, patch } from '../kube/operations.js';
import { seededFraction } from '../random.js';
import { failurePatch, healthyStatus, recoveryPatch } from '../simulate/node-status.js';
import { didYouMean, plural } from '../wording.js';
import { keepsChanging, MAX_CONFLICTS } from '../write/delete-object.js';
import type { Summary } from '../write/tally.js';
import { type Task, type WriteOptions, Writer } from '../write/writer.js';

/** Which fake nodes. Filters narrow the set; `count` or `share` then draws from it by the seed. */
export interface Selection {
  fleet?: string;
  selector?: string;
  zones?: string[];
  count?: number;
  share?: number;
  seed?: number;
}

/** The nodes to fail, from those that are up, or to recover, from those that are down. */
export async function selectNodes(
  client: Client,
  selection: Selection,
  purpose: 'fail' | 'recover',
): Promise<LiveNode[]> {
  const { fleet, selector, zones, count, share, seed = 0 } = selection;
  const pick = ({ metadata, status }: LiveNode): LiveNode | undefined =>
    isFakeNode(metadata) && (fleet === undefined || fleetOf(metadata) === fleet)
      ? { metadata: slimMetadata(metadata), status: { conditions: status?.conditions } }
      : undefined;
  const { items } = await list(client, NODES, { labelSelector: selector }, pick);

  const zoneOf = ({ metadata }: LiveNode): string => metadata.labels?.[ZONE_LABEL] ?? '';
  const known = new Set(items.map(zoneOf));
  const unknown = zones?.find((zone) => !known.has(zone));
  if (unknown !== undefined)
    throw new InputError(`no fake node that matches is in zone "${unknown}".${didYouMean(unknown, known)}`);
  const matching = items.filter((node) => zones?.includes(zoneOf(node)) ?? true);
  if (matching.length === 0 && purpose === 'fail')
    throw new InputError('no fake node matches. Real nodes are never failed');

  const candidates = matching.filter(
    (node) => (failedUntil(node.metadata) !== undefined) === (purpose === 'recover'),
  );
  const wanted = count ?? (share === undefined ? candidates.length : Math.round(share * candidates.length));
  if (wanted > candidates.length)
    throw new InputError(
      `cannot ${purpose} ${wanted}: there are only ${plural(candidates.length, 'such node')}`,
    );
  return candidates
    .map((node) => ({ node, lot: seededFraction(seed, node.metadata.name) }))
    .sort((a, b) => a.lot - b.lot)
    .slice(0, wanted)
    .map(({ node }) => node);
}

/** Turns nodes NotReady, and marks them so that `run` leaves them so for `durationMs`. */
export function failNodes(
  connection: Connection,
  nodes: LiveNode[],
  durationMs: number,
  options: WriteOptions,
): Promise<Summary> {
  const until = Date.now() + durationMs;
  return changeNodes(connection, nodes, (node) => failurePatch(node, until, Date.now()), options);
}

export async function recoverNodes(
  connection: Connection,
  nodes: LiveNode[],
  options: WriteOptions,
): Promise<Summary> {
  const healthy = await healthyStatus();
  return changeNodes(connection, nodes, (node) => recoveryPatch(node, healthy, Date.now()), options);
}

function changeNodes(
  connection: Connection,
  nodes: LiveNode[],
  patchOf: (node: LiveNode) => Fields,
  options: WriteOptions,
): Promise<Summary> {
  const change = async (client: Client, seen: LiveNode): Promise<'updated'> => {
    let node: LiveNode | undefined = seen;
    for (let conflicts = 0; conflicts < MAX_CONFLICTS; conflicts++) {
      if (node?.metadata.uid !== seen.metadata.uid || !isFakeNode(node.metadata))
        throw new ClusterError('it is gone, or no longer fake');
      try {
        await patch(client, NODES, node.metadata, { type: 'merge', body: patchOf(node) }, 'status');
        return 'updated';
      } catch (error) {
        if (!hasStatus(error, 404, 409)) throw error;
        node = await get<LiveNode>(client, NODES, seen.metadata);
      }
    }
    throw keepsChanging();
  };
  const writer = new Writer(connection, options);
  writer.tally.total = nodes.length;
  const fleets = new Set(nodes.flatMap(({ metadata }) => fleetOf(metadata) ?? []));
  const tasks = nodes.map((node): Task => ({
    kind: 'Node',
    name: node.metadata.name,
    run: (client) => change(client, node),
  }));
  return writer.summarise([...fleets].sort().join(','), () => writer.run(tasks));
}
