import { keyOf } from '../api/object.js';
import { ClusterError } from '../errors.js';
import type { BuiltFleet } from '../fleet/fleet.js';
import type { Connection } from '../kube/connection.js';
import { awaitedOf, viewOfFleet } from '../observe/fleet-view.js';
import { warnOfGaps } from '../observe/gaps.js';
import { observe } from '../observe/observe.js';
import { Readiness } from '../observe/readiness.js';
import { createFleet } from '../write/create.js';
import { deleteFleet } from '../write/delete.js';
import type { Confirm } from '../write/real-nodes.js';
import { describeFailure, describeShortfall, type Result } from '../write/tally.js';
import { DEFAULT_WAIT_MS, groupObstacles } from '../write/wait.js';
import type { WriterOptions } from '../write/writer.js';
import type { Measurement } from './result.js';
import { Sampler } from './sampler.js';

export interface RunOptions extends Pick<WriterOptions, 'concurrency' | 'rate' | 'signal' | 'onWarning'> {
  wait?: boolean;
  timeoutMs?: number;
  confirm?: Confirm;
}

export interface Run {
  measurements: Measurement[];
  /** Why there should be no further run. */
  trouble?: string;
}

/** Creates the fleet, waits for it if asked, and deletes it whatever happened. */
export async function measureRun(
  connection: Connection,
  fleet: BuiltFleet,
  options: RunOptions,
): Promise<Run> {
  const run = await (options.wait ? createAndWait : create)(connection, fleet, options);

  // No signal, and after trouble no pacing either: the clean-up must end well, and soon.
  const { signal } = options;
  const scope = { shard: fleet.shard, groups: fleet.groups, kinds: fleet.groups.map(({ kind }) => kind) };
  if (run.trouble === undefined && !signal?.aborted) {
    const sampler = new Sampler('delete');
    const summary = await deleteFleet(connection, fleet.name, {
      ...scope,
      ...hooksOf(sampler, options),
    }).finally(() => run.measurements.push(...sampler.finish()));
    if (describeShortfall(summary) === undefined) return run;
    run.trouble = describeShortfall(summary);
  }
  const leftover = describeShortfall(await deleteFleet(connection, fleet.name, scope));
  if (leftover !== undefined)
    throw new ClusterError(
      `the benchmark could not clean up: ${leftover}. Run: fake-nodes delete --name ${fleet.name}`,
    );
  return run;
}

async function create(
  connection: Connection,
  fleet: BuiltFleet,
  options: RunOptions,
  onSent?: (result: Result, at: number) => void,
): Promise<Run> {
  const sampler = new Sampler('create');
  const measurements: Measurement[] = [];
  const writing = { ...hooksOf(sampler, options, onSent), confirm: options.confirm };
  const summary = await createFleet(connection, fleet, writing).finally(() =>
    measurements.push(...sampler.finish()),
  );
  return { measurements, trouble: describeShortfall(summary) };
}

/** Observes from before the first object is created, so that each has a time of its own. */
function createAndWait(connection: Connection, fleet: BuiltFleet, options: RunOptions): Promise<Run> {
  const { signal, onWarning, timeoutMs = DEFAULT_WAIT_MS } = options;
  const { namespace } = connection.target;
  const awaited = [...awaitedOf(fleet, namespace)];
  const readiness = new Readiness(awaited);
  const folds = [readiness, warnOfGaps(onWarning)];

  return observe({ connection, signal }, viewOfFleet(fleet, namespace), folds, async (until) => {
    const sentAt = new Map<string, number>();
    const run = await create(connection, fleet, options, (result, at) =>
      sentAt.set(`${result.kind} ${keyOf(result)}`, at),
    );
    if (run.trouble !== undefined) return run;

    const sampler = new Sampler('ready');
    await until(() => readiness.isDecided, timeoutMs);
    for (const object of awaited) {
      const [start, end] = [sentAt.get(`${object.kind} ${object.key}`), readiness.firstReadyAt(object)];
      if (start !== undefined)
        sampler.add({ kind: object.kind, start, end: end ?? performance.now(), failed: end === undefined });
    }
    const late = groupObstacles(readiness.obstacles).map((failure) =>
      describeFailure(failure, 'not ready in time'),
    );
    return {
      measurements: [...run.measurements, ...sampler.finish()],
      trouble:
        late.length > 0 ? `${late.join('; ')}. Is "fake-nodes run" running, and do the pods fit?` : undefined,
    };
  });
}

function hooksOf(
  sampler: Sampler,
  { concurrency, rate, signal, onWarning }: RunOptions,
  onSent?: (result: Result, at: number) => void,
): WriterOptions {
  return {
    ...{ concurrency, rate, signal, onWarning, openLoop: true },
    onRetry: (kind, status) => sampler.addRetry(kind, status),
    onProgress({ result }) {
      const { kind, action, latencyMs = 0 } = result;
      if (action === 'unchanged') return;
      const end = performance.now();
      sampler.add({ kind, start: end - latencyMs, end, failed: action === 'failed' });
      onSent?.(result, end - latencyMs);
    },
  };
}
