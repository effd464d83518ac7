import parse from 'parse-prometheus-text-format';
import type { TextMap } from '../../api/object.js';
import { tryOr } from '../../errors.js';

/** One line of Prometheus' text format. A histogram has one for each bucket, with its upper bound. */
export interface Sample {
  /** The name of its metric, without `_bucket`. */
  name: string;
  type: 'counter' | 'gauge' | 'histogram';
  labels: TextMap;
  value: number;
  upperBound?: number;
}

/** The samples of counters, gauges and histograms. With `only`, those of the lines that match. Undefined for text of another format. */
export function parseSamples(text: string, only = /^[^#\n].*/gm): Sample[] | undefined {
  const types = new Map([...text.matchAll(/^# TYPE (\S+) (\w+)/gm)].map(([, name, type]) => [name, type]));
  // The parser gets no TYPE lines, since with them it keeps only one of a histogram's sets of labels.
  const lines = [...(text.match(only) ?? []), ''].join('\n');
  const families = tryOr(undefined, () => parse(lines));
  if (!families?.every(({ name }) => /^[a-zA-Z_:][\w:]*$/.test(name))) return undefined;

  return families.flatMap(({ name: given, metrics }) => {
    const [, base = given, suffix] = /^(.+)_(bucket|sum|count)$/.exec(given) ?? [];
    const type = types.get(given) ?? types.get(base) ?? (given.endsWith('_total') ? 'counter' : 'gauge');
    if (type === 'summary' || (type === 'histogram' && suffix !== 'bucket')) return [];
    return metrics.flatMap(({ labels = {}, value: shown }): Sample | [] => {
      const value = Number(shown);
      if (shown === '' || !Number.isFinite(value)) return [];
      if (type !== 'histogram')
        return { name: given, type: type === 'counter' ? type : 'gauge', labels, value };
      return {
        name: base,
        type,
        labels,
        value,
        upperBound: labels.le === '+Inf' ? Infinity : Number(labels.le),
      };
    });
  });
}
