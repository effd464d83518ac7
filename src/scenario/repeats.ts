import { basename } from 'node:path';
import pLimit from 'p-limit';
import { withTemporaryCluster } from '../cluster/cluster.js';
import { kubeconfigOf } from '../cluster/paths.js';
import { withRuntime } from '../cluster/runtime/choice.js';
import { checkSchedulerConfig } from '../cluster/scheduler/check.js';
import { schedulerOf } from '../cluster/scheduler/config.js';
import { type ClusterSettings, forTemporaryCluster } from '../cluster/state.js';
import { parseAssignment } from '../config/fleet/overrides.js';
import { emptyConfig } from '../config/load.js';
import { readSchedulerConfig } from '../config/scheduler.js';
import { ClusterError, InputError, INTERRUPTED } from '../errors.js';
import type { Connect } from '../kube/http/connection.js';
import { combinations, type Fields, groupBy } from '../maps.js';
import { message, option, warningOnce } from '../message.js';
import type { Recording } from '../results/recording/format.js';
import type { Plan } from './plan.js';
import { checkPlan, playScenario, type ScenarioRunOptions } from './play.js';

export interface NewClusterOptions extends ScenarioRunOptions {
  /** Connects to a cluster, given the path of its kubeconfig. */
  connectTo: (kubeconfig: string) => Connect;
}

export interface RepeatOptions extends NewClusterOptions {
  /** Files with a KubeSchedulerConfiguration each. With none, the settings alone are tried. */
  schedulerConfigs: string[];
  /** The number of runs with each config. */
  runs?: number;
}

export interface RepeatedRuns {
  recordings: Recording[];
  /** Why some runs were not made, if they were not. */
  stopped?: string;
}

/** A scenario as it is planned with some values. With only one, it needs no label. */
export interface LabelledPlan {
  label?: string;
  plan: Plan;
}

/** Values to compare: a path under `values`, and what it is in each variant. */
export type ComparedValues = [path: string, values: string[]];

const MAX_VARIANTS = 50;

/** Plans a scenario for each combination of the compared values, which `planWith` is to lay over any others. */
export async function planVariants(
  compared: ComparedValues[],
  planWith: (assignments: Fields[]) => Promise<Plan>,
): Promise<LabelledPlan[]> {
  const choices = [...groupBy(compared, ([path]) => path)].map(([path, given]) =>
    [...new Set(given.flatMap(([, values]) => values))].map((value) => `${path}=${value}`),
  );
  const single = choices.find((texts) => texts.length < 2);
  if (single)
    throw new InputError(message`${option('compare', single[0])} needs two values or more to compare`);
  if (choices.reduce((count, { length }) => count * length, 1) > MAX_VARIANTS)
    throw new InputError(`these values give more than the limit of ${MAX_VARIANTS} combinations`);
  return pLimit(1).map(combinations(choices), async (texts) => ({
    label: texts.join(' ') || undefined,
    plan: await planWith(texts.map(parseAssignment)),
  }));
}

/** Plays once for each plan and config, in alternation so that a machine which slows favours none, each time on a new cluster. */
export async function playRepeatedly(plans: LabelledPlan[], given: RepeatOptions): Promise<RepeatedRuns> {
  const options = { ...given, onWarning: warningOnce(given.onWarning) };
  const { runs = 1, signal, onNotice, onWarning } = options;
  const starting = { signal, onWarning, onProgress: onNotice };
  const configs = await schedulerVariantsOf(options);
  const variants = plans.flatMap(({ label: values, plan }) =>
    configs.map(({ label: file, settings }) => ({
      label: [values, file].filter(Boolean).join(' ') || 'this scenario',
      ...{ plan, settings },
    })),
  );
  for (const { label, plan } of variants) checkPlan(plan, { ...options, label });
  for (const { settings } of configs) {
    if (!settings.scheduler) continue;
    const cluster = { name: 'play', settings: await withRuntime(settings, {}) };
    await checkSchedulerConfig(settings.scheduler, cluster, starting);
  }

  const recordings: Recording[] = [];
  try {
    for (let run = 1; run <= runs; run++) {
      for (const { label, plan, settings } of variants) {
        if (signal?.aborted) return { recordings, stopped: INTERRUPTED };
        onNotice?.(`Run ${run}/${runs} with ${label}.`);
        // Only the first start of a cluster reports its progress.
        const onProgress = recordings.length === 0 ? onNotice : undefined;
        recordings.push(await playOnNewCluster(plan, { ...options, label, settings }, onProgress));
      }
    }
    return { recordings };
  } catch (error) {
    if (recordings.length === 0 || !(error instanceof ClusterError)) throw error;
    return { recordings, stopped: signal?.aborted ? INTERRUPTED : error.message };
  }
}

/** Plays on a local cluster of its own, which is then deleted. `onProgress` is told of the cluster's start. */
export function playOnNewCluster(
  plan: Plan,
  options: NewClusterOptions,
  onProgress?: (line: string) => void,
): Promise<Recording> {
  const { settings, signal, onWarning } = options;
  checkPlan(plan, options);
  const [asked] = plan.ofExistingFleets;
  if (asked)
    throw new InputError(
      `${asked.place}: the fleet "${asked.fleet}" does not exist, since each run has a new cluster. Play once, or make the fleet a part of the play`,
    );
  const own = { ...settings, kwokctl: forTemporaryCluster(settings.kwokctl) };
  return withTemporaryCluster('play', own, { signal, onWarning, onProgress }, (cluster) =>
    // The cluster was made with the settings, and its end is the clean-up.
    playScenario(options.connectTo(kubeconfigOf(cluster)), plan, {
      ...options,
      settings: emptyConfig(),
      keep: true,
    }),
  );
}

async function schedulerVariantsOf(
  options: RepeatOptions,
): Promise<{ label?: string; settings: ClusterSettings }[]> {
  const { schedulerConfigs: files, settings } = options;
  const kwokctl = forTemporaryCluster(settings.kwokctl);
  const schedulers =
    files.length > 0 ? await Promise.all(files.map(readSchedulerConfig)) : [await schedulerOf(settings)];
  const labels = labelsOf(files);
  return schedulers.map((scheduler, index) => ({
    label: labels[index],
    settings: { ...settings, kwokctl, scheduler },
  }));
}

/** Each file's name, and more only where that would not tell them apart. */
export function labelsOf(files: string[]): string[] {
  const names = files.map((file) =>
    files.some((other) => other !== file && basename(other) === basename(file)) ? file : basename(file),
  );
  return names.map((name, index) => {
    const turn = names.slice(0, index + 1).filter((other) => other === name).length;
    return turn > 1 ? `${name} (${turn})` : name;
  });
}
