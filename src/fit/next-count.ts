export interface Attempt {
  nodes: number;
  unplaced: number;
  /** How many nodes the unplaced pods would fill. */
  shortfall: number;
}

/** The number of nodes to try next. Undefined when one that fits is next to one that does not. */
export function nextCount(attempts: Attempt[]): number | undefined {
  const misses = attempts.filter(({ unplaced }) => unplaced > 0);
  const fewest = Math.min(...attempts.filter(({ unplaced }) => unplaced === 0).map(({ nodes }) => nodes));
  // Each miss is at more nodes than the one before.
  const [miss, earlier] = [misses.at(-1), misses.at(-2)];
  if (!miss) return Math.max(0, fewest - 2 ** (attempts.length - 1));
  if (fewest - miss.nodes === 1) return undefined;

  const gained = earlier ? (earlier.unplaced - miss.unplaced) / (miss.nodes - earlier.nodes) : 0;
  // Pods with anti-affinity need more nodes than they fill, which shows from one miss to the next.
  const step = Math.max(1, Math.ceil(gained > 0 ? miss.unplaced / gained : miss.shortfall));
  if (fewest === Infinity)
    return miss.nodes + Math.min(Math.max(step, 2 ** (misses.length - 1)), miss.nodes + 1);
  // The estimate is mostly right or one off. Where it is not, halving is the surer way.
  const sinceBracketed =
    attempts.length -
    1 -
    attempts.findIndex(({ unplaced }) => unplaced > 0 !== (attempts[0]?.unplaced ?? 0) > 0);
  return sinceBracketed < 1 ? Math.min(miss.nodes + step, fewest - 1) : Math.floor((miss.nodes + fewest) / 2);
}
