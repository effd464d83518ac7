import type { Curve, ProcessMetrics } from '../../results/recording/format.js';
import { Level } from '../../stats/level.js';
import { round } from '../../stats/numbers.js';
import { Series } from '../../stats/series.js';

/** CPU time is counted in ticks of 10 ms, so a rate over less than this would be coarse. */
const RATE_WINDOW_MS = 500;

/** The memory and CPU time of one program, from whichever source. */
export class ProcessUsage {
  /** All the CPU time so far, across restarts. */
  cpuSeconds = 0;
  /** The last value that was known. */
  lastMemoryBytes: number | undefined;
  readonly #series = new Series();
  readonly #memory = new Level();
  readonly #cores = new Level();
  #window: { since: number; cpuSeconds: number } | undefined;

  /** `memoryBytes` is undefined while the program is not running, and `addedCpuSeconds` if it does not report any. */
  note(memoryBytes: number | undefined, addedCpuSeconds?: number): void {
    const at = performance.now();
    this.lastMemoryBytes = memoryBytes ?? this.lastMemoryBytes;
    this.#series.setGauges(memoryBytes === undefined ? [] : [['memory', memoryBytes]]);
    this.#memory.set(at, memoryBytes);
    if (addedCpuSeconds === undefined) return;
    this.#series.add('cpu', addedCpuSeconds);
    this.cpuSeconds += addedCpuSeconds;
    const { since, cpuSeconds } = (this.#window ??= { since: at, cpuSeconds: this.cpuSeconds });
    if (at - since < RATE_WINDOW_MS) return;
    this.#cores.set(since, round((1000 * (this.cpuSeconds - cpuSeconds)) / (at - since)));
    this.#window = { since: at, cpuSeconds: this.cpuSeconds };
  }

  noteRestart(): void {
    this.#series.add('restarts', 1);
  }

  /** Begins a span of time, and returns the function that ends it. */
  open(sum?: string): () => Pick<ProcessMetrics, 'memoryBytes' | 'cpuSeconds' | 'restarts'> {
    const close = this.#series.open(sum);
    return () => {
      const { gauges, increases } = close();
      const cpuSeconds = increases.get('cpu');
      return {
        memoryBytes: gauges.get('memory') ?? { start: null, peak: null, end: null },
        cpuSeconds: cpuSeconds === undefined ? null : round(cpuSeconds),
        restarts: increases.get('restarts') ?? 0,
      };
    };
  }

  /** The values over time until now. `secondsAt` gives 0 for any time before the recording. */
  curves(secondsAt: (at: number) => number): { memoryBytes: Curve; cpuCores: Curve } {
    const curveOf = (level: Level): Curve =>
      level.peak === -Infinity
        ? []
        : [...new Map(level.readAt(performance.now()).samples.map(([at, value]) => [secondsAt(at), value]))];
    return { memoryBytes: curveOf(this.#memory), cpuCores: curveOf(this.#cores) };
  }
}
