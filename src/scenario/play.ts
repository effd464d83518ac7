import { adaptToGrowth } from '../cluster/adapt.js';
import { liveComponentsAt } from '../cluster/health.js';
import { schedulerOf } from '../cluster/scheduler/config.js';
import type { ClusterSettings } from '../cluster/state.js';
import { expected, ClusterError } from '../errors.js';
import { mostNodesOf, hasNodes, sizeOf } from '../fleet/fleet.js';
import type { CheckedGroup } from '../fleet/group.js';
import { withChildEnvironment } from '../kube/config/child-environment.js';
import { type Connect, Connection } from '../kube/http/connection.js';
import { checkKubeletRequest, ensureKubelet, type KubeletHandle } from '../kubelet/ensure.js';
import { formatCount, warningOnce, plural } from '../message.js';
import { checkSession, recordWhile, type Session, type SessionOptions } from '../record/session.js';
import type { Recording } from '../results/recording/format.js';
import { withTasks } from '../tasks.js';
import { createObjects, type CreateObjectsOptions } from '../write/create.js';
import { requireSuccess } from '../write/engine/tally.js';
import type { Progress } from '../write/engine/writer.js';
import {
  type TemporaryFleetOptions,
  checkTemporaryFleets,
  prepareCleanUp,
  removalCommandOf,
} from '../write/temporary-fleets.js';
import { type WaitOptions, STATUS_MS, waitForFleet } from '../write/wait.js';
import type { Plan } from './plan.js';
import { DEFAULT_STEP_TIMEOUT_MS, performStep, type StepContext } from './step.js';
import { WaitConditions } from './wait-conditions.js';

export interface ScenarioRunOptions
  extends
    SessionOptions,
    TemporaryFleetOptions,
    Pick<CreateObjectsOptions, 'concurrency' | 'rate'>,
    Pick<WaitOptions, 'onStatus'> {
  /** The settings that came with the scenario. A local cluster has them for as long as it has the play's fleet. */
  settings: ClusterSettings;
  /** Leave all that was made, and the settings too. */
  keep?: boolean;
  /** How long the fleet may take to be ready. */
  timeoutMs?: number;

  /** Gets a line when the work before or after the recording begins. */
  onNotice?: (line: string) => void;
}

/** The time that another kubelet gets to answer a new node with a lease. */
const ANSWER_MS = 1500;

/** Refuses options that could not judge this plan's recording. */
export function checkPlan({ expect, names }: Plan, options: SessionOptions): void {
  checkSession({ ...options, expect: [...expect, ...(options.expect ?? [])] }, names);
}

/** Creates the fleet, records while it plays the steps, and deletes what it made. */
export async function playScenario(
  connect: Connect,
  plan: Plan,
  given: ScenarioRunOptions,
): Promise<Recording> {
  checkPlan(plan, given);
  const options = { ...given, onWarning: warningOnce(given.onWarning) };
  const { keep, concurrency, rate, onWarning, onNotice } = options;
  const fleets = [...plan.made.keys()];
  const request = {
    fleet: plan.spec.name,
    hasNodes: hasNodes({ groups: [...plan.made.values()].flat() }),
    settings: { ...options.settings, scheduler: await schedulerOf(options.settings) },
    play: { fleets, keep, allowRealCluster: options.allow?.includes('stages') },
    onWarning,
  };

  return connect(async (connection) => {
    await checkKubeletRequest(connection.target, request);
    await checkTemporaryFleets(connection, plan.made, options);
    const cleanUp = await prepareCleanUp(connection, plan.made, {
      concurrency,
      rate,
      onWarning,
      onNotice,
      onProgress: showing('Deleting', options),
    });
    const mostNodes = [...plan.made.values()].reduce((sum, groups) => sum + mostNodesOf(groups), 0);
    if (mostNodes > 0) await adaptToGrowth({ connection, signal: options.signal }, mostNodes, options);
    const kubelet = await ensureKubelet(connection, request);
    /** Cleans up, and returns a sentence for what could not be removed. */
    const leave = async (): Promise<string[]> => {
      if (keep) return [];
      options.onNotice?.('Deleting what the play made.');
      try {
        await cleanUp().finally(kubelet.release);
        return [];
      } catch (error) {
        const removal = fleets.map((fleet) => removalCommandOf(fleet, options)).join(' && ');
        return [
          `the clean-up failed: ${expected(error, ClusterError).message}. Remove what is left: ${removal}`,
        ];
      }
    };

    const recording = await executePlan(connection, plan, kubelet, options).catch(async (error: unknown) => {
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
  kubelet: KubeletHandle,
  options: ScenarioRunOptions,
): Promise<Recording> {
  const { concurrency, rate, onWarning, onOutput } = options;
  const writing = { concurrency, rate, onWarning };
  const conditions = new WaitConditions(plan.made.keys());
  let recording: Recording | undefined;
  try {
    return await withTasks(options.signal, async (kubelets) => {
      const confirmKubelet = (fleet: string): Promise<void> => kubelet.confirm(fleet, ANSWER_MS, kubelets);
      await createInitialFleet(connection, plan, confirmKubelet, { ...options, signal: kubelets.signal });
      const expect = [...plan.expect, ...(options.expect ?? [])];
      const perform = (session: Session): Promise<void> =>
        withChildEnvironment(connection, (env) =>
          withTasks(session.signal, async ({ signal, start }) => {
            const context: StepContext = {
              ...{ connection, signal, session, conditions, writing, confirmKubelet },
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
    return { ...recording, stopped: `cannot act as the kubelet: ${error.message}` };
  }
}

async function createInitialFleet(
  connection: Connection,
  { fleet, runsCommands }: Plan,
  confirmKubelet: StepContext['confirmKubelet'],
  options: ScenarioRunOptions,
): Promise<void> {
  const { concurrency, rate, timeoutMs, signal, onWarning, onNotice, onStatus } = options;
  const [started, alive] = [performance.now(), liveComponentsAt(connection.target)];
  options.onNotice?.(`Creating the fleet "${fleet.name}": ${plural(sizeOf(fleet.groups), 'object')}.`);
  const summary = await createObjects(connection, fleet, {
    concurrency,
    rate,
    signal,
    onWarning,
    onNotice,
    onProgress: showing('Creating', options),
    mayPause: rate === undefined,
  });
  requireSuccess(summary);
  if (hasNodes(fleet)) await confirmKubelet(fleet.name);
  // Pods that name another scheduler are not waited for, since a later step may start it.
  const groups = fleet.groups.filter((group) => !(runsCommands && namesScheduler(group)));
  requireSuccess({
    ...summary,
    ...(await waitForFleet(
      connection,
      { ...fleet, groups },
      { started, alive, timeoutMs, signal, onWarning, onStatus },
    )),
  });
}

/** Turns the progress of the writes before or after the recording into a line, a few times a second. */
function showing(verb: string, { onStatus }: ScenarioRunOptions): (progress: Progress) => void {
  let shownAt = 0;
  return ({ done, total }) => {
    if (performance.now() - shownAt < STATUS_MS) return;
    shownAt = performance.now();
    onStatus?.(`${verb}: ${formatCount(done)} of ${formatCount(total)}`);
  };
}

function namesScheduler(group: CheckedGroup): boolean {
  const tried = group.varies ? group.count : Math.min(group.count, 1);
  for (let index = 0; index < tried && group.kind !== 'Node'; index++)
    if (/"schedulerName":"(?!(default-scheduler)?")/.test(JSON.stringify(group.objectAt(index)))) return true;
  return false;
}
