import { type BenchOptions, runBench } from '../bench/bench.js';
import { withScheduler } from '../cluster/scheduler/config.js';
import { INTERRUPTED } from '../errors.js';
import { connectTo } from '../kube/http/connection.js';
import { BENCH_FORMAT, type BenchResult } from '../results/benchmark/format.js';
import { repeatNumber } from '../yaml/scalars.js';
import { BenchmarkError } from './errors.js';
import { type Fleet, internalsOf } from './fleet.js';
import * as rules from './option-rules.js';
import { type ClusterOptions, type CommonOptions, type ConsentOptions, consentOf } from './options.js';
import { readOptions } from './read-options.js';
import { type ResultOptions, RESULT_RULES, criteriaOf, saveVerdict } from './report.js';

type RunSettings = Pick<BenchOptions, 'repeat' | 'warmUp' | 'wait' | 'timeoutMs'>;

export interface BenchmarkOptions
  extends ClusterOptions, CommonOptions, ConsentOptions, ResultOptions, RunSettings {
  /** Total nodes. A list is a sweep. Default: the fleet's own. */
  count?: number | number[];
  /** The most requests in flight. A list is a sweep. Default: 64. */
  concurrency?: number | number[];
  /** Requests to offer each second, open-loop. A list is a sweep. */
  rate?: number | number[];

  /** Ends the benchmark, after it has cleaned up. The result then has the finished runs, and `stopped` is set. */
  signal?: AbortSignal;
}

const RULES = {
  ...{ ...rules.CLUSTER, ...rules.COMMON, ...rules.CONSENT, ...rules.WAIT, ...RESULT_RULES },
  count: rules.oneOrListOf(rules.COUNT),
  concurrency: rules.oneOrListOf(rules.RATE.concurrency),
  rate: rules.oneOrListOf(rules.RATE.rate),
  repeat: rules.numberOf(repeatNumber),
  warmUp: rules.COUNT,
};

/**
 * Measures how fast the cluster takes a copy of the fleet, named `<name>-bench`, and deletes the copy after each run.
 * @throws {@link BenchmarkError} if a run fails, or an expectation is missed.
 */
export async function benchmark(fleet: Fleet, given: BenchmarkOptions = {}): Promise<BenchResult> {
  const options = await readOptions('benchmark', given, RULES);
  const { spec, built, config } = internalsOf(fleet);
  const { count: counts, concurrency: concurrencies, rate: rates, repeat, warmUp, wait, timeoutMs } = options;
  const result = await runBench(withScheduler(connectTo(options), config.scheduler), spec, {
    ...{ counts, concurrencies, rates, repeat, warmUp, wait, timeoutMs, ...consentOf(options) },
    ...{ kubelet: config, shard: built.shard, signal: options.signal, onWarning: options.onWarning },
    ...(await criteriaOf(BENCH_FORMAT, options)),
  });
  const failure = await saveVerdict(result, options);
  if (failure && result.stopped !== INTERRUPTED) throw new BenchmarkError(...failure, result);
  return result;
}
