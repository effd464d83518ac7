import type { LiveNode } from '../api/object.js';
import { NODES } from '../api/resource.js';
import { InputError } from '../errors.js';
import { failedUntil, fleetOf, isFakeNode, ZONE_LABEL } from '../fleet/marks.js';
import type { Client } from '../kube/client.js';
import { list, slimMetadata } from '../kube/list.js';
import { seededFraction } from '../random.js';
import { didYouMean, plural } from '../wording.js';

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
