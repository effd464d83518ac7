// Measures the programs around a recording: the user's controllers, the local cluster's components, and the API server.
import { pidOf } from '../../cluster/components/daemon.js';
import { componentsOf } from '../../cluster/overview.js';
import { isInContainers } from '../../cluster/runtime/addresses.js';
import { isKind, localClusterAt, tryReadState } from '../../cluster/state.js';
import { parseScrapeTarget, type ScrapeTarget } from '../../config/controller-schema.js';
import { ClusterError, expected } from '../../errors.js';
import { Connection } from '../../kube/http/connection.js';
import { entryOf, mapValues } from '../../maps.js';
import type { Warn } from '../../message.js';
import type { ProcessMetrics, Recording, UsageMetrics } from '../../results/recording/format.js';
import { withTasks } from '../../tasks.js';
import { type ApiServerCounts, apiServerMetrics, emptyCounts, readApiServer } from './api-server.js';
import { MeasuredProcess } from './measured-process.js';
import { ProcessTree } from './process-tree.js';
import type { RequestCost } from './request-counts.js';
import { addScraping, scrape } from './scrape.js';

export interface UsageOptions {
  /** Programs to measure by their Prometheus metrics, each as `NAME=URL` or `NAME=pod/NAMESPACE/POD:PORT`. */
  scrape?: string[];
  onWarning?: Warn;
}

const COMPONENT_MS = 1000;

export interface UsageReading {
  metrics: UsageMetrics;
  /** The same for all the spans so far that have this span's `sum`. */
  summed?: UsageMetrics;
  costliestRequests: NonNullable<Recording['costliestRequests']>;
}

interface ProcessReading {
  name: string;
  metrics: ProcessMetrics;
  costs: RequestCost[];
}

const MAX_COSTS = 5;

export class UsageMeter {
  readonly #connection: Connection;
  /** The user's own programs, and then the cluster's. */
  readonly #processes: MeasuredProcess[];
  readonly #apiSums = new Map<string, ApiServerCounts>();

  constructor(connection: Connection, processes: MeasuredProcess[]) {
    this.#connection = connection;
    this.#processes = processes;
  }

  /** Begins a span of time, and returns the function that ends it. */
  async open(sum?: string): Promise<() => Promise<UsageReading>> {
    // The API server's work on its own metrics stays outside the span.
    const before = await readApiServer(this.#connection);
    await this.#refresh();
    const close = this.#openProcesses();
    const closeSum = sum === undefined ? undefined : this.#openProcesses(sum);
    const apiSum = sum === undefined ? undefined : entryOf(this.#apiSums, sum, emptyCounts);
    return async () => {
      await this.#refresh();
      const [readings, summed] = [close(), closeSum?.()];
      const after = before && (await readApiServer(this.#connection));
      const metricsOf = (own: ProcessReading[], counts?: ApiServerCounts): UsageMetrics => ({
        ...(own.length > 0 && {
          processes: Object.fromEntries(own.map(({ name, metrics }) => [name, metrics])),
        }),
        ...apiServerMetrics(before, after, counts),
      });
      return {
        metrics: metricsOf(readings),
        summed: summed && metricsOf(summed, apiSum),
        costliestRequests: readings.flatMap(({ name, costs }) =>
          costs.slice(0, MAX_COSTS).map((cost) => ({ process: name, ...cost })),
        ),
      };
    };
  }

  /** Says so if a scraped program is out of reach now. Its figures would then miss whatever ended it. */
  findTrouble(): string | undefined {
    const lost = this.#processes.find(({ scrapeFailure }) => scrapeFailure !== undefined);
    return lost && `the metrics of ${lost.name} could not be read at the end: ${String(lost.scrapeFailure)}`;
  }

  curves(secondsAt: (at: number) => number): Pick<Recording['series'], 'memoryBytes' | 'cpuCores'> {
    if (this.#processes.length === 0) return {};
    const curves = Object.fromEntries(
      this.#processes.map(({ name, usage }) => [name, usage.curves(secondsAt)]),
    );
    return {
      memoryBytes: mapValues(curves, ({ memoryBytes }) => memoryBytes),
      cpuCores: mapValues(curves, ({ cpuCores }) => cpuCores),
    };
  }

  #openProcesses(sum?: string): () => ProcessReading[] {
    const spans = this.#processes.map((each) => ({ name: each.name, close: each.open(sum) }));
    return () => spans.map(({ name, close }) => ({ name, ...close() }));
  }

  async #refresh(): Promise<void> {
    await Promise.all(this.#processes.map((each) => each.refresh()));
  }
}

/** Samples for as long as `work` lasts. The caller samples its `controllers` itself, since they outlive the recording. */
export async function withUsageMeter<T>(
  connection: Connection,
  controllers: MeasuredProcess[],
  { scrape: targets = [], onWarning }: UsageOptions,
  work: (meter: UsageMeter) => Promise<T>,
): Promise<T> {
  const scraped = targets.map((text) => scrapedProcess(connection, parseScrapeTarget(text), onWarning));
  const own = [...(await Promise.all(scraped)), ...localComponents(connection)];
  return withTasks(undefined, ({ signal, start }) => {
    for (const each of own) start(each.follow(signal));
    return work(new UsageMeter(connection, [...controllers, ...own]));
  });
}

async function scrapedProcess(
  connection: Connection,
  target: ScrapeTarget,
  onWarning?: Warn,
): Promise<MeasuredProcess> {
  await scrape(connection, target).catch((error: unknown) => {
    throw new ClusterError(
      `cannot read the metrics of ${target.name}: ${expected(error, ClusterError).message}`,
    );
  });
  const measured = new MeasuredProcess(target.name);
  addScraping(measured, () => scrape(connection, target), { givesUsage: true, onWarning });
  return measured;
}

/** The pid of a server in a container is that of the engine's client, so only `run` is measured there. */
function localComponents({ target }: Connection): MeasuredProcess[] {
  const cluster = localClusterAt(target);
  return (cluster ? componentsOf(cluster) : []).flatMap(({ name, running }) => {
    if (
      !cluster ||
      !running ||
      (name !== 'run' && (isInContainers(cluster.settings) || isKind(cluster.settings)))
    )
      return [];
    const measured = new MeasuredProcess(name);
    const tree = new ProcessTree(measured.usage, { hasChildren: false });
    const sample = (): Promise<void> =>
      tree.sample(pidOf(tryReadState(cluster.name)?.processes[name]), false);
    measured.addSampler({ intervalMs: COMPONENT_MS, sample });
    return measured;
  });
}
