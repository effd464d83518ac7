import { runBench } from '../bench/bench.js';
import { withScheduler } from '../cluster/local-kubelet.js';
import { objectCount } from '../config/fleet/schema.js';
import { SIDE_EFFECTS } from '../config/side-effects.js';
import { ClusterError, INTERRUPTED } from '../errors.js';
import type { BenchResult } from '../results/benchmark/format.js';
import { commaList, concurrencyNumber, type Parser, positiveNumber, repeatNumber } from '../yaml/scalars.js';
import { type Fleet, internalsOf } from './fleet.js';
import { begin, CALLBACK, NUMBER, oneOrListOf, type Rules, SIGNAL } from './option-rules.js';
import {
  checked,
  CLUSTER_RULES,
  type ClusterOptions,
  connectWith,
  CONSENT_RULES,
  consentOf,
  type ConsentOptions,
  milliseconds,
  WAIT_RULES,
} from './options.js';

export interface BenchmarkOptions extends ClusterOptions, ConsentOptions {
  /** Total nodes. A list is a sweep. Default: the fleet's own. */
  count?: number | number[];
  /** The most requests in flight. A list is a sweep. Default: 64. */
  concurrency?: number | number[];
  /** Requests to offer each second, open-loop. A list is a sweep. */
  rate?: number | number[];
  /** Runs of each combination. Default: 3. */
  repeat?: number;
  /** Objects of each group to create first, unmeasured. Default: 200. */
  warmUp?: number;
  /** Also measure the time until nodes, pods and workloads are ready. */
  wait?: boolean;
  /** How long to wait in each run. Default: five minutes. */
  timeoutMs?: number;

  /** Ends the benchmark, after it has cleaned up. The result then has the finished runs, and `stopped` is set. */
  signal?: AbortSignal;
  onWarning?: (message: string) => void;
}

const SWEEP = oneOrListOf(NUMBER);
const RULES: Rules<BenchmarkOptions> = {
  ...CLUSTER_RULES,
  ...CONSENT_RULES,
  ...WAIT_RULES,
  count: SWEEP,
  concurrency: SWEEP,
  rate: SWEEP,
  repeat: NUMBER,
  warmUp: NUMBER,
  signal: SIGNAL,
  onWarning: CALLBACK,
};

/** A benchmark that the cluster cut short. */
export class BenchmarkError extends ClusterError {
  override readonly name: string = 'BenchmarkError';
  /** The runs that were finished. */
  readonly result: BenchResult;

  constructor(result: BenchResult) {
    super(`the benchmark ended early: ${result.stopped ?? ''}`);
    this.result = result;
  }
}

/**
 * Measures how fast the cluster takes a copy of the fleet, named `<name>-bench`, and deletes the copy after each run.
 * @throws {@link BenchmarkError} if a run fails.
 */
export async function benchmark(fleet: Fleet, options: BenchmarkOptions = {}): Promise<BenchResult> {
  await begin('benchmark', options, RULES);
  const { spec, built, config: kubelet } = internalsOf(fleet);
  const { wait, signal, onWarning } = options;
  const sweep = (name: 'count' | 'concurrency' | 'rate', parse: Parser<number>): number[] | undefined =>
    checked(name, options[name]?.toString(), commaList(parse));
  const result = await runBench(withScheduler(connectWith(options), kubelet.scheduler), spec, {
    ...{ kubelet, wait, signal, onWarning },
    counts: sweep('count', objectCount),
    concurrencies: sweep('concurrency', concurrencyNumber),
    rates: sweep('rate', positiveNumber),
    repeat: checked('repeat', options.repeat, repeatNumber),
    warmUp: checked('warmUp', options.warmUp, objectCount),
    shard: built.shard,
    timeoutMs: checked('timeoutMs', options.timeoutMs, milliseconds),
    ...consentOf(options, SIDE_EFFECTS),
  });
  if (result.stopped !== undefined && result.stopped !== INTERRUPTED) throw new BenchmarkError(result);
  return result;
}
