import type { KubeObject } from '../../api/object.js';
import { InputError } from '../../errors.js';
import type { CallContext } from '../go-template/function.js';
import type { Stage } from './stage.js';

export interface Choice {
  stage: Stage;
  delayMs: number;
}

/** The Stage that an object goes through next, if any matches. One that fails on it is passed over. */
export function chooseStage(
  stages: readonly Stage[],
  object: KubeObject,
  moment: CallContext,
  onFailure: (stage: Stage, error: InputError) => void,
): Choice | undefined {
  const attempt = <T>(stage: Stage, action: () => T): T | undefined => {
    try {
      return action();
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      onFailure(stage, error);
      return undefined;
    }
  };
  const matching = stages.filter((stage) => attempt(stage, () => stage.matches(object, moment)));
  const weights = (): (number | undefined)[] =>
    matching.map((stage) => attempt(stage, () => stage.weigh(object, moment)));
  const stage = matching[matching.length > 1 ? pickByWeight(weights(), moment.random()) : 0];
  if (!stage) return undefined;
  const bounds = attempt(stage, () => stage.delay(object, moment));
  if (!bounds)
    return chooseStage(
      matching.filter((other) => other !== stage),
      object,
      moment,
      onFailure,
    );
  const [least, most] = bounds;
  return { stage, delayMs: Math.max(0, least < most ? least + moment.random() * (most - least) : most) };
}

/** The index that a fraction in [0, 1) picks. Any weight beats 0, 0 beats none, and equals share the chance. */
export function pickByWeight(weights: (number | undefined)[], fraction: number): number {
  const shares =
    [weights.map((weight) => weight ?? 0), weights.map((weight) => Number(weight !== undefined))].find(
      (candidate) => candidate.some((share) => share > 0),
    ) ?? weights.map(() => 1);
  let rest = fraction * shares.reduce((sum, share) => sum + share, 0);
  const index = shares.findIndex((share) => (rest -= share) < 0);
  return index < 0 ? shares.findLastIndex((share) => share > 0) : index;
}
