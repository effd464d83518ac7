import { DEPLOYMENTS, JOBS, NODES, PODS, STATEFUL_SETS } from '../api/resource.js';
import { expected, FakeNodesError, ClusterError, InputError, INTERRUPTED } from '../errors.js';
import { serverVersion } from '../kube/discovery.js';
import { Connection } from '../kube/http/connection.js';
import { type Warn, message, option } from '../message.js';
import { observe, type WatchStatus, type Until, type View } from '../observe/observe.js';
import type { Fold } from '../observe/transition.js';
import { resultHeader, type Criteria } from '../results/expectations.js';
import { checkRecordingCriteria, judgeRecording } from '../results/recording/expect.js';
import {
  type Lag,
  type Recording,
  RECORDING_FORMAT,
  type RecordingProgress,
} from '../results/recording/format.js';
import { type StepEntry, ActiveRecording } from './active-recording.js';
import { withHealthLog } from './health-log.js';
import type { PodFilter } from './metrics/observed-cluster.js';
import { Replicas } from './metrics/replicas.js';
import { Recorder } from './recorder.js';

export interface SessionHooks {
  /** Called a few times a second. */
  onProgress?: (progress: RecordingProgress) => void;
  /** Gets each line that a command of the user's prints. */
  onOutput?: (line: string) => void;
}

/** What `record` and `play` share. */
export interface SessionOptions extends PodFilter, Criteria, SessionHooks {
  /** What tells this recording from others in a comparison. */
  label?: string;
  /** Labels to split the pods by. */
  by?: string[];

  signal?: AbortSignal;
  onWarning?: Warn;
}

/** A recording under way. */
export interface Session {
  /** Fires when the recording is interrupted, or cannot go on. */
  signal: AbortSignal;
  until: Until;
  /** Waits until the folds have received every change so far, or the signal fires. */
  catchUp: (signal?: AbortSignal) => Promise<void>;
  replicas: Replicas;
  /** Logs the work as a step. A step with a name gets metrics of its own. */
  step: (step: Pick<StepEntry, 'name' | 'what'>, work: () => Promise<Lag | undefined>) => Promise<void>;
}

export interface RecordedWork {
  /** Whether pods outside the recorded namespace must be seen too. */
  seesAllPods?: boolean;
  folds?: Fold[];
  /** Does the work. A `FakeNodesError` that it throws becomes the recording's `stopped`. */
  perform: (session: Session) => Promise<void>;
}

const PROGRESS_MS = 250;
const CATCH_UP_MS = 60_000;

/** Refuses options that are wrong whatever the cluster holds. `steps` are the names of a scenario's steps. */
export function checkSession(options: SessionOptions, steps: string[] = []): void {
  const { by = [] } = options;
  const taken = by.find((label) => label === 'namespace' || label === 'priorityClass');
  if (taken) throw new InputError(message`${option('by')} takes a label. Pods are always split by ${taken}`);
  checkRecordingCriteria(options, { by, steps }, options.label);
}

/** Records for as long as the script lasts. Once that has begun there is a result, however it ends. */
export async function recordWhile(
  connection: Connection,
  options: SessionOptions,
  script: RecordedWork,
): Promise<Recording> {
  const { namespace, selector, by = [], signal, onWarning } = options;
  const version = await serverVersion({ connection, signal });
  const recorder = new Recorder({ namespace, selector });
  const optional = [NODES, DEPLOYMENTS, STATEFUL_SETS, JOBS];
  const view: View = {
    subjects: [...optional.map((resource) => ({ resource, isOptional: true })), { resource: PODS }],
    onlyNamespace: script.seesAllPods ? undefined : namespace,
    keepsPodLabels: selector !== undefined || by.length > 0,
  };

  let recording: Recording | undefined;
  const folds = [recorder, ...(script.folds ?? [])];
  try {
    return await observe({ connection, signal }, view, folds, async (until, watches, watching) => {
      const unseen = optional.filter((resource) => !watches.has(resource)).map(({ plural: name }) => name);
      if (unseen.length > 0)
        onWarning?.(`this user may not list ${unseen.join(', ')}, so their figures are left out`);
      if (!(await until(() => watches.openGaps().length === 0)))
        throw new ClusterError('interrupted before the recording began');
      const header = {
        format: RECORDING_FORMAT,
        ...resultHeader(version),
        label: options.label,
        settings: { namespace, selector, by },
      } as const;
      const tellsDisruptions = Number(/^v1\.(\d+)/.exec(version)?.[1] ?? Infinity) >= 26;
      const active = new ActiveRecording(recorder, { by, seesNodes: watches.has(NODES), tellsDisruptions });
      const [{ trouble, body }, spans] = await withHealthLog(connection, onWarning, async () => ({
        trouble: await perform(script, active, { signal: watching, until, watches }, options),
        body: active.finish(watches.openGaps()),
      }));
      const behind = spans.map(({ component, cause, since, until: end }) => ({
        component,
        cause,
        from: active.secondsAt(since),
        to: active.secondsAt(end),
      }));
      // In a play the namespace is also where objects go, and so need not hold a pod.
      const isNarrowed = (selector ?? view.onlyNamespace) !== undefined;
      const isInVain = isNarrowed && body.unmeasured === 'no-pods' && !options.expect?.length;
      const stopped = trouble ?? (isInVain ? 'no pod matched the namespace and selector' : undefined);
      const measured = {
        ...header,
        ...(stopped !== undefined && { stopped }),
        ...body,
        ...(behind.length > 0 && { behind }),
        expectations: [],
      };
      return (recording = judgeRecording(measured, options));
    });
  } catch (error) {
    if (!recording || !(error instanceof ClusterError)) throw error;
    return { ...recording, stopped: `the cluster could not be watched: ${error.message}` };
  }
}

/** Performs the work, and returns the reason if it did not get to its end. */
async function perform(
  script: RecordedWork,
  active: ActiveRecording,
  { signal, until, watches }: Pick<Session, 'signal' | 'until'> & { watches: WatchStatus },
  { onProgress, signal: interrupt }: SessionOptions,
): Promise<string | undefined> {
  const catchUp = async (own = signal): Promise<void> => {
    const isOver = (): boolean => signal.aborted || own.aborted;
    if (isOver() || (await watches.catchUp(CATCH_UP_MS, own)) || isOver()) return;
    throw new ClusterError(`the watch is more than ${CATCH_UP_MS / 1000} s behind the cluster`);
  };
  const step: Session['step'] = async (entry, work) => {
    const isMeasured = entry.name !== undefined;
    if (isMeasured) await catchUp();
    const end = active.beginStep(entry);
    let lag: Lag | undefined;
    try {
      lag = await work();
      if (isMeasured) await catchUp();
    } finally {
      end(lag);
    }
  };
  const timer = onProgress && setInterval(() => onProgress(active.progress()), PROGRESS_MS);
  try {
    await script.perform({ signal, until, catchUp, step, replicas: active.replicas });
    // The final figures must not come from a cache whose watch is down.
    await until(() => true, 0);
    return undefined;
  } catch (error) {
    const cause = expected(error, FakeNodesError).message;
    return interrupt?.aborted ? INTERRUPTED : cause;
  } finally {
    clearInterval(timer);
  }
}
