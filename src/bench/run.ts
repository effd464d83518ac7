import { ClusterError } from '../errors.js';
import type { BuiltFleet } from '../fleet/fleet.js';
import type { Connection } from '../kube/connection.js';
import { formatCount } from '../wording.js';
import { createFleet } from '../write/create.js';
import { deleteFleet } from '../write/delete.js';
import type { Confirm } from '../write/real-nodes.js';
import { describeShortfall, type Result } from '../write/tally.js';
import { DEFAULT_WAIT_MS } from '../write/wait.js';
import type { WriterOptions } from '../write/writer.js';
import { watchReadiness } from './readiness.js';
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
  const { concurrency, rate, signal, onWarning, confirm, timeoutMs = DEFAULT_WAIT_MS } = options;
  const run: Run = { measurements: [] };
  const requested = new Map<string, { kind: string; start: number }>();

  const sampled = async <T>(
    phase: Measurement['phase'],
    work: (hooks: WriterOptions, sampler: Sampler) => Promise<T>,
  ): Promise<T> => {
    const sampler = new Sampler(phase);
    const onResult = ({ kind, name, action, latencyMs = 0 }: Result): void => {
      const end = performance.now();
      if (action !== 'unchanged')
        sampler.add({ kind, start: end - latencyMs, end, failed: action === 'failed' });
      if (action === 'created' && options.wait && (kind === 'Node' || kind === 'Pod'))
        requested.set(name, { kind, start: end - latencyMs });
    };
    const hooks: WriterOptions = {
      ...{ concurrency, rate, onWarning, openLoop: true },
      onProgress: ({ result }) => onResult(result),
      onRetry: (kind, status) => sampler.addRetry(kind, status),
    };
    try {
      return await work(hooks, sampler);
    } finally {
      run.measurements.push(...sampler.finish());
    }
  };

  const watch = options.wait ? await watchReadiness(connection, fleet) : undefined;
  try {
    run.trouble = describeShortfall(
      await sampled('create', (hooks) => createFleet(connection, fleet, { ...hooks, signal, confirm })),
    );
    if (watch && run.trouble === undefined) {
      await sampled('ready', async (_, sampler) => {
        await watch.until([...requested.keys()], timeoutMs, signal);
        for (const [name, request] of requested) {
          const end = watch.readyAt.get(name);
          sampler.add({ ...request, end: end ?? performance.now(), failed: end === undefined });
        }
      });
      const late = [...requested.keys()].filter((name) => !watch.readyAt.has(name));
      if (late.length > 0)
        run.trouble = `${formatCount(late.length)} were not ready in time, such as ${late[0] ?? ''}. Is "fake-nodes run" running, and do the pods fit?`;
    }
  } finally {
    await watch?.stop();
  }

  // No signal, and after trouble no pacing either: the clean-up must end well, and soon.
  const isSound = run.trouble === undefined && !signal?.aborted;
  const scope = { shard: fleet.shard, kinds: fleet.groups.map(({ kind }) => kind) };
  const cleanUp = await sampled('delete', (hooks) =>
    deleteFleet(connection, fleet.name, { ...scope, ...(isSound && { ...hooks, signal }) }),
  );
  const leftover =
    signal?.aborted && isSound
      ? describeShortfall(await deleteFleet(connection, fleet.name, scope))
      : describeShortfall(cleanUp);
  if (leftover !== undefined)
    throw new ClusterError(
      `the benchmark could not clean up: ${leftover}. Run: fake-nodes delete --name ${fleet.name}`,
    );
  return run;
}
