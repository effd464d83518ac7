import type { Gap } from '../observe/transition.js';
import type { ResultHeader } from '../results/expectations.js';
import type { Lag, Recording, RecordingProgress } from '../results/recording/format.js';
import { inSeconds } from '../stats/numbers.js';
import { Meter, type MeterOptions } from './metrics/meter.js';
import { Replicas } from './metrics/replicas.js';
import { Recorder } from './recorder.js';

export type StepEntry = Recording['steps'][number];

/** A pause between two watches that is shorter than this is no gap. */
const GAP_MS = 1000;

/** A recording that is under way: its meter, and those of its steps. */
export class ActiveRecording {
  readonly #recorder: Recorder;
  readonly #options: MeterOptions;
  readonly #startedAt = performance.now();
  readonly #meter: Meter;
  readonly #steps: StepEntry[] = [];
  readonly #running = new Set<StepEntry>();
  readonly #measured: Recording['metrics']['steps'] = {};

  constructor(recorder: Recorder, options: MeterOptions) {
    this.#recorder = recorder;
    this.#options = options;
    this.#meter = recorder.open(this.#startedAt, options);
  }

  get replicas(): Replicas {
    return this.#recorder.cluster.replicas;
  }

  progress(): RecordingProgress {
    const { timelines, nodeAllocation } = this.#recorder.cluster;
    const { tally } = this.#meter;
    return {
      seconds: this.secondsAt(performance.now()),
      steps: [...this.#running].map(({ name, what }) => name ?? what),
      nodes: nodeAllocation.nodes,
      created: tally.countOf('created'),
      scheduled: tally.countOf('scheduled'),
      pending: timelines.pending,
    };
  }

  /** Returns a function that ends the step. */
  beginStep({ name, what }: Pick<StepEntry, 'name' | 'what'>): (lagSeconds: Lag | undefined) => void {
    const began = performance.now();
    const entry: StepEntry = { name, what, from: this.secondsAt(began), to: 0 };
    const meter = name === undefined ? undefined : this.#recorder.open(began, this.#options);
    this.#steps.push(entry);
    this.#running.add(entry);
    return (lagSeconds) => {
      const ended = performance.now();
      this.#running.delete(entry);
      Object.assign(entry, { to: this.secondsAt(ended), lagSeconds });
      if (meter) this.#measured[name ?? ''] = { ...this.#recorder.close(meter, ended).metrics, lagSeconds };
    };
  }

  finish(openGaps: Gap[]): Omit<Recording, keyof ResultHeader | 'format' | 'settings' | 'expectations'> {
    const { timelines } = this.#recorder.cluster;
    const isSilent = timelines.isSchedulerSilent(performance.now());
    const unmeasured = isSilent ? 'no-scheduler' : timelines.hasSeenPod ? undefined : 'no-pods';
    const unstarted = timelines.countUnstarted();
    const { metrics, ...curves } = this.#recorder.close(this.#meter, performance.now());
    const gaps = [...this.#recorder.gaps, ...openGaps.filter(({ since, at }) => at - since > GAP_MS)];
    return {
      metrics: { ...metrics, steps: this.#measured },
      ...(unmeasured && { unmeasured }),
      pending: this.#recorder.pendingReasons(),
      ...(unstarted > 0 && { unstarted }),
      gaps: gaps.map(({ kind, since, at }) => ({
        kind,
        from: this.secondsAt(since),
        to: this.secondsAt(at),
      })),
      steps: this.#steps,
      ...curves,
    };
  }

  secondsAt(at: number): number {
    return inSeconds(Math.max(0, at - this.#startedAt));
  }
}
