import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Level } from '../../src/stats/level.js';

test('time without a value counts for nothing', () => {
  const level = new Level();
  level.set(10, 4);
  level.set(20, undefined);
  level.set(90, 1);
  expect(level.readAt(120)).toMatchObject({ area: 4 * 10 + 30, mean: 70 / 40 });
});

test('however long it runs, the series is short, in order, and has the extremes and both ends', () => {
  const steps = fc.array(fc.tuple(fc.nat(50), fc.nat(100_000)), {
    minLength: 1,
    maxLength: 5000,
    size: 'max',
  });
  fc.assert(
    fc.property(steps, (changes) => {
      const level = new Level();
      let [at, area] = [0, 0];
      for (const [lasts, value] of changes) {
        level.set(at, value);
        [at, area] = [at + lasts, area + lasts * value];
      }
      const { samples, ...read } = level.readAt(at);
      const [given, kept] = [changes, samples].map((pairs) => pairs.map(([, value]) => value));
      expect(read.area).toBe(area);
      expect(samples.length).toBeLessThanOrEqual(601);
      expect(samples.every(([time], n) => time >= (samples[n - 1]?.[0] ?? 0))).toBe(true);
      const marks = (values) => [values[0], values.at(-1), Math.min(...values), Math.max(...values)];
      expect(marks(kept)).toEqual(marks(given));
      expect(level.peak).toBe(Math.max(...given));
    }),
    { numRuns: 30 },
  );
});
