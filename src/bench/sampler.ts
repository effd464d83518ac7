import { monitorEventLoopDelay } from 'node:perf_hooks';
import { groupBy } from '../maps.js';
import type { Measurement } from '../results/benchmark/format.js';
import { Latencies } from '../stats/latency.js';
import { round } from '../stats/numbers.js';

/** One object's passage through a phase, on the monotonic clock. */
export interface PhaseSample {
  kind: string;
  start: number;
  end: number;
  failed: boolean;
}

/** Collects the samples of one phase, and the client's own load while it lasts. */
export class Sampler {
  readonly #phase: Measurement['phase'];
  readonly #samples: PhaseSample[] = [];
  readonly #retries: { kind: string; status: number }[] = [];
  readonly #started = performance.now();
  readonly #cpuAtStart = process.cpuUsage();
  readonly #delay = monitorEventLoopDelay({ resolution: DELAY_RESOLUTION_MS });

  constructor(phase: Measurement['phase']) {
    this.#phase = phase;
    this.#delay.enable();
  }

  add(sample: PhaseSample): void {
    this.#samples.push(sample);
  }

  addRetry(kind: string, status: number): void {
    this.#retries.push({ kind, status });
  }

  finish(): Measurement[] {
    this.#delay.disable();
    const { user, system } = process.cpuUsage(this.#cpuAtStart);
    const clientCpu = round((user + system) / 1000 / (performance.now() - this.#started));
    const eventLoopDelayMs = round(Math.max(0, this.#delay.percentile(99) / 1e6 - DELAY_RESOLUTION_MS));
    return [...groupBy(this.#samples, ({ kind }) => kind)].map(([kind, samples]) => {
      const retries = this.#retries.filter((retry) => retry.kind === kind);
      const throttled = retries.filter(({ status }) => status === 429).length;
      return {
        phase: this.#phase,
        kind,
        ...measureSamples(samples),
        retries: retries.length,
        throttled,
        clientCpu,
        eventLoopDelayMs,
      };
    });
  }
}

const DELAY_RESOLUTION_MS = 10;

type Figures = Omit<
  Measurement,
  'phase' | 'kind' | 'retries' | 'throttled' | 'clientCpu' | 'eventLoopDelayMs'
>;

export function measureSamples(samples: PhaseSample[]): Figures {
  const start = samples.reduce((least, sample) => Math.min(least, sample.start), Infinity);
  const seconds = Math.max(samples.reduce((most, { end }) => Math.max(most, end), start) - start, 1) / 1000;
  const bySecond = groupBy(samples, ({ end }) => String(Math.floor((end - start) / 1000)));
  const { latencies, objects, errors } = tally(samples);
  return {
    objects,
    errors,
    startedAt: Math.round(performance.timeOrigin + start),
    seconds: round(seconds, 3),
    perSecond: round(objects / seconds, 1),
    latencyMs: latencies.percentiles(),
    histogram: latencies.encode(),
    timeline: Array.from({ length: Math.floor(seconds) + 1 }, (_, second) => {
      const slice = tally(bySecond.get(String(second)) ?? []);
      const { p50, p99 } = slice.latencies.percentiles();
      return { objects: slice.objects, errors: slice.errors, p50, p99 };
    }),
  };
}

function tally(samples: PhaseSample[]): { latencies: Latencies; objects: number; errors: number } {
  const latencies = new Latencies();
  const succeeded = samples.filter(({ failed }) => !failed);
  for (const { start, end } of succeeded) latencies.record(end - start);
  return { latencies, objects: succeeded.length, errors: samples.length - succeeded.length };
}
