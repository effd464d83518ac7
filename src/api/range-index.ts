import { overlap, type Range } from './addresses.js';

/**
 * Gives the function that finds a claim which overlaps a range.
 * Ranges nest or lie apart. So of the outermost ones in order, only the two around a range's start can meet it.
 */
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
