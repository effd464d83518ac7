import type { KubeObject } from '../../api/object.js';
import { InputError } from '../../errors.js';
import type { CallContext } from '../go-template/function.js';
import { numberLiteral } from '../go-template/literals.js';
import { goDuration, rfc3339 } from '../go-template/time.js';
import { compileJq } from './jq.js';
import type { FieldLocation } from './location.js';
import type { StageSpec } from './schema.js';
import type { Stage } from './stage.js';

export interface Choice {
  stage: Stage;
  delayMs: number;
}

/** The Stage that an object goes through next, if any matches. A Stage that fails on the object is skipped. */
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

/** A Stage's weight for an object, or undefined if the object gives no valid one. */
export type Weigh = (object: object, moment: CallContext) => number | undefined;

export async function compileWeight(
  { weight = 0, weightFrom }: StageSpec,
  location: FieldLocation,
): Promise<Weigh> {
  const source = await compileValueSource(weightFrom, location.in('weightFrom'));
  return (object, moment) => {
    const { language, value } = source(object, moment) ?? {};
    const number = language === 'jq' && typeof value === 'string' ? numberLiteral(value) : value;
    if (typeof number === 'number' || typeof number === 'bigint')
      return number > -1 ? Math.abs(Math.trunc(Number(number))) : undefined;
    if (language === 'cel') return typeof value === 'boolean' ? Number(value) : undefined;
    return typeof value === 'string' ? undefined : weight;
  };
}

/** The shortest and the longest wait, in milliseconds. One that is over already is below 0. */
export type Delay = (object: object, moment: CallContext) => [least: number, most: number];

export async function compileDelay(delay: StageSpec['delay'] = {}, location: FieldLocation): Promise<Delay> {
  const durationFrom = await compileValueSource(delay.durationFrom, location.in('durationFrom'));
  const jitterFrom = await compileValueSource(delay.jitterDurationFrom, location.in('jitterDurationFrom'));
  return (object, moment) => {
    const duration = read(durationFrom(object, moment), delay.durationMilliseconds ?? 0, moment, location);
    if (duration === undefined) return [0, 0];
    const jitter =
      read(jitterFrom(object, moment), delay.jitterDurationMilliseconds, moment, location) ?? duration;
    return [Math.min(duration, jitter), jitter];
  };
}

/** Reads a duration, or gives undefined if the object says that there is to be none. */
function read(
  found: ReturnType<ValueSource>,
  otherwise: number | undefined,
  { now }: CallContext,
  location: FieldLocation,
): number | undefined {
  const { language, value } = found ?? {};
  if (language === 'cel') {
    const ms = typeof value === 'number' ? value / 1e6 : typeof value === 'string' ? goDuration(value) : NaN;
    if (!Number.isFinite(ms)) throw location.error('the CEL expression gave no duration');
    return ms;
  }
  if (typeof value !== 'string') return otherwise;
  if (value === '') return undefined;
  const time = rfc3339(value);
  return time === undefined ? (goDuration(value) ?? otherwise) : time - now.getTime();
}

/** What `weightFrom` and its like find in an object. The language decides how that is read. */
export type ValueSource = (
  object: object,
  moment: CallContext,
) => { language: 'jq' | 'cel'; value: unknown } | undefined;

async function compileValueSource(
  source: StageSpec['weightFrom'],
  location: FieldLocation,
): Promise<ValueSource> {
  const { cel, jq, expressionFrom } = source ?? {};
  if (cel) {
    const program = await location
      .in('cel', 'expression')
      .compile(async () => (await import('./cel.js')).compileCel(cel.expression));
    return (object, moment) => ({ language: 'cel', value: program(object, moment) });
  }
  const expression = jq?.expression ?? expressionFrom;
  if (!expression) return () => undefined;
  const here = jq ? location.in('jq', 'expression') : location.in('expressionFrom');
  const query = await here.compile(() => compileJq(expression));
  return (object) => {
    const [value] = query(object);
    return value === undefined ? undefined : { language: 'jq', value };
  };
}
