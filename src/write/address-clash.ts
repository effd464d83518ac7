import { formatRange, parseRange, type Range, rangeOfAddress } from '../api/addresses.js';
import { indexClaims } from '../api/range-index.js';
import { NODES } from '../api/resource.js';
import type { LiveNode } from '../api/wire.js';
import { InputError } from '../errors.js';
import { type BuiltFleet, members } from '../fleet/fleet.js';
import { FLEET_LABEL } from '../fleet/marks.js';
import type { Client } from '../kube/client.js';
import { list } from '../kube/list.js';
import { plural } from '../wording.js';

interface Claim {
  node: string;
  range: Range;
}

/** A warning, if the fleet's nodes have pod ranges or addresses that other nodes of the cluster have too. */
export async function findAddressClash(
  client: Client,
  { name, groups, shard }: BuiltFleet,
): Promise<string | undefined> {
  const addressed = groups.filter((group) => group.kind === 'Node' && claimsOf(group.objectAt(0)).length > 0);
  if (addressed.length === 0) return undefined;
  const theirs = (
    await list(client, NODES, { labelSelector: `${FLEET_LABEL}!=${name}` }, claimsOf)
  ).items.flat();
  if (theirs.length === 0) return undefined;

  const rivalOf = indexClaims(theirs);
  const clashes: string[] = [];
  for (const group of addressed) {
    for (const node of members(group, shard)) {
      const clash = claimsOf(node).flatMap((ours) => {
        const rival = rivalOf(ours.range);
        return rival
          ? `${formatRange(ours.range)} of ${ours.node} with ${formatRange(rival.range)} of ${rival.node}`
          : [];
      });
      if (clash[0]) clashes.push(clash[0]);
    }
  }
  return (
    clashes[0] &&
    `the addresses of ${plural(clashes.length, 'node')} overlap those of other nodes, such as ${clashes[0]}. Give the fleet another podCIDR or internalIP`
  );
}

type Addressed = Pick<LiveNode, 'spec' | 'status'> & { metadata: { name: string } };

function claimsOf({ metadata, spec, status }: Addressed): Claim[] {
  try {
    const internal = status?.addresses?.filter(({ type }) => type === 'InternalIP') ?? [];
    const ranges = [
      ...(spec?.podCIDRs ?? [spec?.podCIDR ?? []].flat()).map(parseRange),
      ...internal.flatMap(({ address }) => rangeOfAddress(address) ?? []),
    ];
    return ranges.map((range) => ({ node: metadata.name, range }));
  } catch (error) {
    // What a template got wrong is for the server to refuse.
    if (error instanceof InputError || error instanceof TypeError) return [];
    throw error;
  }
}
