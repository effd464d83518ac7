import {
  formatRange,
  hostCount,
  nthHost,
  nthSubnet,
  overlap,
  parseRange,
  type Range,
  subnetCount,
} from '../../api/addresses.js';
import { type NodeGroupSpec, placeOf } from '../../config/fleet/spec.js';
import type { Problems } from '../../errors.js';
import { formatCount } from '../../message.js';

export interface NodeNetwork {
  podCIDRs: string[];
  internalIPs: string[];
}

export function planNetwork(spec: NodeGroupSpec): (index: number) => NodeNetwork {
  const [podRanges, hostRanges] = [rangesOf(spec, 'podCIDR'), rangesOf(spec, 'internalIP')];
  return (index) => ({
    podCIDRs: podRanges.map((range) => nthSubnet(range, nodePrefix(spec, range), index)),
    internalIPs: hostRanges.map((range) => nthHost(range, index)),
  });
}

/** Finds ranges that are too small for their group, or that overlap. */
export function checkNetworks(groups: NodeGroupSpec[], problems: Problems): void {
  const claims: { range: Range; owner: string }[] = [];
  for (const spec of groups) {
    for (const field of ['podCIDR', 'internalIP'] as const) {
      const ranges = rangesOf(spec, field);
      const complain = (problem: string): void => {
        problems.add(`${placeOf(spec, field)}: ${problem}`);
      };
      if (new Set(ranges.map(({ bits }) => bits)).size < ranges.length)
        complain('give one IPv4 range, one IPv6 range, or one of each');
      for (const range of ranges) {
        const shortage = findShortage(
          range,
          spec.count,
          field === 'podCIDR' ? nodePrefix(spec, range) : undefined,
        );
        if (shortage) complain(shortage);
        const rival = claims.find((claim) => overlap(claim.range, range));
        if (rival) complain(`${formatRange(range)} overlaps ${formatRange(rival.range)}, ${rival.owner}`);
        claims.push({ range, owner: `the ${field} of group "${spec.name}"` });
      }
    }
  }
}

/** Says so if a range is too small for `count` nodes. `prefix` is that of each node's subnet; without it, each takes one address. */
function findShortage(range: Range, count: number, prefix: number | undefined): string | undefined {
  const room = prefix === undefined ? hostCount(range) : subnetCount(range, prefix);
  if (room >= Math.max(count, 1)) return undefined;
  const needed =
    prefix === undefined
      ? range.bits - Math.ceil(Math.log2(count + 2))
      : prefix - Math.ceil(Math.log2(count || 1));
  const holds = `${formatRange(range)} holds ${formatCount(room)} nodes${prefix === undefined ? '' : ` at /${prefix}`}`;
  return `${holds}, but the group has ${formatCount(count)}. ${needed >= 0 ? `Use a /${needed} or wider.` : 'Use IPv6.'}`;
}

function rangesOf(spec: NodeGroupSpec, field: 'podCIDR' | 'internalIP'): Range[] {
  return spec[field]?.map(parseRange) ?? [];
}

function nodePrefix({ podCIDRPrefix }: NodeGroupSpec, range: Range): number {
  return range.bits === 32 ? (podCIDRPrefix?.ipv4 ?? 24) : (podCIDRPrefix?.ipv6 ?? 64);
}
