import { basename } from 'node:path';
import { applyOverrides } from '../config/fleet/overrides.js';
import { PLAY_SIDE_EFFECTS, type PlaySideEffect } from '../config/side-effects.js';
import { InputError } from '../errors.js';
import { connectTo } from '../kube/http/connection.js';
import { type Recording, RECORDING_FORMAT } from '../results/recording/format.js';
import type { ScenarioRunOptions } from '../scenario/play.js';
import { fleetFor, type Plan, planScenario, playRepeatedly, playScenario } from '../scenario/scenario.js';
import { oneOf, repeatNumber } from '../yaml/scalars.js';
import { configOf, KUBELET_RULES, type KubeletOptions } from './config.js';
import type { ReadOptions } from './option-rules.js';
import * as rules from './option-rules.js';
import { type ClusterOptions, consentOf, type ConsentOptions } from './options.js';
import { readOptions } from './read-options.js';
import { MEASURE_RULES, type MeasureOptions, requireMet } from './record.js';
import { criteriaOf } from './report.js';

interface ScenarioOptions extends MeasureOptions, KubeletOptions {
  /** Total nodes. The node groups are scaled in proportion. */
  count?: number;
  /** Total pods. The pod groups are scaled in proportion. */
  pods?: number;
  /** The most requests in flight. Default: 64. */
  concurrency?: number;
  /** The most writes in a second, for each step. Default: no limit. */
  rate?: number;
  /** How long the fleet may take to be ready (default: five minutes), and each controller (default: one minute). */
  timeoutMs?: number;
}

export interface PlayOptions extends ClusterOptions, ScenarioOptions, ConsentOptions<PlaySideEffect> {
  /** A file with a KubeSchedulerConfiguration, for a local cluster. */
  schedulerConfig?: string;
  /** Leave what the play made in the cluster. */
  keep?: boolean;
}

export interface CompareOptions extends ScenarioOptions, Pick<ConsentOptions, 'allow'> {
  /** Files with a KubeSchedulerConfiguration each. With none, the scenario is repeated as it is. */
  schedulerConfigs?: string[];
  /** The number of runs with each config. Default: 1. */
  runs?: number;
}

const SCENARIO_RULES = {
  ...{ ...MEASURE_RULES, ...KUBELET_RULES, ...rules.RATE },
  count: rules.COUNT,
  pods: rules.COUNT,
  timeoutMs: rules.MILLISECONDS,
  allow: rules.oneOrListOf(rules.textOf(oneOf(PLAY_SIDE_EFFECTS))),
};
const PLAY_RULES = {
  ...rules.CLUSTER,
  ...rules.CONSENT,
  ...SCENARIO_RULES,
  schedulerConfig: rules.TEXT,
  keep: rules.SWITCH,
};
const COMPARE_RULES = {
  ...SCENARIO_RULES,
  schedulerConfigs: rules.listOf(rules.textOf(String)),
  runs: rules.numberOf(repeatNumber),
};

/**
 * Creates the Fleet of these files, records while it plays their Scenario, and cleans up, like `fake-nodes play`.
 * @throws {@link RecordingError} if a step fails, or an expectation is missed.
 */
export async function play(files: string | string[], given: PlayOptions = {}): Promise<Recording> {
  const options = await readOptions('play', given, PLAY_RULES);
  const [plan, shared] = await prepare(files, options);
  const label = options.schedulerConfig && basename(options.schedulerConfig);
  return requireMet(await playScenario(connectTo(options), plan, { ...shared, label }), options);
}

/**
 * Plays once for each config, `runs` times in alternation, each on a new local cluster. `report` tells what differs.
 * @throws {@link RecordingError} if a step fails, or an expectation is missed, in any run.
 */
export async function compareSchedulers(
  files: string | string[],
  given: CompareOptions,
): Promise<Recording[]> {
  const options = await readOptions('compareSchedulers', given, COMPARE_RULES);

  const [plan, shared] = await prepare(files, options);
  const { recordings, stopped } = await playRepeatedly(plan, {
    ...{ ...shared, schedulerConfigs: options.schedulerConfigs ?? [] },
    connectTo: (kubeconfig) => connectTo({ kubeconfig, namespace: options.namespace }),
  });
  return requireMet(recordings, options, stopped);
}

async function prepare(
  files: string | string[],
  options: ReadOptions<PlayOptions, typeof PLAY_RULES>,
): Promise<[Plan, ScenarioRunOptions]> {
  const settings = await configOf({ ...options, config: [files].flat() });
  const { scenario } = settings;
  if (!scenario) throw new InputError(`found no Scenario document in ${[files].flat().join(', ')}`);
  const spec = await applyOverrides(settings.fleet ?? fleetFor(scenario), {
    count: options.count,
    pods: options.pods,
  });
  const { by, track, scrape } = options;
  const plan = await planScenario(scenario, spec, { by, track, scrape });
  for (const warning of plan.warnings) options.onWarning?.(warning);
  return [
    plan,
    { ...options, ...(await criteriaOf(RECORDING_FORMAT, options)), ...consentOf(options), settings },
  ];
}
