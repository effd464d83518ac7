// How a function of a template is declared: by its parameters, each of which checks and charges for an argument.
import { InputError } from '../../errors.js';
import type { ExecutionBudget } from './budget.js';
import { describe, type Dict, isDict, isNil, type Value } from './values.js';

/** All that a template knows beside its data. */
export interface CallContext {
  now: Date;
  /** A number in [0, 1). */
  random: () => number;
}

export interface Call<Context = CallContext> {
  context: Context;
  budget: ExecutionBudget;
}

export interface GoFunction<Context = CallContext> {
  least: number;
  most: number;
  call: (args: Value[], call: Call<Context>) => Value;
  /** Whether it changes a map that it is given. */
  mutates?: boolean;
}

export type Functions<Context = CallContext> = Record<string, GoFunction<Context>>;

export type Parameter<T> = (value: Value, budget: ExecutionBudget) => T;
type Parameters<Types extends unknown[]> = { [N in keyof Types]: Parameter<Types[N]> };

export function fixed<Types extends unknown[], Context = CallContext>(
  parameters: [...Parameters<Types>],
  body: NoInfer<(...args: [...Types, Call<Context>]) => Value>,
): GoFunction<Context> {
  return {
    least: parameters.length,
    most: parameters.length,
    call: (args, call) => body(...convert<Types>(parameters, args, call.budget), call),
  };
}

/** `body` gets the arguments that follow the fixed ones as a list. */
export function variadic<Types extends unknown[], Rest, Context = CallContext>(
  parameters: [...Parameters<Types>],
  rest: Parameter<Rest>,
  body: NoInfer<(...args: [...Types, Rest[], Call<Context>]) => Value>,
): GoFunction<Context> {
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
  budget: ExecutionBudget,
): Types {
  return parameters.map((parameter, n) => parameter(args[n], budget)) as Types;
}

/** Any value, which the function only looks at or passes on. */
export const anyArg: Parameter<Value> = (value) => value;

/** Any value, all of which the function reads. */
export const wholeArg: Parameter<Value> = (value, budget) => {
  budget.weigh(value);
  return value;
};

export const stringArg: Parameter<string> = (value, budget) => {
  if (typeof value !== 'string') throw wrongType('text', value);
  budget.spend(value.length);
  return value;
};

export const intArg: Parameter<number> = (value) => {
  if (typeof value !== 'bigint') throw wrongType('a whole number', value);
  return Number(value);
};

export const boolArg: Parameter<boolean> = (value) => {
  if (typeof value !== 'boolean') throw wrongType('true or false', value);
  return value;
};

export const listArg: Parameter<Value[]> = (value, budget) => {
  if (!Array.isArray(value)) throw wrongType('a list', value);
  budget.spend(value.length);
  return value;
};

/** A missing map is an empty one. */
export const dictArg: Parameter<Dict> = (value) => {
  if (isNil(value)) return {};
  if (!isDict(value)) throw wrongType('a map', value);
  return value;
};

export function wrongType(wanted: string, value: Value): InputError {
  const fix = typeof value === 'number' ? '. Convert it with int, float64 or toString' : '';
  return new InputError(`expected ${wanted}, but got ${describe(value)}${fix}`);
}
