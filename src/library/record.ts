import { labelKey } from '../api/names.js';
import { labelSelector } from '../config/kwok/schema.js';
import { InputError } from '../errors.js';
import { runRecording } from '../record/record.js';
import type { ResultFiles } from '../results/files.js';
import { RECORDING_FORMAT, type Recording, type RecordingProgress } from '../results/recording/format.js';
import { RecordingError } from './errors.js';
import { textOf, oneOrListOf, CALLBACK, listOf, readOptions } from './option-rules.js';
import {
  type CommonOptions,
  type ClusterOptions,
  COMMON_RULES,
  NAME,
  CLUSTER_RULES,
  MILLISECONDS,
  connectWith,
} from './options.js';
import { type ResultOptions, RESULT_RULES, criteriaOf, saveVerdict } from './report.js';

/** What `record`, `play` and `compareSchedulers` share. */
export interface MeasureOptions extends CommonOptions, ResultOptions {
  /** Count only the pods of this namespace. In a play, it is also that of objects which name none. */
  namespace?: string;
  /** Count only pods with these labels. */
  selector?: string;
  /** Also split the pods by these labels. */
  by?: string | string[];

  /** Called a few times a second. */
  onProgress?: (progress: RecordingProgress) => void;
  /** Gets each line that a command of yours prints. */
  onOutput?: (line: string) => void;
}

/** With none of `forMs`, `command` and `during`, the signal ends the recording. */
export interface RecordOptions extends ClusterOptions, MeasureOptions {
  forMs?: number;
  /** A program and its arguments. It gets `KUBECONFIG`. */
  command?: string[];
  /** Called once all is being watched. The recording ends when it has. */
  during?: () => Promise<unknown>;
}

export const MEASURE_RULES = {
  ...{ ...COMMON_RULES, ...RESULT_RULES },
  namespace: NAME,
  selector: textOf(labelSelector),
  by: oneOrListOf(textOf(labelKey)),
  onProgress: CALLBACK,
  onOutput: CALLBACK,
};

const RULES = {
  ...CLUSTER_RULES,
  ...MEASURE_RULES,
  forMs: MILLISECONDS,
  command: listOf(textOf(String)),
  during: CALLBACK,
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
  return requireMet(await runRecording(connectWith(options), { ...options, ...criteria }), options);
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
