import { keyOf } from '../api/object.js';
import { ClusterError, expected } from '../errors.js';
import type { BuiltFleet } from '../fleet/fleet.js';
import type { Connection } from '../kube/http/connection.js';
import { awaitedOf, viewOfFleet } from '../observe/fleet-view.js';
import { mayLag, observe, untilSettled, warnOfGaps } from '../observe/observe.js';
import { Readiness } from '../observe/readiness.js';
import type { Measurement } from '../results/benchmark/format.js';
import { createObjects } from '../write/create.js';
import { deleteObjects } from '../write/delete.js';
import { describeFailure, describeShortfall, type Summary, type WriteResult } from '../write/engine/tally.js';
import { Writer, type WriterOptions } from '../write/engine/writer.js';
import { ensurePrerequisites } from '../write/prerequisites.js';
import { DEFAULT_WAIT_MS, groupObstacles } from '../write/wait.js';
import { Sampler } from './sampler.js';

export interface RunOptions extends Pick<WriterOptions, 'concurrency' | 'rate' | 'signal' | 'onWarning'> {
  /** Also measure the time until nodes, pods and workloads are ready. */
  wait?: boolean;
  /** How long to wait in each run. Default: five minutes. */
  timeoutMs?: number;
}

export interface RunResult {
  measurements: Measurement[];
  /** Why there should be no further run. */
  trouble?: string;
  /** Why the fleet could not be deleted afterwards. */
  leftover?: string;
}

/** Creates the fleet, waits for it if asked, and deletes it whatever happened. Trouble with the cluster ends in the result. */
export async function measureRun(
  connection: Connection,
  fleet: BuiltFleet,
  options: RunOptions,
): Promise<RunResult> {
  const measurements: Measurement[] = [];
  const measuring = { ...options, measurements };
  const scope = { shard: fleet.shard, groups: fleet.groups, kinds: fleet.groups.map(({ kind }) => kind) };

  let trouble = await troubleOf((options.wait ? createAndWait : create)(connection, fleet, measuring));
  if (trouble === undefined && !options.signal?.aborted) {
    trouble = await troubleOf(
      sampled('delete', measuring, (hooks) => deleteObjects(connection, fleet.name, { ...scope, ...hooks })),
    );
    if (trouble === undefined) return { measurements };
  }
  if (measurements.length === 0) return { measurements, trouble };
  // The clean-up has no signal and no rate limit, so that it ends soon and completely.
  const leftover = await troubleOf(deleteObjects(connection, fleet.name, scope).then(describeShortfall));
  return { measurements, trouble, leftover };
}

/** Each phase adds to `measurements`, even if it fails, and gives its trouble. */
type Measuring = RunOptions & { measurements: Measurement[] };

function troubleOf(phase: Promise<string | undefined>): Promise<string | undefined> {
  return phase.catch((error: unknown) => expected(error, ClusterError).message);
}

function create(
  connection: Connection,
  fleet: BuiltFleet,
  options: Measuring,
  onSent?: OnSent,
): Promise<string | undefined> {
  return sampled('create', options, (hooks) => createObjects(connection, fleet, hooks), onSent);
}

/** Observes from before the first object is created, so that each has a time of its own. */
async function createAndWait(
  connection: Connection,
  fleet: BuiltFleet,
  options: Measuring,
): Promise<string | undefined> {
  const { signal, onWarning, timeoutMs = DEFAULT_WAIT_MS } = options;
  const { namespace } = connection.target;
  // A kind cannot be watched before it is defined.
  if (fleet.groups.some(({ readyWhen }) => readyWhen !== undefined))
    await ensurePrerequisites(
      new Writer(connection, { signal, onWarning }),
      fleet.givenPrerequisites,
      fleet.name,
    );
  const view = await viewOfFleet({ connection, signal }, fleet);
  const awaited = [...awaitedOf(fleet, view, namespace)];
  const readiness = new Readiness(awaited, { isOnceEnough: true });
  const folds = [readiness, warnOfGaps(onWarning)];

  return observe({ connection, signal }, view, folds, async (until) => {
    const sentAt = new Map<string, number>();
    const trouble = await create(connection, fleet, options, (result, at) =>
      sentAt.set(`${result.kind} ${keyOf(result)}`, at),
    );
    if (trouble !== undefined) return trouble;

    const sampler = new Sampler('ready');
    const isDecided = await untilSettled(until, () => readiness.isDecided, mayLag(view), timeoutMs);
    for (const object of awaited) {
      const [start, end] = [sentAt.get(`${object.kind} ${object.key}`), readiness.readyAt(object)];
      if (start !== undefined)
        sampler.add({ kind: object.kind, start, end: end ?? performance.now(), failed: end === undefined });
    }
    const late = groupObstacles(readiness.obstacles).map((failure) =>
      describeFailure(failure, 'not ready in time'),
    );
    options.measurements.push(...sampler.finish());
    if (late.length > 0) return `${late.join('; ')}. Is "fake-nodes run" running, and do the pods fit?`;
    return isDecided ? undefined : 'the wait ended before the DaemonSets had settled';
  });
}

type OnSent = (result: WriteResult, at: number) => void;

async function sampled(
  phase: Measurement['phase'],
  { concurrency, rate, signal, onWarning, measurements }: Measuring,
  write: (hooks: WriterOptions) => Promise<Summary>,
  onSent?: OnSent,
): Promise<string | undefined> {
  const sampler = new Sampler(phase);
  const writing = write({
    ...{ concurrency, rate, signal, onWarning, openLoop: true },
    onRetry: (kind, status) => sampler.addRetry(kind, status),
    onProgress({ result }) {
      const { kind, action, latencyMs = 0 } = result;
      if (action === 'unchanged') return;
      const end = performance.now();
      sampler.add({ kind, start: end - latencyMs, end, failed: action === 'failed' });
      onSent?.(result, end - latencyMs);
    },
  });
  return describeShortfall(await writing.finally(() => measurements.push(...sampler.finish())));
}
