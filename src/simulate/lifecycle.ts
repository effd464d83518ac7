import { keyOf } from '../api/object.js';
import { parseSelector } from '../api/selector.js';
import type { LivePod } from '../api/wire.js';
import { type Lifecycle, parseShare, parseSpan } from '../config/lifecycle-schema.js';
import { InputError } from '../errors.js';
import { seededFraction } from '../random.js';
import { duration } from '../yaml/scalars.js';

export interface Exit {
  exitCode: number;
  reason: string;
}

/** The course of one run of a pod's containers. Times are milliseconds, and may be infinite. */
export interface Course {
  startDelay: number;
  runTime: number;
  terminationDelay: number;
  exit: Exit;
}

export const SUCCESS: Exit = { exitCode: 0, reason: 'Completed' };

const RUN_TIME_ANNOTATION = 'pod-complete.stage.kwok.x-k8s.io/delay';
const JOB_RUN_TIME_MS = 1000;

/** A pod's course depends on the seed, its name and how often it has restarted, so a restart of `run` changes nothing. */
export function compileLifecycle({ seed = 0, rules }: Lifecycle): (pod: LivePod) => Course {
  const compiled = rules.map(({ selector = '', startDelay, runTime, terminationDelay, failure }) => ({
    matches: parseSelector(selector),
    startDelay: startDelay === undefined ? undefined : parseSpan(startDelay),
    runTime: runTime === undefined ? undefined : parseSpan(runTime),
    terminationDelay: terminationDelay === undefined ? undefined : parseSpan(terminationDelay),
    failure: failure && {
      share: parseShare(failure.share),
      exitCode: failure.exitCode ?? 1,
      reason: failure.reason ?? 'Error',
    },
  }));

  return (pod) => {
    const { metadata } = pod;
    const rule = compiled.find(({ matches }) => matches(metadata.labels));
    const chance = (what: string): number => seededFraction(seed, keyOf(metadata), restartsOf(pod), what);
    const draw = (what: 'startDelay' | 'runTime' | 'terminationDelay'): number | undefined => {
      const [least, most] = rule?.[what] ?? [];
      return least === undefined || most === undefined || least === most
        ? least
        : least + chance(what) * (most - least);
    };
    const failure = rule?.failure && chance('failure') < rule.failure.share ? rule.failure : undefined;
    // A pod that is to fail has to end, whoever owns it.
    const ends =
      failure !== undefined || (metadata.ownerReferences?.some(({ kind }) => kind === 'Job') ?? false);
    // kwok heeds the annotation only on the pods of Jobs. One that always restarts would crash in a loop.
    const annotated = (pod.spec?.restartPolicy ?? 'Always') === 'Always' ? undefined : annotatedRunTime(pod);
    return {
      startDelay: draw('startDelay') ?? 0,
      runTime: annotated ?? draw('runTime') ?? (ends ? JOB_RUN_TIME_MS : Infinity),
      terminationDelay: draw('terminationDelay') ?? 0,
      exit: failure ? { exitCode: failure.exitCode, reason: failure.reason } : SUCCESS,
    };
  };
}

export function restartsOf(pod: LivePod): number {
  return pod.status?.containerStatuses?.[0]?.restartCount ?? 0;
}

/** What is wrong with the pod's run-time annotation, if anything. */
export function annotationProblem(pod: LivePod): string | undefined {
  const isBroken =
    pod.metadata.annotations?.[RUN_TIME_ANNOTATION] !== undefined && annotatedRunTime(pod) === undefined;
  return isBroken ? `${RUN_TIME_ANNOTATION} is not a duration such as 30s, and is ignored` : undefined;
}

function annotatedRunTime({ metadata }: LivePod): number | undefined {
  const text = metadata.annotations?.[RUN_TIME_ANNOTATION];
  try {
    return text === undefined ? undefined : duration(text);
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}
