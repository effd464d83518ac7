import { measureSamples } from '../../src/bench/sampler.js';
import { aggregateRuns } from '../../src/results/benchmark/aggregate.js';
import { findBottleneck } from '../../src/results/benchmark/verdict.js';

/** A point of one run, in which `perSecond` objects were created in one second, each in `latency` milliseconds. */
export function pointOf(perSecond, { latency = 10, concurrency = 64, rate = null, ...figures } = {}) {
  const samples = Array.from({ length: perSecond }, (_, n) => {
    const start = (n * (1000 - latency)) / (perSecond - 1);
    return { kind: 'Node', start, end: start + latency, failed: false };
  });
  const run = [
    {
      phase: 'create',
      kind: 'Node',
      retries: 0,
      throttled: 0,
      clientCpu: 0.2,
      eventLoopDelayMs: 1,
      ...measureSamples(samples),
      ...figures,
    },
  ];
  return { count: 1000, concurrency, rate, summary: aggregateRuns([run]), runs: [run] };
}

export function resultOf(points, shard = undefined) {
  return {
    format: 'fake-nodes/bench',
    serverVersion: 'v1',
    machine: {},
    settings: { fleet: 'f', repeat: 1, shard },
    verdict: findBottleneck(points),
    points,
  };
}
