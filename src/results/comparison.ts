import { formatCount } from '../wording.js';

/** `120 → 90.0 (-25%)`. */
export function formatChange(before: number, after: number): string {
  const percent = before > 0 ? Math.round((100 * (after - before)) / before) : 0;
  return `${formatFigure(before)} → ${formatFigure(after)} (${percent >= 0 ? '+' : ''}${percent}%)`;
}

/** With one decimal where it is small. */
export function formatFigure(value: number): string {
  return value < 100 ? value.toFixed(1) : formatCount(value);
}
