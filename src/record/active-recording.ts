import { GAP_MS } from '../kube/watch/informer.js';
import type { Gap } from '../observe/transition.js';
import type { ResultHeader } from '../results/expectations.js';
import type { Growth, Recording, RecordingProgress, StepMetrics } from '../results/recording/format.js';
import { inSeconds } from '../stats/numbers.js';
import { Meter, type MeterOptions } from './metrics/meter.js';
import { Replicas } from './metrics/replicas.js';
import { joinResults, outcomeOf, type StepResult } from './metrics/step-result.js';
import { Recorder } from './recorder.js';
import { UsageMeter, type UsageReading } from './usage/usage.js';

export type StepEntry = Recording['steps'][number];

/** What a step is logged as. The metrics of all steps with the same `roundOf` are also summed under that name. */
export type StepTitle = Pick<StepEntry, 'name' | 'what'> & { roundOf?: string };

/** A recording that is under way: its meter, and those of its steps. */
export class ActiveRecording {
  /** Set by the step that measures it. */
  growth: Growth | undefined;
  readonly #usage: UsageMeter;
  readonly #closeUsage: () => Promise<UsageReading>;
  readonly #recorder: Recorder;
  readonly #options: MeterOptions;
  readonly #startedAt = performance.now();
  readonly #meter: Meter;
  readonly #steps: StepEntry[] = [];
  readonly #running = new Set<StepEntry>();
  readonly #measured: Recording['metrics']['steps'] = {};
  readonly #rounds = new Map<string, { meter: Meter; result?: StepResult }>();

  static async begin(recorder: Recorder, usage: UsageMeter, options: MeterOptions): Promise<ActiveRecording> {
    return new ActiveRecording(recorder, usage, await usage.open(), options);
  }

  private constructor(
    recorder: Recorder,
    usage: UsageMeter,
    closeUsage: () => Promise<UsageReading>,
    options: MeterOptions,
  ) {
    [this.#usage, this.#closeUsage] = [usage, closeUsage];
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

  /** Returns a function that ends the step, and gives its metrics if it has a name. */
  async beginStep({
    name,
    what,
    roundOf,
  }: StepTitle): Promise<(result?: StepResult) => Promise<StepMetrics | undefined>> {
    const closeUsage = name === undefined ? undefined : await this.#usage.open(roundOf);
    const began = performance.now();
    const entry: StepEntry = { name, what, from: this.secondsAt(began), to: 0 };
    const meter = name === undefined ? undefined : this.#recorder.open(began, this.#options);
    const endRound = roundOf === undefined ? undefined : this.#beginRound(roundOf, began);
    this.#steps.push(entry);
    this.#running.add(entry);
    return async (result) => {
      const [ended, outcome] = [performance.now(), outcomeOf(result)];
      const { lagSeconds, changes, changesPerSecond } = outcome;
      this.#running.delete(entry);
      Object.assign(entry, { to: this.secondsAt(ended), lagSeconds, changes, changesPerSecond });
      if (name === undefined || !meter) return undefined;
      const [{ metrics }, ofRounds] = [this.#recorder.close(meter, ended), endRound?.(ended, result)];
      const usage = await closeUsage?.();
      if (roundOf !== undefined && ofRounds) this.#measured[roundOf] = { ...ofRounds, ...usage?.summed };
      return (this.#measured[name] = { ...metrics, ...usage?.metrics, ...outcome });
    };
  }

  /** Returns a function that ends the round, and gives the metrics of all rounds so far. */
  #beginRound(name: string, began: number): (ended: number, result?: StepResult) => StepMetrics {
    const earlier = this.#rounds.get(name);
    const meter = earlier
      ? this.#recorder.resume(earlier.meter, began)
      : this.#recorder.open(began, this.#options);
    return (ended, own) => {
      const result = joinResults(earlier?.result, own);
      this.#rounds.set(name, { meter, result });
      return { ...this.#recorder.close(meter, ended).metrics, ...outcomeOf(result) };
    };
  }

  async finish(
    openGaps: Gap[],
  ): Promise<Omit<Recording, keyof ResultHeader | 'format' | 'settings' | 'expectations'>> {
    const { timelines } = this.#recorder.cluster;
    const isSilent = timelines.isSchedulerSilent(performance.now());
    const unmeasured = isSilent ? 'no-scheduler' : timelines.hasSeenPod ? undefined : 'no-pods';
    const unstarted = timelines.countUnstarted();
    const { metrics, series, distributions } = this.#recorder.close(this.#meter, performance.now());
    const gaps = [...this.#recorder.gaps, ...openGaps.filter(({ since, at }) => at - since > GAP_MS)];
    const pending = this.#recorder.pendingReasons();
    const curves = this.#usage.curves((at) => this.secondsAt(at));
    const { metrics: usage, costliestRequests } = await this.#closeUsage();
    return {
      metrics: { ...metrics, ...usage, steps: this.#measured },
      ...(this.growth && { growth: this.growth }),
      ...(costliestRequests.length > 0 && { costliestRequests }),
      ...(unmeasured && { unmeasured }),
      pending,
      ...(unstarted > 0 && { unstarted }),
      gaps: gaps.map(({ kind, since, at }) => ({
        kind,
        from: this.secondsAt(since),
        to: this.secondsAt(at),
      })),
      steps: this.#steps,
      series: { ...series, ...curves },
      distributions,
    };
  }

  secondsAt(at: number): number {
    return inSeconds(Math.max(0, at - this.#startedAt));
  }
}
