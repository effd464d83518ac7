import pLimit from 'p-limit';
import { pause } from '../../clock.js';
import type { ProcessMetrics } from '../../results/recording/format.js';
import { ProcessUsage } from './process-usage.js';
import { type RequestCost, RequestCounts } from './request-counts.js';
import { ScrapedMetrics } from './scraped-metrics.js';

/** A way to learn about a program. `isThorough` is set at the start and end of a span of time. */
export interface ProcessSampler {
  intervalMs: number;
  sample: (isThorough: boolean) => Promise<void> | void;
}

/** A slow sample makes the pause after it this many times as long, which bounds the cost of measuring. */
const PAUSE_FACTOR = 30;
const MAX_PAUSE_MS = 5000;

/** One program, and all that is known of it. */
export class MeasuredProcess {
  readonly usage = new ProcessUsage();
  requests: RequestCounts | undefined;
  metrics: ScrapedMetrics | undefined;
  /** Why the last scrape failed, for a program that is known by its metrics alone. */
  scrapeFailure: string | undefined;
  readonly name: string;
  readonly #samplers: ProcessSampler[] = [];

  constructor(name: string) {
    this.name = name;
  }

  addSampler({ intervalMs, sample }: ProcessSampler): void {
    const inTurn = pLimit(1);
    this.#samplers.push({ intervalMs, sample: (isThorough) => inTurn(sample, isThorough) });
  }

  /** Samples until the signal fires. */
  async follow(signal: AbortSignal): Promise<void> {
    const loops = this.#samplers.map(async ({ intervalMs, sample }) => {
      while (!signal.aborted) {
        const started = performance.now();
        await sample(false);
        const costMs = performance.now() - started;
        // The shortest intervals are for catching peaks, so they do not stretch.
        await pause(
          intervalMs < 1000
            ? intervalMs
            : Math.max(intervalMs, Math.min(PAUSE_FACTOR * costMs, MAX_PAUSE_MS)),
          signal,
        );
      }
    });
    await Promise.all(loops);
  }

  /** Takes every sample now. */
  async refresh(): Promise<void> {
    for (const { sample } of this.#samplers) await sample(true);
  }

  /** Begins a span of time, and returns the function that ends it. Spans with the same `sum` count as one. */
  open(sum?: string): () => { metrics: ProcessMetrics; costs: RequestCost[] } {
    const [usage, requests, own] = [this.usage.open(sum), this.requests?.open(sum), this.metrics?.open(sum)];
    return () => {
      const [audited, metrics] = [requests?.(), own?.()];
      // Without the API server's log, client-go's own counter gives the total.
      const total = metrics?.rest_client_requests_total;
      const counted = audited?.requests ?? (typeof total === 'number' ? { total } : undefined);
      return {
        metrics: { ...usage(), ...(counted && { requests: counted }), ...(metrics && { metrics }) },
        costs: audited?.costs ?? [],
      };
    };
  }
}
