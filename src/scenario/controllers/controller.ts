import { randomUUID } from 'node:crypto';
import pLimit from 'p-limit';
import prettyMs from 'pretty-ms';
import { pollUntil } from '../../clock.js';
import { ClusterError, INTERRUPTED, messageOf } from '../../errors.js';
import { Connection } from '../../kube/http/connection.js';
import { formatBytes, type Warn } from '../../message.js';
import { killProcessesWith, signalGroup } from '../../processes.js';
import { CommandError, runCommand } from '../../record/command.js';
import type { StepResult } from '../../record/metrics/step-result.js';
import { MeasuredProcess } from '../../record/usage/measured-process.js';
import { ProcessTree } from '../../record/usage/process-tree.js';
import type { Sample } from '../../record/usage/prometheus-text.js';
import { RequestCounts } from '../../record/usage/request-counts.js';
import { nodeCreatedBy } from '../../record/usage/request-log.js';
import { addScraping, scrape } from '../../record/usage/scrape.js';
import { inSeconds } from '../../stats/numbers.js';
import { recordTemporary } from '../../temporary.js';
import { findTakenAddress, findUnservedAddress } from './endpoints.js';
import type { ControllerEnvironment } from './environment.js';
import type { PlannedController } from './plan.js';
import { untilIdle } from './settle.js';

/** Peaks of memory that are shorter than this can be missed. */
const SAMPLE_MS = 100;
const LAST_LINES = 20;
const LINE_LENGTH = 500;
/** What Node, Go, Java and Python print as they die. */
const OUT_OF_MEMORY = /out of memory|OutOfMemoryError|\bMemoryError\b/;

const DYING_MS = 3000;
/** Every process that the program starts inherits this, by which it is found at the end. */
const ID_VARIABLE = 'FAKE_NODES_CONTROLLER_ID';

interface Run {
  pid?: number;
  isReady: boolean;
  stopper: AbortController;
  ended: Promise<void>;
}

interface ControllerContext {
  connection: Connection;
  startTimeoutMs: number;
  onWarning?: Warn;
  /** Gets the words that follow the controller's name, when it ends unasked or is refused a request. */
  onFailure: (cause: string) => void;
  onNodeCreated: (name: string) => void;
}

/** One program of the user's, from its first start to its last end. */
export class Controller {
  readonly plan: PlannedController;
  readonly measured: MeasuredProcess;
  /** The last that it has printed. */
  readonly lastLines: string[] = [];
  readonly #environment: ControllerEnvironment;
  readonly #onFailure: (cause: string) => void;

  readonly #onNodeCreated: (name: string) => void;
  readonly #startTimeoutMs: number;
  readonly #inTurn = pLimit(1);
  #run: Run | undefined;
  /** When it last printed that it is out of memory. It may say that of its pods too, and go on. */
  #outOfMemoryAt = -Infinity;

  constructor(
    plan: PlannedController,
    environment: ControllerEnvironment,
    { connection, startTimeoutMs, onWarning, onFailure, onNodeCreated }: ControllerContext,
  ) {
    [this.#startTimeoutMs, this.#onNodeCreated] = [startTimeoutMs, onNodeCreated];
    [this.plan, this.#environment, this.#onFailure] = [plan, environment, onFailure];
    const measured = (this.measured = new MeasuredProcess(plan.name));
    const tree = new ProcessTree(measured.usage, { hasChildren: true });
    measured.addSampler({
      intervalMs: SAMPLE_MS,
      sample: (isThorough) => tree.sample(this.#run?.pid, isThorough),
    });
    if (environment.requestLog) {
      measured.requests = new RequestCounts();
      measured.addSampler({ intervalMs: SAMPLE_MS, sample: () => this.readRequests() });
    }
    const { name, metrics: url } = plan;
    if (!url) return;
    const read = async (): Promise<Sample[] | undefined> => {
      const run = this.#run;
      const samples = run?.isReady ? await scrape(connection, { name, url }) : undefined;
      // The counters of a process that has ended since would pass for those of the next.
      return run === this.#run ? samples : undefined;
    };
    addScraping(measured, read, { givesUsage: false, onWarning });
  }

  get isRunning(): boolean {
    return this.#run !== undefined;
  }

  /** Starts the program, and waits until it is ready. */
  async start(signal?: AbortSignal): Promise<void> {
    const [{ name }, timeoutMs] = [this.plan, this.#startTimeoutMs];
    const taken = await findTakenAddress(this.plan);
    if (taken) throw new ClusterError(`another program listens on ${taken}, where ${name} is to serve`);
    this.readRequests();
    this.measured.requests?.noteRestart();
    this.measured.metrics?.noteRestart();

    const run = this.#spawn();
    let obstacle: string | undefined;
    const isOver = async (): Promise<boolean> =>
      this.#run !== run || (obstacle = await this.#findObstacle()) === undefined;
    await pollUntil(isOver, { intervalMs: 50, timeoutMs, signal });
    if (signal?.aborted) throw new ClusterError(INTERRUPTED);
    if (this.#run !== run) throw new ClusterError(`${name} ended before it was ready`);
    if (obstacle !== undefined)
      throw new ClusterError(`${name} was not ready after ${prettyMs(timeoutMs)}: ${obstacle}`);
    run.isReady = true;
  }

  /** Ends the program and all that it has started. */
  async stop(): Promise<void> {
    if (!this.#run) return;
    const { stopper, ended } = this.#run;
    await this.measured.refresh().finally(() => stopper.abort());
    await ended;
    await this.measured.refresh();
  }

  /** Restarts the program, and waits until it has settled. Steps that do so at the same time take turns. */
  restart(signal: AbortSignal): Promise<StepResult & { isSettled: boolean }> {
    return this.#inTurn(async () => {
      await this.stop();
      const [close, startedAt] = [this.measured.usage.open(), performance.now()];
      await this.start(signal);
      const { isSettled, busyUntil } = await untilIdle(this.measured, signal);
      await this.measured.refresh();
      return {
        isSettled,
        restartSeconds: inSeconds(busyUntil - startedAt),
        restartPeakBytes: close().memoryBytes.peak,
      };
    });
  }

  close(): void {
    this.#environment.requestLog?.close();
  }

  #spawn(): Run {
    const { command, env } = this.#environment;
    const stopper = new AbortController();
    let pid: number | undefined;
    const id = randomUUID();
    const marker = `${ID_VARIABLE}=${id}`;
    const forget = recordTemporary({ processesWith: marker });
    const running = runCommand(command, {
      ...{ env: { ...env, [ID_VARIABLE]: id }, folder: this.plan.folder, signal: stopper.signal },
      onSpawn: (given) => (pid = given),
      onOutput: (line) => this.#readOutput(line),
    });
    const finish = (error?: unknown): void => {
      signalGroup(pid, 'SIGKILL');
      killProcessesWith(marker);
      forget();
      this.#run = undefined;
      this.readRequests();
      if (!stopper.signal.aborted) this.#onFailure(this.#describeEnd(error));
    };
    return (this.#run = { pid, isReady: false, stopper, ended: running.then(finish, finish) });
  }

  async #findObstacle(): Promise<string | undefined> {
    const { ready, webhook } = this.plan;
    const { requests } = this.measured;
    const isSilent = !ready && !webhook && requests && requests.lastRequestAt === undefined;
    return isSilent
      ? 'it has made no request to the API server. It must read the kubeconfig that $(KUBECONFIG) names'
      : findUnservedAddress(this.plan);
  }

  /** Takes in the requests that it has made since the last call. */
  readRequests(): void {
    const { requests } = this.measured;
    for (const event of this.#environment.requestLog?.read() ?? []) {
      requests?.add(event);
      const node = nodeCreatedBy(event);
      if (node !== undefined) this.#onNodeCreated(node);
    }
    if (requests?.forbidden) this.#refuse(requests.forbidden);
  }

  #readOutput(line: string): void {
    if (this.lastLines.push(line.slice(0, LINE_LENGTH)) > LAST_LINES) this.lastLines.shift();
    if (OUT_OF_MEMORY.test(line)) this.#outOfMemoryAt = performance.now();
    if (this.measured.requests) return;
    // Without the API server's log, a refusal shows only in what the program prints.
    const [, verb, resource] = /is forbidden: User \S+ cannot (\w+) resource \\*"([\w/-]+)/.exec(line) ?? [];
    if (verb && resource) this.#refuse(`${verb} ${resource}`);
  }

  #refuse(request: string): void {
    const account = this.plan.pod?.serviceAccount;
    this.#onFailure(
      `may not ${request}${account ? `. Grant that to the ServiceAccount "${account}" in its manifest` : ''}`,
    );
  }

  #describeEnd(error: unknown): string {
    if (error === undefined) return 'ended by itself, with exit code 0';
    if (!(error instanceof CommandError)) return `did not start: ${messageOf(error)}`;
    const { ending } = error;
    const bytes = this.measured.usage.lastMemoryBytes;
    const size = bytes === undefined ? '' : ` at ${formatBytes(bytes)}`;
    if (performance.now() - this.#outOfMemoryAt < DYING_MS) return `ran out of memory${size}`;
    // A shell reports a signal as 128 plus its number.
    if (ending === 'SIGKILL' || ending === 137)
      return `was killed${size} by SIGKILL, which is how the system ends a program when memory runs out`;
    return typeof ending === 'string' ? `was ended by ${ending}` : `crashed with exit code ${ending}`;
  }
}
