import assert from 'node:assert/strict';
import { setMaxListeners } from 'node:events';
import { simulatedClusterAt } from '../../cluster/state.js';
import { ClusterError, INTERRUPTED, messageOf, unlessError } from '../../errors.js';
import { Connection } from '../../kube/http/connection.js';
import type { Warn } from '../../message.js';
import { MeasuredProcess } from '../../record/usage/measured-process.js';
import { describeUse } from '../../results/recording/usage-summary.js';
import { withTasks } from '../../tasks.js';
import { Controller } from './controller.js';
import { prepareEnvironment, TemporaryFiles } from './environment.js';
import type { PlannedController } from './plan.js';
import { saveCpuProfile, saveHeapProfile } from './pprof.js';
import { ProvisionedNodes } from './provisioned-nodes.js';
import { untilIdle } from './settle.js';

export interface ControllerOptions {
  /** How long a controller may take to be ready. Default: one minute. */
  timeoutMs?: number;
  signal?: AbortSignal;
  onNotice?: (line: string) => void;
  onWarning?: Warn;
}

const DEFAULT_START_MS = 60_000;

/** The controllers of one play. */
export class Controllers {
  /** Why the first controller to fail did so. */
  failure: string | undefined;
  /** Fires when a controller fails, or the play is interrupted. */
  readonly signal: AbortSignal;
  readonly nodes: ProvisionedNodes;
  readonly #connection: Connection;
  readonly #options: ControllerOptions;
  readonly #all: Controller[] = [];
  readonly #files = new TemporaryFiles();
  readonly #failed = new AbortController();
  readonly #closed = new AbortController();
  readonly #sampling: Promise<void>[] = [];
  /** A span for each, from its first start. */
  readonly #lifetimes = new Map<string, ReturnType<MeasuredProcess['open']>>();
  #firstFailed: Controller | undefined;
  #haveStarted = false;
  #isProfiling = false;

  constructor(
    connection: Connection,
    fleets: [own: string, ...others: string[]],
    options: ControllerOptions,
  ) {
    this.nodes = new ProvisionedNodes(connection, fleets, options.onWarning);
    [this.#connection, this.#options] = [connection, options];
    this.signal = AbortSignal.any([this.#failed.signal, options.signal ?? []].flat());
    setMaxListeners(0, this.signal, this.#closed.signal);
  }

  get measured(): MeasuredProcess[] {
    return this.#all.map(({ measured }) => measured);
  }

  named(name: string): Controller {
    return this.#all.find(({ plan }) => plan.name === name) ?? assert.fail(`${name} was not planned`);
  }

  /** Starts them in their order, each when the one before is ready. */
  async start(plans: PlannedController[]): Promise<void> {
    const [connection, { timeoutMs = DEFAULT_START_MS, onNotice, onWarning }] = [
      this.#connection,
      this.#options,
    ];
    for (const plan of plans) {
      onNotice?.(`Starting ${plan.name}.`);
      const environment = await prepareEnvironment(connection, plan, this.#files);
      if (environment.env.HOME === process.env.HOME && plan.env.HOME === undefined)
        onWarning?.(`${plan.name} gets your own HOME, since the kubeconfig's credential plugin needs it`);
      if (!environment.requestLog && simulatedClusterAt(connection.target))
        onWarning?.(
          `the requests of ${plan.name} are not counted, since the local cluster's API server was started with other audit settings`,
        );
      const onFailure = (cause: string): void => this.#fail(controller, cause);
      const controller: Controller = new Controller(plan, environment, {
        connection,
        startTimeoutMs: timeoutMs,
        onWarning,
        onFailure,
        onNodeCreated: (node) => this.nodes.adopt(node, plan.name),
      });
      this.#all.push(controller);
      this.#lifetimes.set(plan.name, controller.measured.open());
      const sampling = controller.measured.follow(this.#closed.signal);
      this.#sampling.push(
        sampling.catch((error: unknown) => onFailure(`could not be measured: ${messageOf(error)}`)),
      );
      await controller.start(this.signal);
    }
    await this.settle(this.signal);
    this.#haveStarted = true;
  }

  /** Waits until every node that they have created so far is labelled as the play's. */
  async adoptNodes(): Promise<void> {
    // Those that were closed have been read to their end.
    for (const controller of this.#closed.signal.aborted ? [] : this.#all) controller.readRequests();
    await this.nodes.finish();
  }

  /** Waits until all are idle, and returns the names of those that never were. */
  async settle(signal: AbortSignal): Promise<string[]> {
    const results = await Promise.all(this.#all.map(({ measured }) => untilIdle(measured, signal)));
    if (signal.aborted && results.length > 0) throw new ClusterError(INTERRUPTED);
    return this.#all.flatMap(({ plan }, index) => (results[index]?.isSettled ? [] : plan.name));
  }

  /** Saves a CPU profile of `work` for each that has a profiler. Go makes one at a time, so a step that overlaps another gets none. */
  async withCpuProfiles<T>(step: string, work: () => Promise<T>): Promise<T> {
    if (this.#isProfiling) return work();
    this.#isProfiling = true;
    return withTasks(undefined, ({ signal, start }) => {
      start(this.#saveProfiles(step, (profiler, name) => saveCpuProfile(profiler, name, signal)));
      return work();
    }).finally(() => (this.#isProfiling = false));
  }

  saveHeapProfiles(step: string): Promise<void> {
    return this.#saveProfiles(step, saveHeapProfile);
  }

  /** What each has used since its first start, for a play that ends before there is a recording. */
  describeUse(): string[] {
    return [...this.#lifetimes].flatMap(([name, close]) => {
      const use = describeUse(close().metrics);
      return use ? `Until then, ${name} had used ${use}` : [];
    });
  }

  /** Shows the last output of the controller that failed or, if none did, of all. It may hold secrets, so it goes into no result. */
  showLastLines(): void {
    for (const { plan, lastLines } of this.#firstFailed ? [this.#firstFailed] : this.#all)
      if (lastLines.length > 0)
        this.#options.onWarning?.([`the last output of ${plan.name}:`, ...lastLines].join('\n  '));
  }

  /** Starts again those that have died, since their finalizers would hold up the clean-up. */
  async restartExited(): Promise<void> {
    for (const controller of this.#haveStarted ? this.#all : [])
      if (!controller.isRunning) await unlessError(ClusterError, controller.start());
  }

  /** Ends them all, and removes their files. */
  async close(): Promise<void> {
    try {
      await Promise.all(this.#all.map((controller) => controller.stop()));
    } finally {
      this.#closed.abort();
      await Promise.all(this.#sampling);
      for (const controller of this.#all) controller.close();
      await this.nodes.finish();
      await this.#files.remove();
    }
  }

  #fail(controller: Controller, cause: string): void {
    this.#firstFailed ??= controller;
    this.failure ??= `${controller.plan.name} ${cause}`;
    this.#failed.abort();
  }

  /** A profile is not worth a failure of the play. */
  async #saveProfiles(step: string, save: typeof saveHeapProfile): Promise<void> {
    const saving = this.#all.map(async ({ plan: { name, pprof } }) => {
      try {
        if (pprof) await save(pprof, `${name}-${step.replaceAll('/', '-')}`);
      } catch (error) {
        if (!this.signal.aborted)
          this.#options.onWarning?.(`cannot save a profile of ${name}: ${messageOf(error)}`);
      }
    });
    await Promise.all(saving);
  }
}
