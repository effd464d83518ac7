import type { StepFields } from '../config/scenario-schema.js';
import { InputError, Problems, within } from '../errors.js';
import { LIMITS } from '../limits.js';
import { entryOf } from '../maps.js';
import type { Path, SourceDocument } from '../yaml/document.js';
import type { PlannedStep } from './plan.js';
import { type PlanContext, repeatStep, type Step, togetherStep } from './step.js';
import { churnStep } from './steps/churn.js';
import { applyStep, deleteStep } from './steps/files.js';
import { growStep, restartStep } from './steps/grow.js';
import { drainStep, failStep, reclaimStep, recoverStep, rollStep, uncordonStep } from './steps/nodes.js';
import { replayStep } from './steps/replay.js';
import { runStep } from './steps/run.js';
import { scaleStep } from './steps/scale.js';
import { updateStep } from './steps/update.js';
import { waitStep } from './steps/wait.js';

/** Turns the steps of a scenario, in their order, into checked ones. A `repeat` is planned round by round. */
export class StepPlanner {
  runsCommands = false;
  readonly #source: SourceDocument;
  readonly #planning: Omit<PlanContext, 'place' | 'round'>;
  readonly #problems: Problems;
  /** Where each name was given. A name in a `repeat` is met once in each round. */
  readonly #named = new Map<string, StepFields>();
  #count = 0;

  constructor(source: SourceDocument, planning: Omit<PlanContext, 'place' | 'round'>, problems: Problems) {
    [this.#source, this.#planning, this.#problems] = [source, planning, problems];
  }

  async planAll(steps: StepFields[], parent: Path, round = ''): Promise<PlannedStep[]> {
    const planned: PlannedStep[] = [];
    for (const [index, fields] of steps.entries()) {
      const path = [...parent, index];
      const place = `${this.#source.place(path)}${round && `, round ${round.slice(1)}`}`;
      this.#checkCount(fields, place);
      const given = fields.name ?? fields.grow?.group;
      if (given !== undefined) this.#addName(given, round, fields, place);
      const name = given === undefined ? undefined : given + round;
      const step = await this.#plan({ ...fields, name }, path, { ...this.#planning, place, round });
      if (step)
        planned.push({ ...step, name, roundOf: round ? given : undefined, timeout: fields.timeout, place });
    }
    return planned;
  }

  async #plan(fields: StepFields, path: Path, planning: PlanContext): Promise<Step | undefined> {
    const { together, repeat, run, background } = fields;
    const { place, round } = planning;
    if (together) return togetherStep(await this.planAll(together, [...path, 'together'], round));
    if (repeat) {
      const rounds: PlannedStep[][] = [];
      // A mistake would come again in every later round.
      do
        rounds.push(
          await this.planAll(repeat.steps, [...path, 'repeat', 'steps'], `${round}/${rounds.length + 1}`),
        );
      while (rounds.length < repeat.times && this.#problems.isEmpty);
      return repeatStep(rounds);
    }
    const options = { folder: this.#source.folder, background, mayBeMadeLater: this.runsCommands };
    this.runsCommands ||= run !== undefined;
    const plan = async (): Promise<Step> => (run ? runStep(run, options) : planAction(fields, planning));
    return this.#problems.attempt(() => within(place, plan()));
  }

  #checkCount(fields: StepFields, place: string): void {
    if (this.#count + countSteps([fields]) > LIMITS.steps)
      throw new InputError(
        `${place}: more than the limit of ${LIMITS.steps} steps${fields.repeat ? ', with each round counted' : ''}`,
      );
    this.#count++;
  }

  #addName(name: string, round: string, fields: StepFields, place: string): void {
    const { steps } = this.#planning.names;
    if (!this.#named.has(name)) steps.push(name);
    if (entryOf(this.#named, name, () => fields) !== fields)
      this.#problems.add(`${place}: another step is already named "${name}"`);
    if (round) steps.push(name + round);
  }
}

/** The number of steps that are played, inner ones included. */
function countSteps(steps: StepFields[] = []): number {
  return steps.reduce(
    (sum, { together, repeat }) =>
      sum + 1 + countSteps(together) + (repeat?.times ?? 0) * countSteps(repeat?.steps),
    0,
  );
}

function planAction(fields: StepFields, planning: PlanContext): Step | Promise<Step> {
  if (fields.apply !== undefined) return applyStep(fields.apply, planning);
  if (fields.delete !== undefined) return deleteStep(fields.delete, planning);
  if (fields.scale) return scaleStep(fields.scale, planning);
  if (fields.grow) return growStep(fields.grow, fields.name ?? '', planning);
  if (fields.restart !== undefined) return restartStep(fields.restart, planning);
  if (fields.update) return updateStep(fields.update, planning);
  if (fields.churn) return churnStep(fields.churn, planning);
  if (fields.fail) return failStep(fields.fail, planning);
  if (fields.recover) return recoverStep(fields.recover, planning);
  if (fields.drain) return drainStep(fields.drain, planning);
  if (fields.uncordon) return uncordonStep(fields.uncordon, planning);
  if (fields.reclaim) return reclaimStep(fields.reclaim, planning);
  if (fields.roll) return rollStep(fields.roll, planning);
  if (fields.replay) return replayStep(fields.replay, planning);
  return waitStep(fields.wait ?? '');
}
