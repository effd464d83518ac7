import pLimit from 'p-limit';
import { adaptToGrowth } from '../cluster/adapt.js';
import { liveComponentsAt } from '../cluster/health.js';
import { schedulerOf } from '../cluster/scheduler/config.js';
import type { ClusterSettings } from '../cluster/state.js';
import { ClusterError, INTERRUPTED } from '../errors.js';
import { hasNodes, mostNodesOf, sizeOf } from '../fleet/fleet.js';
import type { CheckedGroup } from '../fleet/group.js';
import { withChildEnvironment } from '../kube/config/child-environment.js';
import type { Client } from '../kube/http/client.js';
import { type Connect, Connection } from '../kube/http/connection.js';
import { checkKubeletRequest, ensureKubelet, type KubeletHandle } from '../kubelet/ensure.js';
import { formatCount, plural, type Warn, warningOnce } from '../message.js';
import { resolveReadyWhen } from '../observe/tracked.js';
import { checkSession, recordWhile, type Session, type SessionOptions } from '../record/session.js';
import type { Recording } from '../results/recording/format.js';
import { withTasks } from '../tasks.js';
import { createObjects, type CreateObjectsOptions } from '../write/create.js';
import { requireSuccess } from '../write/engine/tally.js';
import type { Progress } from '../write/engine/writer.js';
import { findPrerequisites } from '../write/prerequisites.js';
import { checkTemporaryFleets, type TemporaryFleetOptions } from '../write/temporary-fleets.js';
import { STATUS_MS, waitForFleet, type WaitOptions } from '../write/wait.js';
import { prepareTeardown } from './clean-up.js';
import { Controllers } from './controllers/controllers.js';
import { groupsOfFleets, install, type Installation, installationFor } from './controllers/installation.js';
import { findOpenPlacement, tellsWhoMadeNodes, watchForStrayNodes } from './controllers/provisioned-nodes.js';
import { ExistingFleets } from './existing-fleets.js';
import { LiveCopies } from './live-copies.js';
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
  /** How long each controller, and then the fleet, may take to be ready. */
  timeoutMs?: number;

  /** Gets a line when the work before or after the recording begins. */
  onNotice?: (line: string) => void;
}

/** The time that another kubelet gets to answer a new node with a lease. */
const ANSWER_MS = 1500;

/** Refuses options that could not judge this plan's recording. */
export function checkPlan(plan: Plan, options: SessionOptions): void {
  checkSession(withPlan(options, plan), plan.names);
}

/** The options with the scenario's own expectations and tracked objects. */
function withPlan(options: SessionOptions, { expect, track }: Plan): SessionOptions {
  return {
    ...options,
    expect: [...expect, ...(options.expect ?? [])],
    track: [...track, ...(options.track ?? [])],
  };
}

/** Starts the controllers, creates the fleet, records while it plays the steps, and deletes what it made. */
export async function playScenario(
  connect: Connect,
  planned: Plan,
  given: ScenarioRunOptions,
): Promise<Recording> {
  checkPlan(planned, given);
  const options = { ...given, onWarning: warningOnce(given.onWarning) };
  const { keep, onWarning } = options;
  const fleets = [...planned.made.keys()];
  const request = {
    fleet: planned.spec.name,
    hasNodes: hasNodes({ groups: [...planned.made.values()].flat() }),
    settings: { ...options.settings, scheduler: await schedulerOf(options.settings) },
    play: { fleets, keep, allowRealCluster: options.allow?.includes('stages') },
    onWarning,
  };

  return connect(async (connection) => {
    await checkKubeletRequest(connection.target, request);
    const client = { connection, signal: options.signal };
    const plan = await planFor(client, planned, onWarning);
    const cannotTellMakers =
      plan.controllers.some(({ mayCreateNodes }) => mayCreateNodes) && !tellsWhoMadeNodes(client);
    const warnOfStrayNodes = cannotTellMakers ? await watchForStrayNodes(client, onWarning) : undefined;
    const installation = await installationFor(connection.target, plan.spec.name, plan.controllers);
    const installed = groupsOfFleets(installation.objects, installation.webhooks);
    await checkTemporaryFleets(connection, new Map([...installed, ...plan.made]), options);
    const existing = await ExistingFleets.open(client, plan.ofExistingFleets, plan.spec.seed);
    const controllers = new Controllers(connection, [plan.spec.name, ...fleets], options);
    const cleanUp = await prepareTeardown(connection, controllers, plan, existing, installation, {
      ...options,
      onProgress: showing('Deleting', options),
    });
    const kubelet = await ensureKubelet(connection, request);
    const tearDown = (): Promise<string[]> => cleanUp(kubelet).finally(warnOfStrayNodes);

    const recording = await withControllers(connection, plan, installation, controllers, options, () =>
      executePlan(
        connection,
        plan,
        { kubelet, controllers, existing },
        { ...options, signal: controllers.signal },
      ),
    ).catch(async (error: unknown) => {
      for (const trouble of await tearDown()) options.onWarning(trouble);
      throw error;
    });
    const stopped = [recording.stopped ?? [], await tearDown()].flat().join('. And ');
    const settings = { ...recording.settings, fleet: plan.spec.name, seed: plan.spec.seed };
    return { ...recording, settings, ...(stopped && { stopped }) };
  });
}

/** The plan as it suits this cluster. Where a controller may make nodes, and that is safe, the pods may land on those. */
async function planFor(client: Client, plan: Plan, onWarning: Warn): Promise<Plan> {
  const makers = plan.controllers.filter(({ mayCreateNodes }) => mayCreateNodes);
  const openPlacement = makers.length > 0 ? await findOpenPlacement(client, plan.spec) : undefined;
  if (openPlacement) return plan.withOpenPlacement(openPlacement);
  // An admin may do anything, which says nothing of what it will do.
  for (const { name } of makers.filter(({ pod }) => pod))
    onWarning(
      `${name} may create nodes, but the play's pods can land on those only on a local cluster with no real node, and with no audit settings of yours`,
    );
  return plan;
}

/** Readies the cluster, and starts the controllers, before `play`. If one fails, that is why the play ended, whatever else went wrong then. */
async function withControllers(
  connection: Connection,
  plan: Plan,
  installation: Installation,
  controllers: Controllers,
  { concurrency, rate, signal, onNotice, onWarning }: ScenarioRunOptions,
  play: () => Promise<Recording>,
): Promise<Recording> {
  try {
    const mostNodes = [...plan.made.values()].reduce((sum, groups) => sum + mostNodesOf(groups), 0);
    if (mostNodes > 0) await adaptToGrowth({ connection, signal }, mostNodes, { onNotice, onWarning });
    await install(connection, installation, { concurrency, rate, signal, onWarning });
    await controllers.start(plan.controllers);
    const recording = await play();
    // The steps are listed as they begin, so the last is the one that was under way.
    const step = recording.steps.at(-1)?.name;
    const stopped = controllers.failure
      ? `${step ? `in the step ${step}, ` : ''}${controllers.failure}`
      : recording.stopped;
    if (stopped !== undefined && stopped !== INTERRUPTED) controllers.showLastLines();
    return { ...recording, ...(stopped !== undefined && { stopped }) };
  } catch (error) {
    if (signal?.aborted) throw error;
    controllers.showLastLines();
    if (controllers.failure === undefined) throw error;
    throw new ClusterError([controllers.failure, ...controllers.describeUse()].join('. '), { cause: error });
  }
}

async function executePlan(
  connection: Connection,
  plan: Plan,
  {
    kubelet,
    controllers,
    existing,
  }: Pick<StepContext, 'controllers' | 'existing'> & { kubelet: KubeletHandle },
  options: ScenarioRunOptions,
): Promise<Recording> {
  const { concurrency, rate, onWarning, onOutput } = options;
  const writing = { concurrency, rate, onWarning };
  const conditions = new WaitConditions([
    ...plan.made.keys(),
    ...plan.ofExistingFleets.map(({ fleet }) => fleet),
  ]);
  const sparedUids = await findPrerequisites({ connection }, [...plan.made.keys()]);
  let recording: Recording | undefined;
  try {
    return await withTasks(options.signal, async (kubelets) => {
      const confirmKubelet = (fleet: string): Promise<void> => kubelet.confirm(fleet, ANSWER_MS, kubelets);
      await createInitialFleet(connection, plan, confirmKubelet, { ...options, signal: kubelets.signal });
      // What the fleet gave the controllers to do must not count for the first step.
      if (sizeOf(plan.fleet.groups) > 0) await controllers.settle(kubelets.signal);
      const client = { connection, signal: kubelets.signal };
      const tracked = await pLimit(1).map(plan.made, ([fleet, groups]) =>
        resolveReadyWhen(client, fleet, groups),
      );
      const perform = (session: Session): Promise<void> =>
        withChildEnvironment(connection, (env) =>
          withTasks(session.signal, async ({ signal, start }) => {
            const context: StepContext = {
              ...{ connection, signal, session, conditions, controllers, existing, writing, confirmKubelet },
              copies: new LiveCopies(),
              sparedUids,
              timeoutMs: DEFAULT_STEP_TIMEOUT_MS,
              commands: { env, onOutput },
              startInBackground: (work) => start(work(signal)),
            };
            for (const step of plan.steps) await performStep(step, context);
            await session.catchUp();
          }),
        );
      const script = {
        perform,
        folds: [conditions],
        seesAllPods: true,
        tracked: tracked.flat(),
        controllers: controllers.measured,
      };
      return (recording = await recordWhile(
        connection,
        { ...withPlan(options, plan), signal: kubelets.signal },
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
  onNotice?.(`Creating the fleet "${fleet.name}": ${plural(sizeOf(fleet.groups), 'object')}.`);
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
