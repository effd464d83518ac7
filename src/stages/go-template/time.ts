const UNITS_MS: Record<string, number> = {
  ns: 1e-6,
  us: 1e-3,
  µs: 1e-3,
  μs: 1e-3,
  ms: 1,
  s: 1000,
  m: 60_000,
  h: 3_600_000,
};
const PARTS = /(\d+(?:\.\d*)?|\.\d+)([nuµμm]?s|m|h)/gy;

/** Milliseconds, from exactly what Go's time.ParseDuration takes: `1h30m`, `-1.5s`, `0`. Undefined for other text. */
export function goDuration(text: string): number | undefined {
  const unsigned = text.replace(/^[+-]/, '');
  if (unsigned === '0') return 0;
  let [total, read] = [0, 0];
  for (const [part, number, unit = ''] of unsigned.matchAll(PARTS)) {
    total += Number(number) * (UNITS_MS[unit] ?? 0);
    read += part.length;
  }
  if (read === 0 || read < unsigned.length || total >= 2 ** 63 / 1e6) return undefined;
  return text.startsWith('-') ? -total : total;
}

/** Milliseconds since 1970, from a time such as `2006-01-02T15:04:05Z`. Undefined for other text. */
export function rfc3339(text: string): number | undefined {
  const time = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/.test(text)
    ? Date.parse(text)
    : NaN;
  return Number.isNaN(time) ? undefined : time;
}
