import fc from 'fast-check';
import { expect, test } from 'vitest';
import { describeGrowth, growthTable } from '../../src/results/recording/growth-summary.js';
import { fitGrowth } from '../../src/results/recording/growth.js';

const MiB = 2 ** 20;

/** Each row is a count, and the MiB when settled and at a restart. */
function growthOf(rows, limit = 512) {
  const points = rows.map(([count, settled, restarted = settled]) => ({
    ...{ count, memoryBytes: settled * MiB, peakBytes: settled * MiB, restartPeakBytes: restarted * MiB },
    ...{ restartSeconds: 1, cpuSeconds: 2, requests: null },
  }));
  return fitGrowth({
    controller: 'manager',
    group: 'pod',
    kind: 'Pod',
    limitBytes: limit && limit * MiB,
    points,
  });
}

test.each([
  [
    '1000 61 74, 5000 148 236, 20000 471 842',
    'manager needs 22 KiB a pod, and 41 KiB at a restart. It exceeds 512Mi at about 11,800 pods.',
  ],
  [
    '1024 100, 2048 200',
    'manager needs 100 KiB a pod, and 100 KiB at a restart. It would exceed 512Mi at about 5,240 pods, which is an estimate beyond the sizes measured.',
  ],
  [
    '1024 600, 2048 800',
    'manager needs 200 KiB a pod, and 200 KiB at a restart. It would exceed 512Mi at about 573 pods, which is an estimate below the sizes measured.',
  ],
  [
    '1024 900, 2048 1000',
    'manager needs 100 KiB a pod, and 100 KiB at a restart. It is above 512Mi already at 1,024 pods.',
  ],
  [
    '1000 50, 5000 51, 20000 50',
    'The memory of manager does not grow with the number of pods. It stays below 512Mi up to 20,000 pods.',
  ],
  [
    '1000 52, 5000 100, 20000 850',
    'The memory of manager does not lie on a line, so there is no figure for one pod. It exceeds 512Mi between 5,000 and 20,000 pods.',
  ],
  [
    '1000 100, 5000 200, 20000 210',
    'The memory of manager does not lie on a line, so there is no figure for one pod. It stays below 512Mi up to 20,000 pods.',
  ],
  [
    '1024 50 100, 2048 50 200',
    'The memory of manager does not grow with the number of pods. Its peak at a restart grows by 100 KiB a pod. It would exceed 512Mi at about 5,240 pods, which is an estimate beyond the sizes measured.',
  ],
  [
    '1000 50',
    'One size does not show how the memory of manager grows. It stays below 512Mi up to 1,000 pods.',
  ],
])('%s', (rows, sentence) =>
  expect(describeGrowth(growthOf(rows.split(', ').map((row) => row.split(' ').map(Number))))).toBe(sentence),
);

test('a table has no column for what was not measured', () =>
  expect(growthTable(growthOf([[1000, 61, 74]], null))).toEqual({
    head: ['PODS', 'MEMORY', 'PEAK AT RESTART', 'RESTART', 'CPU'],
    rows: [['1,000', '61 Mi', '74 Mi', '1.0 s', '2.0 s']],
  }));

test('points on a line give its slope, and the count at which it meets the limit', () => {
  const counts = fc.uniqueArray(fc.integer({ min: 1, max: 50 }), { minLength: 2, maxLength: 6 });
  const property = fc.property(
    counts,
    fc.integer({ min: 10, max: 100 }),
    fc.integer({ min: 20, max: 500 }),
    (thousands, base, each) => {
      const rows = thousands.toSorted((a, b) => a - b).map((count) => [1024 * count, base + each * count]);
      const { bytesPerObject, limitReachedAt } = growthOf(rows, 4096);
      const isFlat = rows.at(-1)[1] < 1.05 * rows[0][1];
      expect(bytesPerObject).toBe(isFlat ? 0 : 1024 * each);
      if (!isFlat) expect(limitReachedAt / ((1024 * (4096 - base)) / each)).toBeCloseTo(1, 2);
    },
  );
  fc.assert(property);
});
