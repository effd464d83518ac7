import { basename } from 'node:path';
import { applyOverrides } from '../config/fleet/overrides.js';
import { objectCount } from '../config/fleet/schema.js';
import { PLAY_SIDE_EFFECTS, type PlaySideEffect } from '../config/side-effects.js';
import { InputError } from '../errors.js';
import type { Recording } from '../results/recording/format.js';
import {
  fleetFor,
  type Plan,
  planScenario,
  type ScenarioRunOptions as Settings,
  playScenario,
  playRepeatedly,
} from '../scenario/scenario.js';
import { repeatNumber } from '../yaml/scalars.js';
import { configOf, KUBELET_RULES, type KubeletOptions } from './config.js';
import { begin, listOf, NUMBER, type Rules, SWITCH, TEXT } from './option-rules.js';
import {
  checked,
  CLUSTER_RULES,
  type ClusterOptions,
  connectWith,
  CONSENT_RULES,
  consentOf,
  type ConsentOptions,
  milliseconds,
  writeOptions,
} from './options.js';
import { MEASURE_RULES, type MeasureOptions, requireMet } from './record.js';
import { sessionOptions } from './session.js';

interface ScenarioOptions extends MeasureOptions, KubeletOptions {
  /** Total nodes. The node groups are scaled in proportion. */
  count?: number;
  /** Total pods. The pod groups are scaled in proportion. */
  pods?: number;
  /** The most requests in flight. Default: 64. */
  concurrency?: number;
  /** The most writes in a second, for each step. Default: no limit. */
  rate?: number;
  /** How long the fleet may take to be ready, before the steps. Default: five minutes. */
  timeoutMs?: number;
}

export interface PlayOptions extends ClusterOptions, ScenarioOptions, ConsentOptions<PlaySideEffect> {
  /** A file with a KubeSchedulerConfiguration, for a local cluster. */
  schedulerConfig?: string;
  /** Leave what the play made in the cluster. */
  keep?: boolean;
}

export interface CompareOptions extends ScenarioOptions, Pick<ConsentOptions, 'allow'> {
  /** Files with a KubeSchedulerConfiguration each. */
  schedulerConfigs: string[];
  /** Of each. Default: 1. */
  runs?: number;
}

const SCENARIO_RULES: Rules<ScenarioOptions> = {
  ...MEASURE_RULES,
  ...KUBELET_RULES,
  count: NUMBER,
  pods: NUMBER,
  concurrency: NUMBER,
  rate: NUMBER,
  timeoutMs: NUMBER,
};
const PLAY_RULES: Rules<PlayOptions> = {
  ...CLUSTER_RULES,
  ...SCENARIO_RULES,
  ...CONSENT_RULES,
  schedulerConfig: TEXT,
  keep: SWITCH,
};
const COMPARE_RULES: Rules<CompareOptions> = {
  ...SCENARIO_RULES,
  allow: CONSENT_RULES.allow,
  schedulerConfigs: listOf(TEXT),
  runs: NUMBER,
};

/**
 * Creates the Fleet of these files, records while it plays their Scenario, and cleans up, like `fake-nodes play`.
 * @throws {@link RecordingError} if a step fails, or an expectation is missed.
 */
export async function play(files: string | string[], options: PlayOptions = {}): Promise<Recording> {
  await begin('play', options, PLAY_RULES);
  const { schedulerConfig, keep } = options;
  const { plan, shared } = await prepare(files, options);
  const played = await playScenario(connectWith(options), plan, {
    ...shared,
    keep,
  });
  const recording = schedulerConfig === undefined ? played : { ...played, label: basename(schedulerConfig) };
  requireMet([recording]);
  return recording;
}

/**
 * Plays once for each config, `runs` times in alternation, each on a new local cluster. `report` tells what differs.
 * @throws {@link RecordingError} if a step fails, or an expectation is missed, in any run.
 */
export async function compareSchedulers(
  files: string | string[],
  options: CompareOptions,
): Promise<Recording[]> {
  await begin('compareSchedulers', options, COMPARE_RULES);
  const runs = checked('runs', options.runs, repeatNumber);
  const { plan, shared } = await prepare(files, options);
  const { recordings, stopped } = await playRepeatedly(plan, {
    ...{ ...shared, runs },
    schedulerConfigs: options.schedulerConfigs,
    connectTo: (kubeconfig) => connectWith({ kubeconfig, namespace: options.namespace }),
  });
  requireMet(recordings, stopped);
  return recordings;
}

async function prepare(
  files: string | string[],
  options: PlayOptions,
): Promise<{ plan: Plan; shared: Settings }> {
  const { onWarning } = options;
  const session = sessionOptions(options);
  const settings = await configOf({ ...options, config: files });
  const { scenario } = settings;
  if (!scenario) throw new InputError(`found no Scenario document in ${[files].flat().join(', ')}`);
  const spec = await applyOverrides(settings.fleet ?? fleetFor(scenario), {
    count: checked('count', options.count, objectCount),
    pods: checked('pods', options.pods, objectCount),
  });
  const plan = await planScenario(scenario, spec, { by: session.by });
  for (const warning of plan.warnings) onWarning?.(warning);
  const { concurrency, rate } = writeOptions({ concurrency: options.concurrency, rate: options.rate });
  const timeoutMs = checked('timeoutMs', options.timeoutMs, milliseconds);
  return {
    plan,
    shared: { ...session, ...consentOf(options, PLAY_SIDE_EFFECTS), settings, concurrency, rate, timeoutMs },
  };
}
