import { lendCluster, localRunAt } from '../cluster/local-kubelet.js';
import type { ClusterSettings } from '../cluster/state.js';
import { chooseAddons, PORTABLE_ADDONS } from '../config/addons.js';
import { ClusterError } from '../errors.js';
import type { CheckedGroup } from '../fleet/check-group.js';
import { firstNodeOf, sizeOf } from '../fleet/fleet.js';
import { withChildEnvironment } from '../kube/config/child-environment.js';
import { type Connect, Connection } from '../kube/http/connection.js';
import { checkSession, recordWhile, type Session, type SessionOptions } from '../record/session.js';
import type { Recording } from '../results/recording/format.js';
import { withTasks } from '../tasks.js';
import { plural } from '../wording.js';
import { checkSideEffects, type Consent } from '../write/checks/checks.js';
import { createObjects, type CreateObjectsOptions } from '../write/create.js';
import { requireSuccess } from '../write/engine/tally.js';
import { waitForFleet } from '../write/wait.js';
import { warningOnce } from '../write/warning-once.js';
import { requireAbsent, cleanUp } from './clean-up.js';
import { DEFAULT_STEP_TIMEOUT_MS, performStep } from './execute.js';
import { kubeletsFor } from './kubelet.js';
import type { Plan } from './plan.js';
import type { StepContext } from './step.js';
import { WaitConditions } from './wait-conditions.js';

export interface ScenarioRunOptions
  extends SessionOptions, Consent, Pick<CreateObjectsOptions, 'concurrency' | 'rate'> {
  /** The settings that came with the scenario. A local cluster has them for as long as the play lasts. */
  settings: ClusterSettings;
  /** Leave all that was made, and the settings too. */
  keep?: boolean;
  /** How long the fleet may take to be ready. */
  timeoutMs?: number;
  /** The command that removes this fleet, for messages. */
  removalOf?: (fleet: string) => string;
  /** Gets a line when the work before or after the recording begins. */
  onNotice?: (line: string) => void;
}

/** Creates the fleet, records while it plays the steps, and deletes what it made. */
export async function playScenario(
  connect: Connect,
  plan: Plan,
  given: ScenarioRunOptions,
): Promise<Recording> {
  checkSession(given, plan.names);
  const options = { ...given, onWarning: warningOnce(given.onWarning) };
  const {
    keep,
    signal,
    removalOf = (fleet: string): string => `fake-nodes delete --name ${fleet}`,
  } = options;

  return connect(async (connection) => {
    if (!localRunAt(connection.target)) chooseAddons(options.settings.with, PORTABLE_ADDONS);
    const spared = await requireAbsent({ connection, signal }, plan.made, removalOf);
    await checkSideEffects({ connection, signal }, plan.made, options);
    const giveBack = await lendCluster(connection.target, options.settings);
    /** Says what is left, if anything is. */
    const leave = async (): Promise<string[]> => {
      if (keep) return [];
      options.onNotice?.('Deleting what the play made.');
      const { concurrency, rate, onWarning } = options;
      try {
        await cleanUp(connection, plan.made, spared, { concurrency, rate, onWarning }).finally(giveBack);
        return [];
      } catch (error) {
        if (!(error instanceof ClusterError)) throw error;
        return [
          `the clean-up failed: ${error.message}. Remove what is left: ${[...plan.made.keys()].map(removalOf).join(' && ')}`,
        ];
      }
    };

    const recording = await executePlan(connection, plan, options).catch(async (error: unknown) => {
      for (const trouble of await leave()) options.onWarning(trouble);
      throw error;
    });
    const stopped = [recording.stopped ?? [], await leave()].flat().join('. And ');
    const settings = { ...recording.settings, fleet: plan.spec.name, seed: plan.spec.seed };
    return { ...recording, settings, ...(stopped && { stopped }) };
  });
}

async function executePlan(
  connection: Connection,
  plan: Plan,
  options: ScenarioRunOptions,
): Promise<Recording> {
  const { concurrency, rate, onWarning, onOutput } = options;
  const writing = { concurrency, rate, onWarning };
  const conditions = new WaitConditions(plan.made.keys());
  let recording: Recording | undefined;
  try {
    return await withTasks(options.signal, async (kubelets) => {
      const attend = kubeletsFor(connection, options.settings, kubelets, options);
      await createInitialFleet(connection, plan, attend, { ...options, signal: kubelets.signal });
      const expect = [...plan.expect, ...(options.expect ?? [])];
      const perform = (session: Session): Promise<void> =>
        withChildEnvironment(connection, (env) =>
          withTasks(session.signal, async ({ signal, start }) => {
            const context: StepContext = {
              ...{ connection, signal, session, conditions, writing, attend },
              timeoutMs: DEFAULT_STEP_TIMEOUT_MS,
              commands: { env, onOutput },
              startInBackground: (work) => start(work(signal)),
            };
            for (const step of plan.steps) await performStep(step, context);
            await session.catchUp();
          }),
        );
      const script = { perform, folds: [conditions], seesAllPods: true };
      return (recording = await recordWhile(
        connection,
        { ...options, expect, signal: kubelets.signal },
        script,
      ));
    });
  } catch (error) {
    if (!recording || !(error instanceof ClusterError)) throw error;
    return { ...recording, stopped: `cannot play the kubelet: ${error.message}` };
  }
}

async function createInitialFleet(
  connection: Connection,
  { fleet, runsCommands }: Plan,
  attend: StepContext['attend'],
  options: ScenarioRunOptions,
): Promise<void> {
  const { concurrency, rate, timeoutMs, signal, onWarning } = options;
  const started = performance.now();
  options.onNotice?.(`Creating the fleet "${fleet.name}": ${plural(sizeOf(fleet.groups), 'object')}.`);
  const summary = await createObjects(connection, fleet, { concurrency, rate, signal, onWarning });
  requireSuccess(summary);
  const node = firstNodeOf(fleet);
  if (node !== undefined) await attend(fleet.name, node);
  // Their scheduler may be one that a step has yet to start.
  const groups = fleet.groups.filter((group) => !(runsCommands && namesScheduler(group)));
  requireSuccess({
    ...summary,
    ...(await waitForFleet(connection, { ...fleet, groups }, { started, timeoutMs, signal, onWarning })),
  });
}

function namesScheduler(group: CheckedGroup): boolean {
  const tried = group.varies ? group.count : Math.min(group.count, 1);
  for (let index = 0; index < tried && group.kind !== 'Node'; index++)
    if (/"schedulerName":"(?!(default-scheduler)?")/.test(JSON.stringify(group.objectAt(index)))) return true;
  return false;
}
