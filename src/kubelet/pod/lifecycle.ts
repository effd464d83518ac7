import { keyOf, type LiveNode, type LivePod } from '../../api/object.js';
import { parseSelector } from '../../api/selector.js';
import type { Container } from '../../api/status.js';
import type { KubeletSettings, PodSettings } from '../../config/kubelet-settings.js';
import { type Lifecycle, type LifecycleRule, parseShare, parseSpan } from '../../config/lifecycle-schema.js';
import { unlessInvalid } from '../../errors.js';
import { fleetOf } from '../../fleet/labels.js';
import { mapValues } from '../../maps.js';
import { seededFraction } from '../../random.js';
import type { Distribution } from '../../stats/distributions.js';
import { duration } from '../../yaml/scalars.js';

export interface Exit {
  exitCode: number;
  reason: string;
}

/** The timings of one run of a pod's containers. Times are milliseconds, and may be infinite. */
export interface PodTimings {
  startDelay: number;
  /** The time from a container's start until it is ready. */
  readyDelay: (container: Container) => number;
  runTime: number;
  terminationDelay: number;
  exit: Exit;
  requiresMounts: boolean;
  /** Whether the pod runs even where its node has no room for it. */
  isAlwaysAdmitted?: boolean;
}

export const SUCCESS: Exit = { exitCode: 0, reason: 'Completed' };

const RUN_TIME_ANNOTATION = 'pod-complete.stage.kwok.x-k8s.io/delay';
const HOOK_ANNOTATION = 'helm.sh/hook';
const JOB_RUN_TIME_MS = 1000;

/** Returns a function that finds what `compile` made of the first rule that matches a pod. */
export function compileRules<T>(
  rules: LifecycleRule[],
  compile: (rule: LifecycleRule) => T,
): (pod: LivePod) => T | undefined {
  const compiled = rules.map((rule) => ({
    namespaces: rule.namespaces,
    matches: parseSelector(rule.selector ?? ''),
    outcome: compile(rule),
  }));
  return ({ metadata: { labels, namespace = '' } }) =>
    compiled.find(({ namespaces, matches }) => (namespaces?.includes(namespace) ?? true) && matches(labels))
      ?.outcome;
}

/** Compiles a function of a pod once for the kubelet's settings and once for each fleet that has its own, and picks by the pod. */
export function compileByFleet<Rest extends unknown[], T>(
  settings: KubeletSettings,
  nodes: ReadonlyMap<string, LiveNode>,
  compile: (own: PodSettings) => (pod: LivePod, ...rest: Rest) => T,
): (pod: LivePod, ...rest: Rest) => T {
  const usual = compile(settings);
  const fleets = new Map<unknown, typeof usual>(
    Object.entries(mapValues(settings.byFleet ?? {}, (own) => compile({ ...settings, ...own }))),
  );
  if (fleets.size === 0) return usual;
  return (pod, ...rest) => {
    const node = nodes.get(pod.spec?.nodeName ?? '');
    return (fleets.get(fleetOf(pod.metadata)) ?? fleets.get(node && fleetOf(node.metadata)) ?? usual)(
      pod,
      ...rest,
    );
  };
}

/** Returns a function that finds each pod's timings, by the settings of its fleet. */
export function compileTimings(
  settings: KubeletSettings,
  nodes: ReadonlyMap<string, LiveNode>,
): (pod: LivePod) => PodTimings {
  return compileByFleet(settings, nodes, ({ lifecycle, admitAll }) => compileLifecycle(lifecycle, admitAll));
}

/** A pod's timings depend on the seed, its name and how often it has restarted, so a restart of `run` changes nothing. */
export function compileLifecycle(
  { seed = 0, rules }: Lifecycle = { rules: [] },
  isAlwaysAdmitted?: boolean,
): (pod: LivePod) => PodTimings {
  const spanOf = (span?: string): Distribution | undefined =>
    span === undefined || span === 'probes' ? undefined : parseSpan(span);
  const ruleOf = compileRules(rules, ({ failure, ...rule }) => ({
    startDelay: spanOf(rule.startDelay),
    readyDelay: spanOf(rule.readyDelay),
    runTime: spanOf(rule.runTime),
    terminationDelay: spanOf(rule.terminationDelay),
    ignoresProbes: rule.probes === false,
    requiresMounts: rule.requireMounts,
    failure: failure && {
      share: parseShare(failure.share),
      exitCode: failure.exitCode ?? 1,
      reason: failure.reason ?? 'Error',
    },
  }));

  return (pod) => {
    const { metadata } = pod;
    const rule = ruleOf(pod);
    const chance = (what: string): number => seededFraction(seed, keyOf(metadata), restartsOf(pod), what);
    const draw = (what: 'startDelay' | 'readyDelay' | 'runTime' | 'terminationDelay'): number | undefined =>
      rule?.[what]?.([seed, keyOf(metadata), restartsOf(pod), what].join('\n'));
    const failure = rule?.failure && chance('failure') < rule.failure.share ? rule.failure : undefined;
    // A pod that is to fail has to end, whoever owns it.
    const ends = failure !== undefined || isTask(pod);
    // kwok reads the annotation only on the pods of Jobs. A pod that always restarts would crash in a loop.
    const annotated = alwaysRestarts(pod) ? undefined : annotatedRunTime(pod);
    return {
      startDelay: draw('startDelay') ?? 0,
      readyDelay: (container) =>
        draw('readyDelay') ?? (rule?.ignoresProbes ? 0 : probeDelayOf(container, chance)),
      runTime: annotated ?? draw('runTime') ?? (ends ? JOB_RUN_TIME_MS : Infinity),
      terminationDelay: draw('terminationDelay') ?? 0,
      exit: failure ? { exitCode: failure.exitCode, reason: failure.reason } : SUCCESS,
      requiresMounts: rule?.requiresMounts ?? false,
      isAlwaysAdmitted,
    };
  };
}

function restartsOf(pod: LivePod): number {
  return pod.status?.containerStatuses?.[0]?.restartCount ?? 0;
}

export function alwaysRestarts({ spec }: LivePod): boolean {
  return (spec?.restartPolicy ?? 'Always') === 'Always';
}

/** Whether someone waits for the pod to end: a Job, or Helm for a test or any other hook. */
function isTask(pod: LivePod): boolean {
  const { ownerReferences = [], annotations = {} } = pod.metadata;
  return (
    ownerReferences.some(({ kind }) => kind === 'Job') ||
    (HOOK_ANNOTATION in annotations && !alwaysRestarts(pod))
  );
}

/**
 * The time from a container's start until it is ready, if each probe succeeds at its first try.
 * A probe runs on a ticker that began before the container did, so its first try comes at some point of a period.
 */
function probeDelayOf(
  { name, startupProbe, readinessProbe }: Container,
  chance: (what: string) => number,
): number {
  const firstTry = ({ initialDelaySeconds = 0, periodSeconds = 10 }: Probe): number =>
    initialDelaySeconds + chance(`probe ${name}`) * periodSeconds;
  const started = startupProbe ? firstTry(startupProbe) : 0;
  if (!readinessProbe) return 1000 * started;
  const { initialDelaySeconds = 0, periodSeconds = 10, successThreshold = 1 } = readinessProbe;
  // A kubelet tries a readiness probe as soon as the container has started, if its initial delay allows that.
  const firstSuccess = initialDelaySeconds <= started ? started : firstTry(readinessProbe);
  return 1000 * (firstSuccess + (successThreshold - 1) * periodSeconds);
}

type Probe = NonNullable<Container['readinessProbe']>;

/** What is wrong with the pod's run-time annotation, if anything. */
export function annotationProblem(pod: LivePod): string | undefined {
  const isBroken =
    pod.metadata.annotations?.[RUN_TIME_ANNOTATION] !== undefined && annotatedRunTime(pod) === undefined;
  return isBroken ? `${RUN_TIME_ANNOTATION} is not a duration such as 30s, and is ignored` : undefined;
}

function annotatedRunTime({ metadata }: LivePod): number | undefined {
  const text = metadata.annotations?.[RUN_TIME_ANNOTATION];
  return text === undefined ? undefined : unlessInvalid(() => duration(text));
}
