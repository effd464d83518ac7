import { expect, test } from 'vitest';
import { measureSamples } from '../../src/bench/sampler.js';
import { aggregateRuns } from '../../src/results/benchmark/aggregate.js';
import { chartsOf } from '../../src/results/benchmark/charts.js';
import { resultOf } from '../support/results.js';

/** The points of each chart, for `count` objects that are done at an even pace within `ms`, in each phase. */
function chartsFor(count, ms, phases = ['create']) {
  const samples = Array.from({ length: count }, (_, n) => ({
    start: 0,
    end: ((n + 1) * ms) / count - 0.001,
  }));
  const runs = [phases.map((phase) => ({ phase, kind: 'Node', ...measureSamples(samples) }))];
  const point = { count, concurrency: 1, rate: null, runs, summary: aggregateRuns(runs) };
  const charts = chartsOf([{ name: 'a', result: resultOf([point]) }]);
  return Object.fromEntries(charts.map(({ title, series }) => [title, series[0].points]));
}

test('a run of under a second is drawn at the rate that the table gives', () => {
  expect(chartsFor(100, 500)['Throughput over time']).toEqual([[0.5, 200]]);
  expect(chartsFor(300, 1500)['Throughput over time']).toEqual([
    [1, 200],
    [1.5, 200],
  ]);
});

test('the ready phase has a chart, if it was measured', () => {
  expect(chartsFor(300, 1500, ['create', 'ready'])['Ready over time']).toEqual([
    [0, 0],
    [1, 200],
    [1.5, 300],
  ]);
  expect(chartsFor(300, 1500)).not.toHaveProperty('Ready over time');
});
