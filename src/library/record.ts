import { labelKey } from '../api/names.js';
import { parseTrack } from '../api/wait-condition.js';
import { parseScrapeTarget } from '../config/controller-schema.js';
import { labelSelector } from '../config/kwok/schema.js';
import { InputError } from '../errors.js';
import { connectTo } from '../kube/http/connection.js';
import type { PodFilter } from '../record/metrics/observed-cluster.js';
import { type RecordingEnd, runRecording } from '../record/record.js';
import type { SessionHooks } from '../record/session.js';
import type { ResultFiles } from '../results/files.js';
import { type Recording, RECORDING_FORMAT } from '../results/recording/format.js';
import { checkedBy } from '../yaml/scalars.js';
import { RecordingError } from './errors.js';
import * as rules from './option-rules.js';
import type { ClusterOptions, CommonOptions } from './options.js';
import { readOptions } from './read-options.js';
import { criteriaOf, RESULT_RULES, type ResultOptions, saveVerdict } from './report.js';

/** What `record`, `play` and `compareSchedulers` share. */
export interface MeasureOptions extends CommonOptions, ResultOptions, PodFilter, SessionHooks {
  /** Also split the pods by these labels. */
  by?: string | string[];
  /** Time objects until a state, as in `databases.example.com:condition=Ready`. */
  track?: string | string[];
  /** Measure programs by their Prometheus metrics, each as `NAME=URL` or `NAME=pod/NAMESPACE/POD:PORT`. */
  scrape?: string | string[];
}

/** With none of `forMs`, `command` and `during`, the signal ends the recording. */
export interface RecordOptions extends ClusterOptions, MeasureOptions, RecordingEnd {}

export const MEASURE_RULES = {
  ...{ ...rules.COMMON, ...RESULT_RULES },
  namespace: rules.NAME,
  selector: rules.textOf(labelSelector),
  by: rules.oneOrListOf(rules.textOf(labelKey)),
  track: rules.oneOrListOf(rules.textOf(checkedBy(parseTrack))),
  scrape: rules.oneOrListOf(rules.textOf(checkedBy(parseScrapeTarget))),
  onProgress: rules.CALLBACK,
  onOutput: rules.CALLBACK,
};

const RULES = {
  ...rules.CLUSTER,
  ...MEASURE_RULES,
  forMs: rules.MILLISECONDS,
  command: rules.listOf(rules.textOf(String)),
  during: rules.CALLBACK,
};

/**
 * Measures how pods fare in a cluster, like `fake-nodes record`. It only reads.
 * @throws {@link RecordingError} if the work fails, or an expectation is missed.
 */
export async function record(given: RecordOptions): Promise<Recording> {
  const options = await readOptions('record', given, RULES);
  if ((options.forMs ?? options.command ?? options.during ?? options.signal) === undefined)
    throw new InputError('say when to end: forMs, command, during or signal');
  const criteria = await criteriaOf(RECORDING_FORMAT, options);
  return requireMet(await runRecording(connectTo(options), { ...options, ...criteria }), options);
}

/** Saves the verdict, and gives the recordings if they are a success. */
export async function requireMet<T extends Recording | Recording[]>(
  data: T,
  files: ResultFiles,
  stopped?: string,
): Promise<T> {
  const failure = await saveVerdict(data, files, stopped);
  if (failure) throw new RecordingError(...failure, ([] as Recording[]).concat(data));
  return data;
}
