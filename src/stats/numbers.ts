export function round(value: number, digits = 2): number {
  return Number(value.toFixed(digits));
}

export function inSeconds(ms: number): number {
  return round(ms / 1000, 3);
}

/** A figure over repeated runs. */
export interface Spread {
  median: number;
  min: number;
  max: number;
}

export function spreadOf(values: number[], digits?: number): Spread {
  return { median: round(median(values), digits), min: Math.min(...values), max: Math.max(...values) };
}

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? 0) + (sorted[Math.ceil(middle)] ?? 0)) / 2;
}
