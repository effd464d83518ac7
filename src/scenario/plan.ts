import { COMPONENTS } from '../cluster/components/components.js';
import { type Expectation, parseExpectation } from '../config/expectation.js';
import { emptyFleet, type FleetSpec, groupSpecsOf, relativeTo } from '../config/fleet/spec.js';
import type { Scenario, StepFields } from '../config/scenario-schema.js';
import { at, InputError, Problems, within } from '../errors.js';
import { buildFleet, type BuiltFleet } from '../fleet/fleet.js';
import { requireValuesRead } from '../fleet/values.js';
import { LIMITS } from '../limits.js';
import type { Fields } from '../maps.js';
import { type Message, type Warn, warningOnce } from '../message.js';
import { pathNamesOf, type SessionOptions } from '../record/session.js';
import { checkPath, type PathNames } from '../results/recording/paths.js';
import type { Path } from '../yaml/document.js';
import { buildInstallation, groupsOfFleets } from './controllers/installation.js';
import { planController, type PlannedController } from './controllers/plan.js';
import { PlannedState } from './planned-state.js';
import { type PlanContext, type Step, togetherStep } from './step.js';
import { applyStep, deleteStep } from './steps/files.js';
import { churnStep, scaleStep } from './steps/groups.js';
import { growStep, restartStep } from './steps/grow.js';
import { drainStep, failStep, reclaimStep, recoverStep, rollStep } from './steps/nodes.js';
import { replayStep } from './steps/replay.js';
import { runStep } from './steps/run.js';
import { waitStep } from './steps/wait.js';

/** A scenario that has been checked, with its fleet. */
export interface Plan {
  spec: FleetSpec;
  fleet: BuiltFleet;
  steps: PlannedStep[];
  /** Every fleet that the play makes, with the groups that it has at any time. */
  made: PlannedState['made'];
  expect: Expectation[];
  controllers: PlannedController[];
  /** The fleets that hold the manifests of the controllers. */
  installed: string[];
  track: string[];
  /** The names that the scenario gives to the paths of its recording. */
  names: Partial<PathNames>;
  runsCommands: boolean;
  warnings: Message[];
}

export interface PlannedStep extends Step {
  name?: string;
  timeout?: string;
  /** Where it is written. */
  place: string;
}

/** `by`, `scrape` and `track` are the recording's, and add to the paths that expectations may have. */
export interface PlanOptions extends Pick<SessionOptions, 'by' | 'scrape' | 'track'> {
  /** From `--set`, for the templates that steps name. */
  values?: Fields;
}

/** Reads every file, tries every object and chooses every node, with no cluster. */
export async function planScenario(
  scenario: Scenario,
  spec: FleetSpec,
  { values, ...options }: PlanOptions = {},
): Promise<Plan> {
  const { source } = scenario;
  const [fleet, planned, problems] = [await buildFleet(spec), new PlannedState(), new Problems()];
  const warnings: Message[] = [];
  const warn = warningOnce((warning) => warnings.push(warning));
  for (const warning of fleet.warnings) warn(warning);
  const controllers = await planControllers(scenario, warn);
  const { objects, webhooks } = buildInstallation(spec.name, controllers, warn, '');
  const { track = [] } = scenario.spec;
  const names = { steps: [] as string[], hasGrowth: false };
  const ownNames = (): Partial<PathNames> => ({
    ...names,
    processes: controllers.map(({ name }) => name),
    objects: [...planned.made.values()].flat().some(({ readyWhen }) => readyWhen) ? 'any' : [],
  });
  const pathNames = (): PathNames =>
    pathNamesOf({ ...options, track: [...track, ...(options.track ?? [])] }, ownNames());
  const planning: PlanContext = {
    fleet: spec,
    ...{ controllers, names, pathNames },
    planned,
    values,
    valueReaders: groupSpecsOf(spec),
    pathOf: (file) => relativeTo(source, file),
    warn,
  };

  let [count, commands] = [0, 0];
  planned.adopt(spec, fleet);

  async function planAll(steps: StepFields[], parent: Path): Promise<PlannedStep[]> {
    const planned: PlannedStep[] = [];
    for (const [index, fields] of steps.entries()) {
      const { grow, name = grow?.group, timeout, together, run, background } = fields;
      const path = [...parent, index];
      const place = source.place(path);
      if (++count > LIMITS.steps)
        throw new InputError(`${place}: more than the limit of ${LIMITS.steps} steps`);
      if (name !== undefined && names.steps.includes(name))
        problems.add(`${place}: another step is already named "${name}"`);
      if (name !== undefined) names.steps.push(name);
      const plan = async (): Promise<Step> =>
        run
          ? runStep(run, { folder: source.folder, background, mayBeMadeLater: commands++ > 0 })
          : planAction({ ...fields, name }, planning);
      const step = together
        ? togetherStep(await planAll(together, [...path, 'together']))
        : await problems.attempt(() => within(place, plan()));
      if (step) planned.push({ ...step, name, timeout, place });
    }
    return planned;
  }

  const steps = await planAll(scenario.spec.steps, ['spec', 'steps']);
  const expect = (scenario.spec.expect ?? []).map(parseExpectation);
  for (const [index, expectation] of expect.entries())
    await problems.attempt(() =>
      at(source.place(['spec', 'expect', index]), () => checkPath(expectation, pathNames())),
    );
  problems.throwIfAny();
  await requireValuesRead(values, planning.valueReaders);
  return {
    ...{ spec, fleet, steps, expect, controllers, track, warnings },
    made: planned.made,
    installed: [...groupsOfFleets(webhooks, objects).keys()],
    names: ownNames(),
    runsCommands: commands > 0,
  };
}

async function planControllers({ spec, source }: Scenario, warn: Warn): Promise<PlannedController[]> {
  const controllers: PlannedController[] = [];
  for (const [index, fields] of spec.controllers?.entries() ?? []) {
    const place = source.place(['spec', 'controllers', index]);
    if ([...COMPONENTS, ...controllers.map(({ name }) => name)].includes(fields.name))
      throw new InputError(
        `${place}: another controller, or a component of the local cluster, is named "${fields.name}"`,
      );
    controllers.push(await within(place, planController(fields, source, warn)));
  }
  return controllers;
}

/** The empty fleet of a scenario that has no Fleet. It gives a name to what the steps make. */
export function fleetFor({ metadata }: Scenario): FleetSpec {
  return { ...emptyFleet(), name: metadata?.name ?? 'scenario' };
}

function planAction(fields: StepFields, planning: PlanContext): Step | Promise<Step> {
  if (fields.apply !== undefined) return applyStep(fields.apply, planning);
  if (fields.delete !== undefined) return deleteStep(fields.delete, planning);
  if (fields.scale) return scaleStep(fields.scale, planning);
  if (fields.grow) return growStep(fields.grow, fields.name ?? '', planning);
  if (fields.restart !== undefined) return restartStep(fields.restart, planning);
  if (fields.churn) return churnStep(fields.churn, planning);
  if (fields.fail) return failStep(fields.fail, planning);
  if (fields.recover) return recoverStep(fields.recover, planning);
  if (fields.drain) return drainStep(fields.drain, planning);
  if (fields.reclaim) return reclaimStep(fields.reclaim, planning);
  if (fields.roll) return rollStep(fields.roll, planning);
  if (fields.replay) return replayStep(fields.replay, planning);
  return waitStep(fields.wait ?? '');
}
