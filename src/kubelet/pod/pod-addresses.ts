import {
  contains,
  type Range,
  formatRange,
  hostCount,
  nthHost,
  parseRange,
  indexClaims,
} from '../../api/addresses.js';
import type { LivePod, LiveNode } from '../../api/object.js';
import { amountsOf } from '../../api/requests.js';
import { isFinished } from '../../api/status.js';
import { InputError } from '../../errors.js';
import type { Shard } from '../../fleet/shard.js';
import { withoutManagedFields } from '../../kube/list.js';
import { entryOf } from '../../maps.js';
import { seededFraction } from '../../random.js';

/** The default pod range is reserved and never routed, so a fake pod's address cannot be a real pod's. */
const DEFAULT_POD_RANGE = '248.0.0.0/10';

/** Which pod holds which address. It is rebuilt from the pods themselves, so it needs no file. */
export class PodAddresses {
  readonly #holders = new Map<string, string>();
  readonly #byPod = new Map<string, string[]>();
  readonly #full = new Set<string>();

  /** Notes the addresses that a pod is seen to have. */
  claim(uid: string, addresses: string[]): void {
    this.#forget(uid);
    this.#byPod.set(uid, addresses);
    for (const address of addresses) this.#holders.set(address, uid);
  }

  /** Frees a pod's addresses. Returns whether that may have made room in a range that was full. */
  release(uid: string): boolean {
    const madeRoom = this.#byPod.has(uid) && this.#full.size > 0;
    this.#forget(uid);
    if (madeRoom) this.#full.clear();
    return madeRoom;
  }

  /** The pod's addresses, one from each range, or the range that is full. */
  assign(uid: string, ranges: Range[]): string[] | { full: string } {
    const held = this.#byPod.get(uid);
    if (held) return held;
    const addresses = [];
    for (const range of ranges) {
      // The lower half comes first, since a direct load in another process may be handing out the upper half.
      const address = this.#findFree(uid, range, 'lower') ?? this.#findFree(uid, range, 'upper');
      if (address === undefined) return { full: formatRange(range) };
      addresses.push(address);
    }
    this.claim(uid, addresses);
    return addresses;
  }

  #findFree(uid: string, range: Range, half: 'lower' | 'upper'): string | undefined {
    const id = (): string => `${half} ${formatRange(range)}`;
    if (this.#full.size > 0 && this.#full.has(id())) return undefined;
    const size = halfOf(range);
    // Starting at a random place keeps two kubelets that share a range from choosing alike.
    const start = Math.floor(seededFraction(uid) * size);
    for (let step = 0; step < size; step++) {
      const address = nthHost(range, (half === 'upper' ? size : 0) + ((start + step) % size));
      if (!this.#holders.has(address)) return address;
    }
    this.#full.add(id());
    return undefined;
  }

  #forget(uid: string): void {
    for (const address of this.#byPod.get(uid) ?? [])
      if (this.#holders.get(address) === uid) this.#holders.delete(address);
    this.#byPod.delete(uid);
  }
}

/** Hands out the upper half of each range in order, and takes nothing back, so it needs no memory for each pod. */
export class UpperAddresses {
  readonly #held: ReadonlySet<string>;
  readonly #used = new Map<string, number>();

  constructor(held: ReadonlySet<string>) {
    this.#held = held;
  }

  /** One address from each range, or the range whose upper half is full. */
  assign(ranges: Range[]): string[] | { full: string } {
    const addresses = [];
    for (const range of ranges) {
      const address = this.#next(range);
      if (address === undefined) return { full: formatRange(range) };
      addresses.push(address);
    }
    return addresses;
  }

  #next(range: Range): string | undefined {
    const [id, size] = [`${range.first}/${range.prefix}`, halfOf(range)];
    for (let used = this.#used.get(id) ?? 0; used < size; used++) {
      this.#used.set(id, used + 1);
      const address = nthHost(range, size + used);
      if (!this.#held.has(address)) return address;
    }
    return undefined;
  }
}

/** More pods than any cluster has. */
const MAX_PODS = 2 ** 19;

/**
 * Returns a test of whether `UpperAddresses` has the upper half of a node's ranges to itself. `run` goes there once the
 * lower half is full, so that must hold all the pods that the range's nodes have slots for, and no other range may overlap it.
 */
export function findUncontestedRanges(
  nodes: LiveNode[],
  defaults: Range[],
  admitAll = false,
): (node: LiveNode) => boolean {
  const rangesOf = ({ spec }: LiveNode): Range[] => spec?.podCIDRs?.map(parseRange) ?? defaults;
  const claims = new Map<string, { range: Range; slots: number; isContested?: boolean }>();
  const claimOf = (range: Range): { range: Range; slots: number; isContested?: boolean } =>
    entryOf(claims, `${range.first}/${range.prefix}`, () => ({ range, slots: 0 }));
  for (const node of nodes)
    for (const range of rangesOf(node))
      claimOf(range).slots += admitAll ? Infinity : amountsOf(node.status?.allocatable).pods;

  const outermostAround = indexClaims([...claims.values()]);
  for (const claim of claims.values()) {
    const outer = outermostAround(claim.range);
    if (outer && outer !== claim) claim.isContested = outer.isContested = true;
    if (Math.min(claim.slots, MAX_PODS) > halfOf(claim.range)) claim.isContested = true;
  }
  return (node) => rangesOf(node).every((range) => !claimOf(range).isContested);
}

/** The number of host addresses in each half of a range. */
function halfOf(range: Range): number {
  return Math.min(Number(hostCount(range)), 2 ** 32) / 2;
}

/** The ranges for pods on nodes that have none of their own. */
export function podRanges(cidr = DEFAULT_POD_RANGE, shard?: Shard): Range[] {
  return cidr.split(',').map((range) => sliceOf(range.trim(), shard));
}

/** The part of a range that is one shard's alone. */
export function sliceOf(text: string, shard: Shard | undefined): Range {
  const range = parseRange(text);
  const prefix = range.prefix + Math.ceil(Math.log2(shard?.count ?? 1));
  if (prefix > range.bits - 2)
    throw new InputError(
      `cidr ${text} is too small to hold pods${shard ? ` for ${shard.count} shards` : ''}`,
    );
  return {
    ...range,
    prefix,
    first: range.first + (BigInt(shard?.index ?? 0) << BigInt(range.bits - prefix)),
  };
}

/** What the cache holds of a bound pod: all of one that may be ours to run, and of any other only addresses that we could hand out. */
export function worthKeeping(pod: LivePod, mayBeOurs: boolean, ranges: Range[]): LivePod | undefined {
  if (mayBeOurs) return withoutManagedFields(pod);
  const podIPs = pod.status?.podIPs?.filter(({ ip }) => ranges.some((range) => contains(range, ip)));
  if (!podIPs?.length || isFinished(pod)) return undefined;
  const { name, namespace, uid, resourceVersion } = pod.metadata;
  return { metadata: { name, namespace, uid, resourceVersion }, status: { podIPs } };
}
