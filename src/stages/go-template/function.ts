// How a function of a template is declared: by its parameters, each of which checks and charges for an argument.
import { InputError } from '../../errors.js';
import type { Budget } from './budget.js';
import { describe, type Dict, isDict, isNil, type Value } from './values.js';

/** All that a template knows beside its data. */
export interface Surroundings {
  now: Date;
  /** A number in [0, 1). */
  random: () => number;
}

export interface Call<Context = Surroundings> {
  context: Context;
  budget: Budget;
}

export interface TemplateFunction<Context = Surroundings> {
  least: number;
  most: number;
  call: (args: Value[], call: Call<Context>) => Value;
  /** Whether it changes a map that it is given. */
  mutates?: boolean;
}

export type Functions<Context = Surroundings> = Record<string, TemplateFunction<Context>>;

export type Parameter<T> = (value: Value, budget: Budget) => T;
type Parameters<Types extends unknown[]> = { [N in keyof Types]: Parameter<Types[N]> };

export function fixed<Types extends unknown[], Context = Surroundings>(
  parameters: [...Parameters<Types>],
  body: NoInfer<(...args: [...Types, Call<Context>]) => Value>,
): TemplateFunction<Context> {
  return {
    least: parameters.length,
    most: parameters.length,
    call: (args, call) => body(...convert<Types>(parameters, args, call.budget), call),
  };
}

/** `body` gets the arguments that follow the fixed ones as a list. */
export function variadic<Types extends unknown[], Rest, Context = Surroundings>(
  parameters: [...Parameters<Types>],
  rest: Parameter<Rest>,
  body: NoInfer<(...args: [...Types, Rest[], Call<Context>]) => Value>,
): TemplateFunction<Context> {
  return {
    least: parameters.length,
    most: Infinity,
    call: (args, call) =>
      body(
        ...convert<Types>(parameters, args, call.budget),
        args.slice(parameters.length).map((arg) => rest(arg, call.budget)),
        call,
      ),
  };
}

function convert<Types extends unknown[]>(
  parameters: Parameters<Types>,
  args: Value[],
  budget: Budget,
): Types {
  return parameters.map((parameter, n) => parameter(args[n], budget)) as Types;
}

/** Any value, which the function only looks at or passes on. */
export const any: Parameter<Value> = (value) => value;

/** Any value, all of which the function reads. */
export const whole: Parameter<Value> = (value, budget) => {
  budget.weigh(value);
  return value;
};

export const text: Parameter<string> = (value, budget) => {
  if (typeof value !== 'string') throw wrongType('text', value);
  budget.spend(value.length);
  return value;
};

export const integer: Parameter<number> = (value) => {
  if (typeof value !== 'bigint') throw wrongType('a whole number', value);
  return Number(value);
};

export const truth: Parameter<boolean> = (value) => {
  if (typeof value !== 'boolean') throw wrongType('true or false', value);
  return value;
};

export const list: Parameter<Value[]> = (value, budget) => {
  if (!Array.isArray(value)) throw wrongType('a list', value);
  budget.spend(value.length);
  return value;
};

/** A missing map is an empty one. */
export const dict: Parameter<Dict> = (value) => {
  if (isNil(value)) return {};
  if (!isDict(value)) throw wrongType('a map', value);
  return value;
};

export function wrongType(wanted: string, value: Value): InputError {
  const fix = typeof value === 'number' ? '. Convert it with int, float64 or toString' : '';
  return new InputError(`expected ${wanted}, but got ${describe(value)}${fix}`);
}
