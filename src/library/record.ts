import { ClusterError, InputError } from '../errors.js';
import { runRecording } from '../record/record.js';
import type { Recording, RecordingProgress } from '../results/recording/format.js';
import { describeTrouble } from '../results/recording/wording.js';
import { begin, CALLBACK, listOf, NUMBER, oneOrListOf, type Rules, SIGNAL, TEXT } from './option-rules.js';
import { checked, CLUSTER_RULES, type ClusterOptions, connectWith, milliseconds } from './options.js';
import { sessionOptions } from './session.js';

/** What `record`, `play` and `compareSchedulers` share. */
export interface MeasureOptions {
  /** Count only the pods of this namespace. In a play, it is also that of objects which name none. */
  namespace?: string;
  /** Count only pods with these labels. */
  selector?: string;
  /** Also split the pods by these labels. */
  by?: string | string[];
  /** Such as `pods.pending == 0`. */
  expect?: string | string[];
  signal?: AbortSignal;
  /** Called a few times a second. */
  onProgress?: (progress: RecordingProgress) => void;
  /** Gets each line that a command of yours prints. */
  onOutput?: (line: string) => void;
  onWarning?: (message: string) => void;
}

/** With none of `forMs`, `command` and `during`, the signal ends the recording. */
export interface RecordOptions extends ClusterOptions, MeasureOptions {
  forMs?: number;
  /** A program and its arguments. It gets `KUBECONFIG`. */
  command?: string[];
  /** Called once all is being watched. The recording ends when it has. */
  during?: () => Promise<unknown>;
}

export const MEASURE_RULES: Rules<MeasureOptions> = {
  namespace: TEXT,
  selector: TEXT,
  by: oneOrListOf(TEXT),
  expect: oneOrListOf(TEXT),
  signal: SIGNAL,
  onProgress: CALLBACK,
  onOutput: CALLBACK,
  onWarning: CALLBACK,
};
const RULES: Rules<RecordOptions> = {
  ...CLUSTER_RULES,
  ...MEASURE_RULES,
  forMs: NUMBER,
  command: listOf(TEXT),
  during: CALLBACK,
};

/** A recording that ended early, or missed an expectation. */
export class RecordingError extends ClusterError {
  override readonly name: string = 'RecordingError';
  /** What was measured all the same: one for each run that was begun. */
  readonly recordings: Recording[];

  constructor(message: string, recordings: Recording[]) {
    super(message);
    this.recordings = recordings;
  }
}

/**
 * Measures how pods fare in a cluster, like `fake-nodes record`. It only reads.
 * @throws {@link RecordingError} if the work fails, or an expectation is missed.
 */
export async function record(options: RecordOptions): Promise<Recording> {
  await begin('record', options, RULES);
  const { command, during, signal } = options;
  const forMs = checked('forMs', options.forMs, milliseconds);
  if ((forMs ?? command ?? during ?? signal) === undefined)
    throw new InputError('say when to end: forMs, command, during or signal');
  const recording = await runRecording(connectWith(options), {
    ...sessionOptions(options),
    forMs,
    command,
    during,
  });
  requireMet([recording]);
  return recording;
}

export function requireMet(recordings: Recording[], stopped?: string): void {
  const troubles = [...recordings.map(describeTrouble), stopped].filter((trouble) => trouble !== undefined);
  if (troubles.length > 0) throw new RecordingError([...new Set(troubles)].join('; '), recordings);
}
