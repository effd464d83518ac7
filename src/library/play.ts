import { basename } from 'node:path';
import * as z from 'zod';
import { applyOverrides } from '../config/fleet/overrides.js';
import type { Config } from '../config/load.js';
import { PLAY_SIDE_EFFECTS, type PlaySideEffect } from '../config/side-effects.js';
import { InputError } from '../errors.js';
import { connectTo } from '../kube/http/connection.js';
import { deepMerge, type Fields, isFields } from '../maps.js';
import { warningOnce } from '../message.js';
import { type Recording, RECORDING_FORMAT } from '../results/recording/format.js';
import type { ScenarioRunOptions } from '../scenario/play.js';
import {
  type ComparedValues,
  fleetFor,
  type Plan,
  planScenario,
  planVariants,
  playRepeatedly,
  playScenario,
} from '../scenario/scenario.js';
import { inlineDocument } from '../yaml/document.js';
import { oneOf, repeatNumber } from '../yaml/scalars.js';
import { text, validate } from '../yaml/schema.js';
import { configOf, type ConfigOptions, KUBELET_RULES, type KubeletOptions } from './config.js';
import type { ScenarioSpecDefinition } from './definitions.js';
import { documentOf, type Fleet, type FleetDefinition, internalsOf, isFleet } from './fleet.js';
import type { ReadOptions } from './option-rules.js';
import * as rules from './option-rules.js';
import { type ClusterOptions, consentOf, type ConsentOptions } from './options.js';
import { readOptions } from './read-options.js';
import { MEASURE_RULES, type MeasureOptions, requireMet } from './record.js';
import { criteriaOf } from './report.js';

/** The `spec` of a Scenario, with what else a file of it could hold. Paths are relative to the working directory. */
export interface ScenarioDefinition extends ScenarioSpecDefinition, ConfigOptions {
  /** The name of what the steps make, if there is no fleet. Default: `scenario`. */
  name?: string;
  /** The fleet to create before the steps: a definition, or what `defineFleet` or `loadFleet` gave. */
  fleet?: FleetDefinition | Fleet;
}

interface ScenarioOptions extends MeasureOptions, KubeletOptions {
  /** Total nodes. The node groups are scaled in proportion. */
  count?: number;
  /** Total pods. The pod groups are scaled in proportion. */
  pods?: number;
  /** Values for the templates and the controllers, like `--set`. */
  values?: Record<string, unknown>;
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
  /** Values to compare, like `--compare`. With `{ idle: ['10s', '5m'] }`, the scenario is played with each as `values.idle`. */
  compare?: Record<string, (string | number | boolean)[]>;
  /** The number of runs with each config. Default: 1. */
  runs?: number;
}

const SCENARIO_RULES = {
  ...{ ...MEASURE_RULES, ...KUBELET_RULES, ...rules.RATE },
  count: rules.COUNT,
  pods: rules.COUNT,
  values: rules.OBJECT,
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
  compare: {
    read: (value: unknown): ComparedValues[] =>
      Object.entries(validate(z.record(z.string(), z.array(text)), inlineDocument(value, 'the value'))),
  },
};

/**
 * Creates a scenario's fleet, records while it plays the steps, and cleans up, like `fake-nodes play`.
 * @param scenario A definition, or files with a Scenario and its Fleet.
 * @throws {@link RecordingError} if a step fails, or an expectation is missed.
 */
export async function play(
  scenario: ScenarioDefinition | string | string[],
  given: PlayOptions = {},
): Promise<Recording> {
  const options = await readOptions('play', given, PLAY_RULES);
  const [planWith, shared] = await prepare(scenario, options);
  const plan = await planWith([]);
  const label = options.schedulerConfig && basename(options.schedulerConfig);
  return requireMet(await playScenario(connectTo(options), plan, { ...shared, label }), options);
}

/**
 * Plays once for each scheduler config and each compared value, `runs` times in alternation, each on a new local cluster. `report` tells what differs.
 * @throws {@link RecordingError} if a step fails, or an expectation is missed, in any run.
 */
export async function compareSchedulers(
  scenario: ScenarioDefinition | string | string[],
  given: CompareOptions,
): Promise<Recording[]> {
  const options = await readOptions('compareSchedulers', given, COMPARE_RULES);
  const [planWith, shared] = await prepare(scenario, options);
  const { recordings, stopped } = await playRepeatedly(await planVariants(options.compare ?? [], planWith), {
    ...{ ...shared, schedulerConfigs: options.schedulerConfigs ?? [] },
    connectTo: (kubeconfig) => connectTo({ kubeconfig, namespace: options.namespace }),
  });
  return requireMet(recordings, options, stopped);
}

async function prepare(
  given: ScenarioDefinition | string | string[],
  options: ReadOptions<PlayOptions, typeof PLAY_RULES>,
): Promise<[planWith: (assignments: Fields[]) => Promise<Plan>, ScenarioRunOptions]> {
  const files = typeof given === 'string' || Array.isArray(given) ? [given].flat() : undefined;
  const settings = await (files
    ? configOf({ ...options, config: files })
    : configOfDefinition(given, options));
  const { scenario } = settings;
  if (!scenario) throw new InputError(`found no Scenario document in ${String(files?.join(', '))}`);
  const { count, pods, by, track, scrape } = options;
  const warn = warningOnce(options.onWarning);
  const planWith = async (assignments: Fields[]): Promise<Plan> => {
    const values = assignments.reduce<Fields | undefined>(
      (all = {}, each) => deepMerge(all, each),
      options.values,
    );
    const spec = await applyOverrides(settings.fleet ?? fleetFor(scenario), { count, pods, values });
    const plan = await planScenario(scenario, spec, { by, track, scrape, values });
    for (const warning of plan.warnings) warn(warning);
    return plan;
  };
  return [
    planWith,
    { ...options, ...(await criteriaOf(RECORDING_FORMAT, options)), ...consentOf(options), settings },
  ];
}

async function configOfDefinition(
  given: unknown,
  options: ReadOptions<PlayOptions, typeof PLAY_RULES>,
): Promise<Config> {
  if (!isFields(given)) throw new InputError('expected a scenario, as an object or as the path of its file');
  if ('apiVersion' in given)
    throw new InputError(
      'expected the spec of a Scenario, such as { fleet, steps }, with no apiVersion and kind around it',
    );
  const { fleet, config = [], lifecycle, ...spec } = given as Partial<ScenarioDefinition>;
  const loaded = fleet && isFleet(fleet) ? internalsOf(fleet) : undefined;
  if (loaded?.built.shard) throw new InputError('a play needs the whole fleet, and this is one shard of it');
  const documents = [
    ...(fleet && !loaded ? [documentOf('Fleet', fleet, 'fleet')] : []),
    documentOf('Scenario', spec, 'scenario'),
  ];
  // A fleet's own files come first, for the settings that they hold beside it.
  const files = [...(loaded?.files ?? []), ...[config].flat()];
  const settings = await configOf({ ...options, config: files, lifecycle, documents });
  return loaded ? { ...settings, fleet: loaded.spec } : settings;
}
