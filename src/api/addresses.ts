import ipaddr from 'ipaddr.js';
import { InputError } from '../errors.js';
import { formatCount, quote } from '../message.js';

/** A block of IPv4 or IPv6 addresses. */
export interface Range {
  bits: 32 | 128;
  first: bigint;
  prefix: number;
}

/** Host bits are dropped, as Kubernetes drops them: `10.0.0.1/24` is `10.0.0.0/24`. */
export function parseRange(text: string): Range {
  if (!isRange(text))
    throw new InputError(`expected a range such as 10.128.0.0/14 or fd00::/48, but got ${quote(text)}`);
  const [address, prefix] = ipaddr.parseCIDR(text);
  const bits = address.kind() === 'ipv4' ? 32 : 128;
  const value = address.toByteArray().reduce((sum, byte) => (sum << 8n) | BigInt(byte), 0n);
  const hostBits = BigInt(bits - prefix);
  return { bits, prefix, first: (value >> hostBits) << hostBits };
}

export function isRange(text: string): boolean {
  return ipaddr.IPv4.isValidCIDRFourPartDecimal(text) || ipaddr.IPv6.isValidCIDR(text);
}

export function ipAddress(text: string): string {
  if (ipaddr.IPv4.isValidFourPartDecimal(text) || ipaddr.IPv6.isValid(text)) return text;
  throw new InputError(`expected an IP address, but got ${quote(text)}`);
}

/** How many subnets of that prefix length fit in the range. */
export function subnetCount(range: Range, prefix: number): bigint {
  return prefix < range.prefix || prefix > range.bits ? 0n : 1n << BigInt(prefix - range.prefix);
}

export function nthSubnet(range: Range, prefix: number, n: number): string {
  checkRoom(range, n, subnetCount(range, prefix), `subnets of /${prefix}`);
  return formatRange({ ...range, prefix, first: range.first + (BigInt(n) << BigInt(range.bits - prefix)) });
}

/** How many addresses hosts can have: all but the first and the last. */
export function hostCount(range: Range): bigint {
  const size = subnetCount(range, range.bits);
  return size > 2n ? size - 2n : 0n;
}

/** Host 0 of `10.0.0.0/24` is `10.0.0.1`. */
export function nthHost(range: Range, n: number): string {
  checkRoom(range, n, hostCount(range), 'host addresses');
  return formatAddress(range.first + 1n + BigInt(n), range.bits);
}

export function overlap(a: Range, b: Range): boolean {
  const hostBits = BigInt(a.bits - Math.min(a.prefix, b.prefix));
  return a.bits === b.bits && a.first >> hostBits === b.first >> hostBits;
}

/** Whether the range holds this address. A host name is in no range. */
export function contains(range: Range, address: string): boolean {
  const single = rangeOfAddress(address);
  return single !== undefined && overlap(range, single);
}

/** The range of this address alone, or undefined if the text is not an IP address. */
export function rangeOfAddress(address: string): Range | undefined {
  if (ipaddr.IPv4.isValidFourPartDecimal(address)) return parseRange(`${address}/32`);
  return ipaddr.IPv6.isValidCIDR(`${address}/128`) ? parseRange(`${address}/128`) : undefined;
}

export function formatRange(range: Range): string {
  return `${formatAddress(range.first, range.bits)}/${range.prefix}`;
}

function formatAddress(value: bigint, bits: number): string {
  return ipaddr.fromByteArray([...Buffer.from(value.toString(16).padStart(bits / 4, '0'), 'hex')]).toString();
}

function checkRoom(range: Range, n: number, room: bigint, things: string): void {
  if (n < 0 || n >= room)
    throw new InputError(
      `${formatRange(range)} holds ${formatCount(room)} ${things}, so it has no number ${n}`,
    );
}

/** Returns a search for a claim that overlaps a range. CIDR ranges nest or lie apart, so it checks only the two nearest outermost ones. */
export function indexClaims<Claim extends { range: Range }>(
  claims: Claim[],
): (range: Range) => Claim | undefined {
  const order = (a: Range, b: Range): number =>
    a.bits - b.bits || Number(a.first - b.first) || a.prefix - b.prefix;
  const outermost: Claim[] = [];
  for (const claim of claims.toSorted((a, b) => order(a.range, b.range))) {
    const last = outermost.at(-1);
    if (!last || !overlap(last.range, claim.range)) outermost.push(claim);
  }
  return (range) => {
    let [low, high] = [0, outermost.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (order(outermost[middle]?.range ?? range, range) < 0) low = middle + 1;
      else high = middle;
    }
    return outermost.slice(Math.max(0, low - 1), low + 1).find((claim) => overlap(claim.range, range));
  };
}
