import type { LiveNode } from '../api/object.js';
import { NODES } from '../api/resource.js';
import { parseSelector } from '../api/selector.js';
import { localClusterAt } from '../cluster/state.js';
import { InputError } from '../errors.js';
import { defaultFleet, fleetOf, isFakeNode, ZONE_LABEL } from '../fleet/labels.js';
import { isFailed } from '../fleet/node/failure.js';
import type { Client } from '../kube/http/client.js';
import { list, slimMetadata } from '../kube/list.js';
import { didYouMean, message, option, plural, quote } from '../message.js';
import { seededFraction } from '../random.js';

/** Which fake nodes. `fleet`, `node`, `selector` and `zone` narrow them, and `count` or `percent` draws from those. */
export interface Selection {
  /** The name of a fleet. Default: the only one, else `fake`. */
  fleet?: string;
  /** Choose among the nodes of every fleet, and kwok's. */
  allFleets?: boolean;
  /** Names of nodes. */
  node?: string[];
  /** A label selector. */
  selector?: string;
  zone?: string[];
  count?: number;
  /** A fraction of the nodes. */
  percent?: number;
  /** The seed of the draw. Default: 0. */
  seed?: number;
}

/** For each purpose: the nodes that it can be about, and how all others are. */
const PURPOSES = {
  fail: { isCandidate: ({ metadata }) => !isFailed(metadata), others: 'down already' },
  recover: { isCandidate: ({ metadata }) => isFailed(metadata), others: 'up already' },
  // A drain that has timed out leaves its nodes cordoned, and can be tried again.
  drain: { isCandidate: () => true, others: '' },
  uncordon: { isCandidate: ({ spec }) => spec?.unschedulable === true, others: 'schedulable already' },
} satisfies Record<string, { isCandidate: (node: LiveNode) => boolean; others: string }>;

type Purpose = keyof typeof PURPOSES;

export const DELETED_BY_CLOUD =
  'A cloud controller deletes failed nodes that have no machine, and "fake-nodes apply" makes them again';

/** Refuses a selection that is wrong whatever the cluster holds. */
export function checkSelection({ selector, zone, node, count, percent }: Selection, purpose: Purpose): void {
  if (count !== undefined && percent !== undefined)
    throw new InputError(message`give ${option('count')} or ${option('percent')}, not both`);
  if (
    ['fail', 'drain'].includes(purpose) &&
    [selector, zone, node, count, percent].every((choice) => choice === undefined)
  )
    throw new InputError(
      message`say which nodes: ${option('node')}, ${option('selector')}, ${option('zone')}, ${option('count')} or ${option('percent')} (100 for all)`,
    );
}

/** Chooses among the nodes that suit the purpose: to fail them, for one, among those that are up. */
export async function selectNodes(
  client: Client,
  selection: Selection,
  purpose: Purpose,
): Promise<LiveNode[]> {
  const { allFleets, selector, zone: zones, node: names, count, percent: share, seed = 0 } = selection;
  const pick = ({ metadata, spec, status }: LiveNode): LiveNode | undefined =>
    isFakeNode(metadata)
      ? {
          metadata: slimMetadata(metadata),
          spec: { unschedulable: spec?.unschedulable },
          status: { conditions: status?.conditions },
        }
      : undefined;
  const items = await list(client, NODES, {}, pick);
  const fleet =
    selection.fleet ??
    ((allFleets ?? false) || names ? undefined : defaultFleet(items.map(({ metadata }) => metadata)));
  const ofFleet = narrow(
    items,
    fleet === undefined ? undefined : [fleet],
    'is of the fleet',
    ({ metadata }) => fleetOf(metadata) ?? '',
  );
  const matches = parseSelector(selector ?? '');
  const inZones = narrow(
    ofFleet.filter(({ metadata }) => matches(metadata.labels)),
    zones,
    'is in zone',
    ({ metadata }) => metadata.labels?.[ZONE_LABEL] ?? '',
  );
  const matching = narrow(inZones, names, 'is named', ({ metadata }) => metadata.name);
  const ofWhich = fleet === undefined ? '' : ` of the fleet "${fleet}"`;
  if (matching.length === 0)
    throw new InputError(`no fake node${ofWhich} matches. Real nodes are never chosen`);

  const { isCandidate, others } = PURPOSES[purpose];
  const candidates = matching.filter(isCandidate);
  const mayBeDeleted = purpose === 'recover' && !localClusterAt(client.connection.target);
  if (candidates.length === 0)
    throw new InputError(
      `all the nodes${ofWhich} that match are ${others}${mayBeDeleted ? `. ${DELETED_BY_CLOUD}` : ''}`,
    );
  const wanted = count ?? (share === undefined ? candidates.length : Math.round(share * candidates.length));
  if (wanted === 0) throw new InputError(`this chooses none of ${plural(candidates.length, 'node')}`);
  if (wanted > candidates.length)
    throw new InputError(
      `cannot ${purpose} ${wanted}: there are only ${plural(candidates.length, 'such node')}`,
    );
  return candidates
    .map((node) => ({ node, draw: seededFraction(seed, node.metadata.name) }))
    .sort((a, b) => a.draw - b.draw)
    .slice(0, wanted)
    .map(({ node }) => node);
}

/** Keeps the nodes that have a wanted value. A value that no node has is refused, so that a typo cannot pass for a harmless outage. */
function narrow(
  nodes: LiveNode[],
  wanted: string[] | undefined,
  relation: string,
  valueOf: (node: LiveNode) => string,
): LiveNode[] {
  if (!wanted) return nodes;
  const [known, chosen] = [new Set(nodes.map(valueOf)), new Set(wanted)];
  const unknown = wanted.find((value) => !known.has(value));
  if (unknown !== undefined)
    throw new InputError(
      `no fake node that matches ${relation} ${quote(unknown)}.${didYouMean(unknown, known)}`,
    );
  return nodes.filter((node) => chosen.has(valueOf(node)));
}
