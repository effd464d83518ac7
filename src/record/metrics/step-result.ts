import type { StepOutcome } from '../../results/recording/format.js';
import { Latencies, type Timekeeping } from '../../stats/latency.js';
import { inSeconds, round } from '../../stats/numbers.js';

/** What a step finds out by itself. */
export interface StepResult extends Pick<StepOutcome, 'stoppedAt' | 'restartSeconds' | 'restartPeakBytes'> {
  timekeeping?: Timekeeping;
}

export function outcomeOf({ timekeeping, ...figures }: StepResult = {}): StepOutcome {
  if (!timekeeping) return figures;
  const { lag, elapsedMs } = timekeeping;
  const { p50, p99, max } = lag.percentiles();
  return {
    ...figures,
    changes: lag.count,
    changesPerSecond: round((1000 * lag.count) / elapsedMs),
    ...(lag.count > 0 && { lagSeconds: { p50: inSeconds(p50), p99: inSeconds(p99), max: inSeconds(max) } }),
  };
}

/** The result of a step's rounds so far. Of restarts, the worst counts. */
export function joinResults(earlier: StepResult | undefined, later: StepResult = {}): StepResult {
  const { timekeeping, restartSeconds, restartPeakBytes } = later;
  const joined = { ...earlier, ...later };
  if (timekeeping) {
    const lag = earlier?.timekeeping?.lag ?? new Latencies({ isPacked: true });
    lag.add(timekeeping.lag);
    joined.timekeeping = { lag, elapsedMs: (earlier?.timekeeping?.elapsedMs ?? 0) + timekeeping.elapsedMs };
  }
  if (restartSeconds) joined.restartSeconds = Math.max(restartSeconds, earlier?.restartSeconds ?? 0);
  if (restartPeakBytes) joined.restartPeakBytes = Math.max(restartPeakBytes, earlier?.restartPeakBytes ?? 0);
  return joined;
}
