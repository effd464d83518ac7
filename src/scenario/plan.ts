import { COMPONENTS } from '../cluster/components/components.js';
import { type Expectation, parseExpectation } from '../config/expectation.js';
import { emptyFleet, type FleetSpec, groupSpecsOf, relativeTo } from '../config/fleet/spec.js';
import type { Scenario } from '../config/scenario-schema.js';
import { at, InputError, Problems, within } from '../errors.js';
import { buildFleet, type BuiltFleet } from '../fleet/fleet.js';
import { requireValuesRead } from '../fleet/values.js';
import type { Fields } from '../maps.js';
import { type Message, type Warn, warningOnce } from '../message.js';
import { pathNamesOf, type SessionOptions } from '../record/session.js';
import { checkPath, type PathNames } from '../results/recording/paths.js';
import { buildInstallation, groupsOfFleets } from './controllers/installation.js';
import {
  expressionsOf,
  fillExpressions,
  planController,
  type PlannedController,
} from './controllers/plan.js';
import type { ExistingChoice } from './existing-fleets.js';
import { PlannedState } from './planned-state.js';
import { StepPlanner } from './step-planner.js';
import type { PlanContext, Step } from './step.js';

/** A scenario that has been checked, with its fleet. */
export interface Plan {
  spec: FleetSpec;
  fleet: BuiltFleet;
  steps: PlannedStep[];
  /** Every fleet that the play makes, with the groups that it has at any time. */
  made: PlannedState['made'];
  /** The choices among the nodes of fleets that must exist already. */
  ofExistingFleets: ExistingChoice[];
  expect: Expectation[];
  controllers: PlannedController[];
  /** The fleets that hold the manifests of the controllers. */
  installed: string[];
  track: string[];
  /** The names that the scenario gives to the paths of its recording. */
  names: Partial<PathNames>;
  runsCommands: boolean;
  /** The same plan for pods that may also land on nodes which the controllers make. */
  withOpenPlacement: (openPlacement: FleetSpec['openPlacement']) => Promise<Plan>;
  warnings: Message[];
}

export interface PlannedStep extends Step {
  /** Inside a `repeat` it ends in the round, as `burst/2` does, and `roundOf` is the name as it was given. */
  name?: string;
  roundOf?: string;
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
  const controllers = await planControllers(scenario, values, warn);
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
  const planning: Omit<PlanContext, 'place' | 'round'> = {
    fleet: spec,
    ...{ controllers, names, pathNames },
    planned,
    values,
    valueReaders: groupSpecsOf(spec),
    pathOf: (file) => relativeTo(source, file),
    warn,
  };

  planned.adopt(spec, fleet);

  const planner = new StepPlanner(source, planning, problems);
  const steps = await planner.planAll(scenario.spec.steps, ['spec', 'steps']);
  for (const { fleet: name, place } of planned.ofExistingFleets)
    if (planned.made.has(name)) problems.add(`${place}: the fleet "${name}" is made only by a later step`);
  const expect = (scenario.spec.expect ?? []).map(parseExpectation);
  for (const [index, expectation] of expect.entries())
    await problems.attempt(() =>
      at(source.place(['spec', 'expect', index]), () => checkPath(expectation, pathNames())),
    );
  problems.throwIfAny();
  await requireValuesRead(values, [
    ...planning.valueReaders,
    ...(scenario.spec.controllers ?? []).flatMap(expressionsOf),
  ]);
  return {
    ...{ spec, fleet, steps, expect, controllers, track, warnings },
    made: planned.made,
    ofExistingFleets: planned.ofExistingFleets,
    installed: [...groupsOfFleets(webhooks, objects).keys()],
    names: ownNames(),
    runsCommands: planner.runsCommands,
    withOpenPlacement: (openPlacement) =>
      planScenario(scenario, { ...spec, openPlacement }, { values, ...options }),
  };
}

async function planControllers(
  { spec, source }: Scenario,
  values: Fields | undefined,
  warn: Warn,
): Promise<PlannedController[]> {
  const controllers: PlannedController[] = [];
  for (const [index, fields] of spec.controllers?.entries() ?? []) {
    const place = source.place(['spec', 'controllers', index]);
    if ([...COMPONENTS, ...controllers.map(({ name }) => name)].includes(fields.name))
      throw new InputError(
        `${place}: another controller, or a component of the local cluster, is named "${fields.name}"`,
      );
    const filled = at(place, () => fillExpressions(fields, values));
    controllers.push(await within(place, planController(filled, source, warn)));
  }
  return controllers;
}

/** The empty fleet of a scenario that has no Fleet. It gives a name to what the steps make. */
export function fleetFor({ metadata }: Scenario): FleetSpec {
  return { ...emptyFleet(), name: metadata?.name ?? 'scenario' };
}
