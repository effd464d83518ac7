import * as z from 'zod';
import { controllerSchema } from '../config/controller-schema.js';
import { parseExpectation } from '../config/expectation.js';
import { objectCount, objectSize } from '../config/fleet/schema.js';
import { connectTo } from '../kube/http/connection.js';
import type { SessionHooks } from '../record/session.js';
import { type Recording, RECORDING_FORMAT } from '../results/recording/format.js';
import { describeProfile, planScenario, playOnNewCluster } from '../scenario/scenario.js';
import { inlineDocument } from '../yaml/document.js';
import { checkedBy } from '../yaml/scalars.js';
import { scalar, text, validate } from '../yaml/schema.js';
import { CONFIG_RULES, configOf, KUBELET_RULES, type KubeletOptions } from './config.js';
import type { ScenarioController } from './definitions.js';
import * as rules from './option-rules.js';
import type { CommonOptions, ConsentOptions } from './options.js';
import { readOptions } from './read-options.js';
import { MEASURE_RULES, requireMet } from './record.js';
import { criteriaOf, RESULT_RULES, type ResultOptions } from './report.js';

export interface ProfileOptions
  extends
    CommonOptions,
    ResultOptions,
    KubeletOptions,
    Pick<SessionHooks, 'onProgress'>,
    Pick<ConsentOptions, 'allow'> {
  /** The numbers of pods to measure at. Default: 1,000, 3,000 and 10,000. */
  pods?: number | number[];
  /** The number of nodes, or several to measure at. Default: as many as the pods need. */
  count?: number | number[];
  /** A group of the config, and the sizes to measure at. */
  grow?: { group: string; counts: number[] };
  /** Files with a Fleet, and with settings for the cluster. */
  config?: string | string[];
  /** The size of each pod and node as stored. Default: the config's, or `10Ki`. */
  size?: string;
  /** Stop at the first size at which this expectation holds. */
  until?: string;
  /** Time objects until a state, as in `databases.example.com:condition=Ready`. */
  track?: string | string[];
  /** The most requests in flight. Default: 64. */
  concurrency?: number;
  /** The most writes in a second. Default: no limit. */
  rate?: number;
  /** How long the controller may take to be ready (default: one minute), and then the fleet (default: five minutes). */
  timeoutMs?: number;
  /** How long all the sizes together may take. Default: ten minutes for each wait. */
  growthTimeoutMs?: number;
}

/** An entry of a Scenario's `controllers`, in which `name` is optional. Paths are relative to the working directory. */
export interface ControllerDefinition extends Omit<ScenarioController, 'name'> {
  /** Its metrics are under `processes.NAME`. Default: the name of the program. */
  name?: string;
}

const RULES = {
  ...{ ...rules.COMMON, ...RESULT_RULES, ...KUBELET_RULES, ...rules.RATE },
  pods: rules.oneOrListOf(rules.COUNT),
  count: rules.oneOrListOf(rules.COUNT),
  grow: {
    read: (value: unknown) =>
      validate(
        z.strictObject({ group: text, counts: z.array(scalar(objectCount)).min(1) }),
        inlineDocument(value, 'the value'),
      ),
  },
  config: CONFIG_RULES.config,
  size: rules.textOf(objectSize),
  until: rules.textOf(checkedBy(parseExpectation)),
  track: MEASURE_RULES.track,
  timeoutMs: rules.MILLISECONDS,
  growthTimeoutMs: rules.MILLISECONDS,
  allow: rules.CONSENT.allow,
  onProgress: rules.CALLBACK,
};

/**
 * Measures a controller on a new local cluster while a group grows, like `fake-nodes profile`. The answer is the recording's `growth`.
 * @param controller The program and its arguments, or a definition with those in `run`.
 * @throws {@link RecordingError} if the controller fails, or an expectation is missed.
 */
export async function profile(
  controller: string[] | ControllerDefinition,
  given: ProfileOptions = {},
): Promise<Recording> {
  const options = await readOptions('profile', given, RULES);
  const fields = inlineDocument(Array.isArray(controller) ? { run: controller } : controller, 'controller');
  const settings = await configOf(options);
  const { spec, scenario } = await describeProfile(settings, {
    ...options,
    controller: validate(controllerSchema.partial({ name: true }), fields),
  });
  const plan = await planScenario(scenario, spec);
  for (const warning of plan.warnings) options.onWarning?.(warning);
  const recording = await playOnNewCluster(plan, {
    ...{ ...options, ...(await criteriaOf(RECORDING_FORMAT, options)), settings, track: undefined },
    connectTo: (kubeconfig) => connectTo({ kubeconfig }),
  });
  return requireMet(recording, options);
}
