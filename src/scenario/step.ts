import { isCore, type KubeObject } from '../api/object.js';
import { CRDS } from '../api/resource.js';
import { withDeadline } from '../clock.js';
import type { FleetSpec, GroupSpec } from '../config/fleet/spec.js';
import { ClusterError, expected, FakeNodesError, INTERRUPTED } from '../errors.js';
import { Connection } from '../kube/http/connection.js';
import type { Fields } from '../maps.js';
import { formatCount, plural, type Warn } from '../message.js';
import type { CommandOptions } from '../record/command.js';
import type { StepResult } from '../record/metrics/step-result.js';
import type { Session } from '../record/session.js';
import type { PathNames } from '../results/recording/paths.js';
import { withTasks } from '../tasks.js';
import type { CreateObjectsOptions } from '../write/create.js';
import { prepareSingleWrites, type SingleWriter } from '../write/single-writes.js';
import { duration } from '../yaml/scalars.js';
import { Controllers } from './controllers/controllers.js';
import type { PlannedController } from './controllers/plan.js';
import { ExistingFleets } from './existing-fleets.js';
import { LiveCopies } from './live-copies.js';
import type { PlannedStep } from './plan.js';
import { type PlannedObject, PlannedState } from './planned-state.js';
import { WaitConditions } from './wait-conditions.js';

/** A step that has been checked. All that is left is to do it. */
export interface Step {
  /** `reclaim 4 nodes`. */
  what: string;
  /** Whether it waits for a state of the cluster. */
  hasGoal?: boolean;
  /** Whether it logs named steps of its own, which get the CPU profiles in its place. */
  hasNamedSteps?: boolean;
  /** Does the step. When the context's signal fires it ends soon, and may say in an error what it was waiting for. */
  perform: (context: StepContext) => Promise<StepResult | undefined>;
}

/** What a step is planned with. */
export interface PlanContext {
  fleet: FleetSpec;
  planned: PlannedState;
  controllers: PlannedController[];
  /** The names of steps so far, and whether one measures a growth. A step adds what it brings. */
  names: { steps: string[]; hasGrowth: boolean };
  /** All the names that a path can have so far. */
  pathNames: () => PathNames;
  /** From `--set`, for templates. */
  values?: Fields;
  /** Every group whose template could read `values`. A step adds the groups that it brings. */
  valueReaders: GroupSpec[];
  /** Where the step is written. */
  place: string;
  /** The round of each `repeat` that the step is in, such as `/2`. It is part of the key of the step's draws. */
  round: string;
  /** Resolves a path that is relative to the scenario's file. */
  pathOf: (file: string) => string;
  warn: Warn;
}

/** What a step is played with. */
export interface StepContext {
  connection: Connection;
  /** Fires when the step's time is up, or the play ends. */
  signal: AbortSignal;
  /** How long any one wait may take. */
  timeoutMs: number;
  session: Session;
  conditions: WaitConditions;
  controllers: Controllers;
  existing: ExistingFleets;
  copies: LiveCopies;
  /** The uids of the prerequisites that the play's fleets had before it began, and that it leaves. */
  sparedUids: ReadonlySet<string>;
  /** The concurrency, the rate and the warning callback for writes. */
  writing: CreateObjectsOptions;
  commands: Pick<CommandOptions, 'env' | 'onOutput'>;
  /** Makes sure that a fleet which has just got nodes has a kubelet. */
  confirmKubelet: (fleet: string) => Promise<void>;
  /** Starts work that lasts until the play ends, and whose failure ends it. */
  startInBackground: (work: (signal: AbortSignal) => Promise<void>) => void;
}

export function writingIn({ writing, signal }: StepContext): CreateObjectsOptions {
  return { ...writing, signal };
}

/** Prepares to write these members of one fleet, and others of their groups. */
export function singleWriterFor(
  context: StepContext,
  members: PlannedObject[],
  onlyToDelete = false,
): Promise<SingleWriter> {
  const copies = [...new Set(members.map(({ group }) => group))];
  const prerequisites = copies.flatMap((group) => group.prerequisites);
  // A copy's own Namespace is made when the copy is, and not beforehand.
  const own = new Set<string | undefined>(namespacesAmong(prerequisites));
  const groups = copies
    .flatMap(({ kinds }) => kinds)
    .map((kind) => ({ ...kind, namespaces: new Set([...kind.namespaces].filter((name) => !own.has(name))) }));
  const givenPrerequisites = prerequisites.filter(({ kind }) => kind === CRDS.kind);
  const fleet = { name: members[0]?.fleet ?? '', groups, givenPrerequisites, warnings: [] };
  return prepareSingleWrites(context.connection, fleet, { ...writingIn(context), onlyToDelete });
}

export function namespacesAmong(objects: KubeObject[]): string[] {
  return objects.filter((object) => isCore(object, 'Namespace')).map(({ metadata }) => metadata.name);
}

/** Pods stay on a dead node for five minutes by default. */
export const DEFAULT_STEP_TIMEOUT_MS = 10 * 60_000;

/** A step's failure whose message already names the step. */
class StepError extends ClusterError {}

/** Plays one step within its time, and logs it. */
export async function performStep(
  { name, roundOf, what, place, timeout, hasNamedSteps, perform }: PlannedStep,
  outer: StepContext,
): Promise<void> {
  const attempt = async (context: StepContext): Promise<StepResult | undefined> => {
    let cause = '';
    try {
      const outcome = await (name === undefined || hasNamedSteps
        ? perform(context)
        : context.controllers.withCpuProfiles(name, () => perform(context)));
      if (!context.signal.aborted) return outcome;
    } catch (error) {
      if (error instanceof StepError && !context.signal.aborted) throw error;
      cause = expected(error, FakeNodesError).message;
    }
    const isLate = context.signal.aborted && !outer.signal.aborted;
    const fate = isLate
      ? `timed out after ${timeout ?? ''}`
      : context.signal.aborted
        ? 'was cut short'
        : 'failed';
    throw new StepError(
      `${place}: "${what}" ${fate}${cause === '' || cause === INTERRUPTED ? '' : `: ${cause}`}`,
    );
  };
  if (outer.signal.aborted) throw new ClusterError(INTERRUPTED);
  await outer.session.step({ name, roundOf, what }, () =>
    timeout === undefined
      ? attempt(outer)
      : withDeadline(duration(timeout), outer.signal, (signal) =>
          attempt({ ...outer, signal, timeoutMs: Infinity }),
        ),
  );
}

/** `rounds` holds the steps of each round. */
export function repeatStep(rounds: PlannedStep[][]): Step {
  const steps = rounds.flat();
  return {
    what: `repeat ${plural(rounds[0]?.length ?? 0, 'step')} ${rounds.length === 1 ? 'once' : `${formatCount(rounds.length)} times`}`,
    async perform(context) {
      for (const step of steps) await performStep(step, context);
      return undefined;
    },
  };
}

/** Runs steps in parallel. The first to fail ends the others. */
export function togetherStep(steps: PlannedStep[]): Step {
  return {
    what: `${plural(steps.length, 'step')} together`,
    perform: (context) =>
      withTasks(context.signal, async ({ signal, start }) => {
        // Waits for a goal come last, since a goal may be met only because the other steps have not begun.
        for (const isGoal of [false, true]) {
          const turn = steps.filter(({ hasGoal = false }) => hasGoal === isGoal);
          const running = turn.map((step) => performStep(step, { ...context, signal }));
          running.forEach(start);
          await Promise.allSettled(running);
        }
        return undefined;
      }),
  };
}
