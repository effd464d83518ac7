export function round(value: number, digits = 2): number {
  return Number(value.toFixed(digits));
}

export function inSeconds(ms: number): number {
  return round(ms / 1000, 3);
}
