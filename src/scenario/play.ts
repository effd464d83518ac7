import { lendCluster, localRunAt } from '../cluster/local-kubelet.js';
import type { ClusterSettings } from '../cluster/state.js';
import { chooseExtras, PORTABLE_EXTRAS } from '../config/addons.js';
import { ClusterError } from '../errors.js';
import type { SurveyedGroup } from '../fleet/check-group.js';
import { firstNodeOf, sizeOf } from '../fleet/fleet.js';
import { withEnvironment } from '../kube/config/child-environment.js';
import { type Connect, Connection } from '../kube/http/connection.js';
import { checkSession, recordWhile, type Session, type SessionOptions } from '../record/session.js';
import type { Recording } from '../results/recording/format.js';
import { withTasks } from '../tasks.js';
import { plural } from '../wording.js';
import { checkSideEffects, type Consent } from '../write/checks/checks.js';
import { createFleet, type CreateOptions } from '../write/create.js';
import { requireSuccess } from '../write/engine/tally.js';
import { waitForFleet } from '../write/wait.js';
import { warningOnce } from '../write/warning-once.js';
import { claim, cleanUp } from './clean-up.js';
import { DEFAULT_PATIENCE_MS, performStep } from './execute.js';
import { kubeletsFor } from './kubelet.js';
import type { Plan } from './plan.js';
import type { Scene } from './step.js';
import { Watchlist } from './wait-conditions.js';

export interface PlayOptions extends SessionOptions, Consent, Pick<CreateOptions, 'concurrency' | 'rate'> {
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
export async function playScenario(connect: Connect, plan: Plan, given: PlayOptions): Promise<Recording> {
  checkSession(given, plan.names);
  const options = { ...given, onWarning: warningOnce(given.onWarning) };
  const {
    keep,
    signal,
    removalOf = (fleet: string): string => `fake-nodes delete --name ${fleet}`,
  } = options;

  return connect(async (connection) => {
    if (!localRunAt(connection.target)) chooseExtras(options.settings.with, PORTABLE_EXTRAS);
    const spared = await claim({ connection, signal }, plan.made, removalOf);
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

    const recording = await enact(connection, plan, options).catch(async (error: unknown) => {
      for (const trouble of await leave()) options.onWarning(trouble);
      throw error;
    });
    const stopped = [recording.stopped ?? [], await leave()].flat().join('. And ');
    const settings = { ...recording.settings, fleet: plan.spec.name, seed: plan.spec.seed };
    return { ...recording, settings, ...(stopped && { stopped }) };
  });
}

async function enact(connection: Connection, plan: Plan, options: PlayOptions): Promise<Recording> {
  const { concurrency, rate, onWarning, onOutput } = options;
  const writing = { concurrency, rate, onWarning };
  const watchlist = new Watchlist(plan.made.keys());
  let recording: Recording | undefined;
  try {
    return await withTasks(options.signal, async (kubelets) => {
      const attend = kubeletsFor(connection, options.settings, kubelets, options);
      await raiseFleet(connection, plan, attend, { ...options, signal: kubelets.signal });
      const expect = [...plan.expect, ...(options.expect ?? [])];
      const perform = (session: Session): Promise<void> =>
        withEnvironment(connection, (env) =>
          withTasks(session.signal, async ({ signal, start }) => {
            const scene: Scene = {
              ...{ connection, signal, session, watchlist, writing, attend },
              patienceMs: DEFAULT_PATIENCE_MS,
              commands: { env, onOutput },
              startInBackground: (work) => start(work(signal)),
            };
            for (const step of plan.steps) await performStep(step, scene);
            await session.catchUp();
          }),
        );
      const script = { perform, folds: [watchlist], seesAllPods: true };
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

async function raiseFleet(
  connection: Connection,
  { fleet, runsCommands }: Plan,
  attend: Scene['attend'],
  options: PlayOptions,
): Promise<void> {
  const { concurrency, rate, timeoutMs, signal, onWarning } = options;
  const started = performance.now();
  options.onNotice?.(`Creating the fleet "${fleet.name}": ${plural(sizeOf(fleet.groups), 'object')}.`);
  const summary = await createFleet(connection, fleet, { concurrency, rate, signal, onWarning });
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

function namesScheduler(group: SurveyedGroup): boolean {
  const tried = group.varies ? group.count : Math.min(group.count, 1);
  for (let index = 0; index < tried && group.kind !== 'Node'; index++)
    if (/"schedulerName":"(?!(default-scheduler)?")/.test(JSON.stringify(group.objectAt(index)))) return true;
  return false;
}
