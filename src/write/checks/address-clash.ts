import { formatRange, parseRange, type Range, rangeOfAddress, indexClaims } from '../../api/addresses.js';
import type { LiveNode } from '../../api/object.js';
import { NODES } from '../../api/resource.js';
import { unlessMalformed } from '../../errors.js';
import { members } from '../../fleet/fleet.js';
import { FLEET_LABEL } from '../../fleet/labels.js';
import { list } from '../../kube/list.js';
import { ForeignObjects } from './foreign.js';
import { type Finding, PlannedObjects } from './planned.js';

interface Claim {
  node: string;
  range: Range;
}

/** The fleet's nodes whose pod ranges or addresses other nodes of the cluster have too. */
export async function findAddressOverlap(
  planned: PlannedObjects,
  { client }: ForeignObjects,
  fleet: string,
): Promise<Finding[]> {
  const addressed = planned
    .groups((kind) => kind === 'Node')
    .filter((group) => claimsOf(group.objectAt(0)).length > 0);
  if (addressed.length === 0) return [];
  const theirs = (await list(client, NODES, { labelSelector: `${FLEET_LABEL}!=${fleet}` }, claimsOf)).flat();
  if (theirs.length === 0) return [];
  const rivalOf = indexClaims(theirs);
  const clashes: string[] = [];
  for (const group of addressed) {
    for (const node of members(group)) {
      const clash = claimsOf(node).flatMap((ours) => {
        const rival = rivalOf(ours.range);
        return rival
          ? `${formatRange(ours.range)} of ${ours.node} with ${formatRange(rival.range)} of ${rival.node}`
          : [];
      });
      if (clash[0]) clashes.push(clash[0]);
    }
  }
  const problem =
    "the fleet's podCIDR or internalIP overlaps that of other nodes, whose traffic could go astray";
  return [{ problem, objects: clashes }];
}

type Addressed = Pick<LiveNode, 'spec' | 'status'> & { metadata: { name: string } };

function claimsOf({ metadata, spec, status }: Addressed): Claim[] {
  const ranges = unlessMalformed(() => [
    ...(spec?.podCIDRs ?? [spec?.podCIDR ?? []].flat()).map(parseRange),
    ...(status?.addresses ?? []).flatMap(({ type, address }) =>
      type === 'InternalIP' ? (rangeOfAddress(address) ?? []) : [],
    ),
  ]);
  return ranges?.map((range) => ({ node: metadata.name, range })) ?? [];
}
