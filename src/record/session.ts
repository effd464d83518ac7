import { DEPLOYMENTS, JOBS, NODES, PODS, resourceId, STATEFUL_SETS } from '../api/resource.js';
import { versionHas } from '../api/versions.js';
import { parseTrack } from '../api/wait-condition.js';
import { COMPONENTS } from '../cluster/components/components.js';
import { parseScrapeTarget } from '../config/controller-schema.js';
import { ClusterError, expected, FakeNodesError, InputError, INTERRUPTED } from '../errors.js';
import { serverVersion } from '../kube/discovery.js';
import { Connection } from '../kube/http/connection.js';
import { message, option, type Warn } from '../message.js';
import { observe, type Until, type View, type WatchStatus } from '../observe/observe.js';
import { resolveTracks, type Tracked } from '../observe/tracked.js';
import type { Fold } from '../observe/transition.js';
import { type Criteria, resultHeader } from '../results/expectations.js';
import { checkRecordingCriteria, judgeRecording } from '../results/recording/expect.js';
import {
  type Growth,
  type Recording,
  RECORDING_FORMAT,
  type RecordingProgress,
  type StepMetrics,
} from '../results/recording/format.js';
import type { PathNames } from '../results/recording/paths.js';
import { ActiveRecording, type StepTitle } from './active-recording.js';
import { withHealthLog } from './health-log.js';
import type { PodFilter } from './metrics/observed-cluster.js';
import { Replicas } from './metrics/replicas.js';
import type { StepResult } from './metrics/step-result.js';
import { Recorder } from './recorder.js';
import { MeasuredProcess } from './usage/measured-process.js';
import { type UsageOptions, withUsageMeter } from './usage/usage.js';

export interface SessionHooks {
  /** Called a few times a second. */
  onProgress?: (progress: RecordingProgress) => void;
  /** Gets each line that a command of the user's prints. */
  onOutput?: (line: string) => void;
}

/** What `record` and `play` share. */
export interface SessionOptions extends PodFilter, Criteria, SessionHooks, UsageOptions {
  /** Objects to time until a state, each as `RESOURCE:STATE`. */
  track?: string[];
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
  /** Logs the work as a step. A step with a name gets metrics of its own, which are returned too. */
  step: (step: StepTitle, work: () => Promise<StepResult | undefined>) => Promise<StepMetrics | undefined>;
  /** Makes this the recording's `growth`. */
  setGrowth: (growth: Growth) => void;
}

export interface RecordedWork {
  /** Whether pods outside the recorded namespace must be seen too. */
  seesAllPods?: boolean;
  folds?: Fold[];
  /** Objects to time, beside those that the options name. */
  tracked?: Tracked[];
  /** The programs that the caller has started, and samples. */
  controllers?: MeasuredProcess[];
  /** Does the work. A `FakeNodesError` that it throws becomes the recording's `stopped`. */
  perform: (session: Session) => Promise<void>;
}

const PROGRESS_MS = 250;
const CATCH_UP_MS = 60_000;

/** The names that the paths of a recording can have: those that these options give, and a scenario's own. */
export function pathNamesOf(
  { by = [], scrape = [], track = [] }: Pick<SessionOptions, 'by' | 'scrape' | 'track'>,
  { steps = [], processes = [], objects = [], hasGrowth }: Partial<PathNames> = {},
): PathNames {
  return {
    by,
    steps,
    processes: [...processes, ...scrape.map((text) => parseScrapeTarget(text).name), ...COMPONENTS],
    objects: objects === 'any' ? objects : [...objects, ...track.map((text) => parseTrack(text).resource)],
    hasGrowth,
  };
}

/** Refuses options that are wrong whatever the cluster holds. `own` are the names that a scenario gives. */
export function checkSession(options: SessionOptions, own?: Partial<PathNames>): void {
  const names = pathNamesOf(options, own);
  const taken = names.by.find((label) => label === 'namespace' || label === 'priorityClass');
  if (taken) throw new InputError(message`${option('by')} takes a label. Pods are always split by ${taken}`);
  const twice = names.processes?.find((name, index, all) => all.indexOf(name) < index);
  if (twice)
    throw new InputError(
      `two processes are named "${twice}". Those of the local cluster are ${COMPONENTS.join(', ')}`,
    );
  const tracks = [...new Set(options.track)].map((text) => parseTrack(text).resource);
  const again = tracks.find((name, index) => tracks.indexOf(name) < index);
  if (again) throw new InputError(`${again} is tracked with two states, but has one set of metrics`);
  checkRecordingCriteria(options, names, options.label);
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
  const asked = await resolveTracks({ connection, signal }, options.track ?? []);
  const isAsked = ({ resource }: Tracked): boolean =>
    asked.some((each) => resourceId(each.resource) === resourceId(resource));
  const tracked = [...asked, ...(script.tracked ?? []).filter((each) => !isAsked(each))];
  const controllers = [
    ...(script.controllers ?? []).map(({ name }) => name),
    ...(options.scrape ?? []).map((text) => parseScrapeTarget(text).name),
  ];
  const view: View = {
    tracked,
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
        settings: { namespace, selector, by, ...(controllers.length > 0 && { controllers }) },
      } as const;
      const tellsDisruptions = !versionHas(version, 'noDisruptionConditions');
      const metering = {
        by,
        seesNodes: watches.has(NODES),
        tellsDisruptions,
        tracked: tracked.map(({ name }) => name),
      };
      const { trouble, body, behind } = await withUsageMeter(
        connection,
        script.controllers ?? [],
        options,
        async (usage) => {
          const active = await ActiveRecording.begin(recorder, usage, metering);
          const [performed, spans] = await withHealthLog(connection, onWarning, async () => ({
            trouble: await perform(script, active, { signal: watching, until, watches }, options),
            body: await active.finish(watches.openGaps()),
          }));
          return {
            body: performed.body,
            trouble: performed.trouble ?? usage.findTrouble(),
            behind: spans.map(({ component, cause, since, until: end }) => ({
              component,
              cause,
              from: active.secondsAt(since),
              to: active.secondsAt(end),
            })),
          };
        },
      );
      // In a play the namespace is also where objects go, and so need not hold a pod.
      const isNarrowed = (selector ?? view.onlyNamespace) !== undefined;
      const isAboutPods = !options.expect?.length && tracked.length + controllers.length === 0;
      const isInVain = isNarrowed && body.unmeasured === 'no-pods' && isAboutPods;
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
    const end = await active.beginStep(entry);
    let outcome: StepResult | undefined;
    try {
      outcome = await work();
      if (isMeasured) await catchUp();
    } catch (error) {
      await end(outcome);
      throw error;
    }
    return end(outcome);
  };
  const setGrowth = (growth: Growth): void => void (active.growth = growth);
  const timer = onProgress && setInterval(() => onProgress(active.progress()), PROGRESS_MS);
  try {
    await script.perform({ signal, until, catchUp, step, setGrowth, replicas: active.replicas });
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
