import { expect, test } from 'vitest';
import { mergeShards } from '../../src/results/benchmark/merge.js';
import { renderReport } from '../../src/results/files.js';
import { reportOn } from '../../src/results/results.js';
import { pointOf, resultOf } from '../support/results.js';

const shard = (index, point, count = 2) => ({
  name: `${index}`,
  result: resultOf([point], { index, count }),
});

test('percentiles of shards come from their histograms, not from an average', () => {
  const [{ result }] = mergeShards([
    shard(0, pointOf(950, { latency: 10 })),
    shard(1, pointOf(50, { latency: 500 })),
  ]);
  const [{ objects, perSecond, latencyMs }] = result.points[0].summary;
  expect([objects, perSecond.median]).toEqual([1000, 1000]);
  expect(latencyMs.p90.median).toBeCloseTo(10, 0);
  expect(latencyMs.p99.median).toBeCloseTo(500, 0);
});

test('a missing or repeated shard is refused', () => {
  expect(() => mergeShards([shard(0, pointOf(9), 3), shard(1, pointOf(9), 3)])).toThrow(
    'give each of the 3 once',
  );
  expect(() => mergeShards([shard(0, pointOf(9)), shard(0, pointOf(9))])).toThrow('give each of the 2 once');
});

test('the report needs no other file, and names in it stay text', async () => {
  const result = resultOf([pointOf(100)]);
  const sources = ['</script><img src=x>', 'b'].map((name) => ({ name, data: result }));
  const page = await renderReport(reportOn(sources), 'html');
  expect(page).not.toMatch(/<img|<link|<script[^>]* src/);
  expect(page).toContain(result.verdict.text.slice(0, 24));
});
