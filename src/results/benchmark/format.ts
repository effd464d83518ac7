import * as z from 'zod';
import { tryOr } from '../../errors.js';
import { Latencies } from '../../stats/latency.js';
import { headerSchema, judgementSchema } from '../expectations.js';

export const BENCH_FORMAT = 'fake-nodes/bench';

const percentiles = z.object({ p50: z.number(), p90: z.number(), p99: z.number(), max: z.number() });
const spread = z.object({ median: z.number(), min: z.number(), max: z.number() });
const phase = z.enum(['create', 'ready', 'delete']);
const faults = { errors: z.number(), retries: z.number(), throttled: z.number() };

const throughput = { phase, kind: z.string(), objects: z.number(), ...faults };
const clientLoad = {
  /** The client's CPU use, in cores. */
  clientCpu: z.number(),
  /** The 99th percentile of the event loop's delay. */
  eventLoopDelayMs: z.number(),
};

function isHistogram(encoded: string): boolean {
  return tryOr(false, () => {
    new Latencies().addEncoded(encoded);
    return true;
  });
}

/** One kind of object in one phase of one run. */
const measurement = z.object({
  ...throughput,
  /** Milliseconds since the epoch. */
  startedAt: z.number(),
  seconds: z.number(),
  perSecond: z.number(),
  latencyMs: percentiles,
  histogram: z.string().refine(isHistogram, 'not an HDR histogram'),
  timeline: z.array(z.object({ objects: z.number(), errors: z.number(), p50: z.number(), p99: z.number() })),
  ...clientLoad,
});

/** A measurement over all runs of a point. Errors, retries and throttled requests are totals. */
const aggregate = z.object({
  ...throughput,
  perSecond: spread,
  latencyMs: z.object({ p50: spread, p90: spread, p99: spread, max: spread }),
  ...clientLoad,
});

/** One combination of settings. */
const point = z.object({
  count: z.number(),
  concurrency: z.number(),
  /** The rate offered, or null for as fast as possible. */
  rate: z.number().nullable(),
  summary: z.array(aggregate).min(1),
  runs: z.array(z.array(measurement)).min(1),
});

export const benchSchema = z.object({
  format: z.literal(BENCH_FORMAT),
  ...headerSchema.shape,
  machine: z.object({
    cpus: z.number(),
    cpuModel: z.string(),
    memoryBytes: z.number(),
    platform: z.string(),
    node: z.string(),
  }),
  settings: z.object({
    fleet: z.string(),
    repeat: z.number(),
    wait: z.boolean(),
    /** Created and deleted before the first run, and not measured. */
    warmUpObjects: z.number(),
    shard: z.object({ index: z.number(), count: z.number() }).optional(),
  }),
  verdict: z.object({
    limit: z.enum(['rate', 'throttling', 'client', 'concurrency', 'server', 'errors']),
    text: z.string(),
    evidence: z.array(z.string()),
  }),
  /** Why the benchmark ended early, if it did. */
  stopped: z.string().optional(),
  expectations: z.array(judgementSchema).optional(),
  points: z.array(point),
});

/** A benchmark's result, as `bench -o json` prints it. Every later release reads version 1. */
export type BenchResult = z.output<typeof benchSchema>;
export type Point = z.output<typeof point>;
export type Measurement = z.output<typeof measurement>;
export type Aggregate = z.output<typeof aggregate>;
export type Bottleneck = BenchResult['verdict'];
