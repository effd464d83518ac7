import { formatRange, hostCount, nthHost, parseRange, type Range } from '../api/addresses.js';
import { InputError } from '../errors.js';
import type { Shard } from '../fleet/shard.js';
import { seededFraction } from '../random.js';

/** Reserved and never routed, so a fake pod's address cannot be a real one's. */
const DEFAULT_POD_RANGE = '248.0.0.0/10';

export type Half = 'lower' | 'upper';

/** Which pod holds which address. It is rebuilt from the pods themselves, so it needs no file. */
export class PodAddresses {
  readonly #holders = new Map<string, string>();
  readonly #byPod = new Map<string, string[]>();
  readonly #full = new Set<string>();
  readonly #halves: Half[];

  /** It fills these halves of a range in turn. Two that start in different ones can work unaware of each other. */
  constructor(halves: Half[] = ['lower', 'upper']) {
    this.#halves = halves;
  }

  /** Notes the addresses that a pod is seen to have. */
  claim(uid: string, addresses: string[]): void {
    this.#forget(uid);
    this.#byPod.set(uid, addresses);
    for (const address of addresses) this.#holders.set(address, uid);
  }

  /** Says whether that may have made room in a range that was full. */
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
      let address: string | undefined;
      for (const half of this.#halves) address ??= this.#findFree(uid, range, half);
      if (address === undefined) return { full: formatRange(range) };
      addresses.push(address);
    }
    this.claim(uid, addresses);
    return addresses;
  }

  #findFree(uid: string, range: Range, half: Half): string | undefined {
    const id = (): string => `${half} ${formatRange(range)}`;
    if (this.#full.size > 0 && this.#full.has(id())) return undefined;
    // The number of hosts is even.
    const size = Math.min(Number(hostCount(range)), 2 ** 32) / 2;
    // Starting at a random place keeps two simulators that share a range from choosing alike.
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
