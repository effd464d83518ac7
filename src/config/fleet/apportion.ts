/**
 * Shares `total` out in proportion to `weights` by Sainte-Laguë, with ties to the earlier weight.
 * Unlike rounding, it never takes from a share when the total grows.
 */
export function apportion(weights: number[], total: number): number[] {
  const sum = weights.reduce((a, b) => a + b, 0);
  if (sum === 0)
    return weights.length > 0
      ? apportion(
          weights.map(() => 1),
          total,
        )
      : [];

  // Rounding a slightly smaller total gives a state that dealing one by one passes through, and saves the dealing.
  const head = BigInt(Math.max(0, total - weights.length));
  const shares = weights.map((weight) => ({
    weight,
    count: Number((2n * BigInt(weight) * head + BigInt(sum)) / (2n * BigInt(sum))),
  }));
  for (let dealt = shares.reduce((a, { count }) => a + count, 0); dealt < total; dealt++) {
    shares.reduce((best, share) =>
      share.weight * (2 * best.count + 1) > best.weight * (2 * share.count + 1) ? share : best,
    ).count++;
  }
  return shares.map(({ count }) => count);
}
