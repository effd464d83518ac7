import { removeLeftovers } from '../cluster/leftovers.js';
import { InputError, expected } from '../errors.js';
import { isFields, fieldsOf, type Fields } from '../maps.js';
import { type Warn, formatMessage, didYouMean } from '../message.js';
import type { Parser } from '../yaml/scalars.js';

// JavaScript checks no types, and an option that is ignored can do harm: `dryRun` on a function that has none would write.

export interface OptionRule<T = unknown> {
  /** Checks a value, and gives it as the feature takes it. */
  read: (value: unknown) => T;
  /** The option has an effect only beside one of these. */
  needs?: string[];
  /** It has no effect beside any of these. */
  excludes?: string[];
}

/** The compiler sees to it that each option of `Options` has a rule. */
export type Rules<Options> = Record<keyof Options, OptionRule>;

/** An option keeps its own type, unless its rule gives another. */
export type ReadOptions<Options, R> = {
  [Key in keyof Options]: R extends Record<Key, OptionRule<infer T>>
    ? unknown extends T
      ? Options[Key]
      : T
    : never;
};

function ofType(expected: string, holds: (value: unknown) => boolean): OptionRule {
  return {
    read(value) {
      if (holds(value)) return value;
      throw new InputError(`expected ${expected}`);
    },
  };
}

export const SWITCH = ofType('true or false', (value) => typeof value === 'boolean');
export const TEXT = ofType('a string', (value) => typeof value === 'string');
export const CALLBACK = ofType('a function', (value) => typeof value === 'function');
export const SIGNAL = ofType('an AbortSignal', (value) => value instanceof AbortSignal);
export const OBJECT = ofType('an object', isFields);
export const KUBECONFIG = ofType(
  'a path, or a KubeConfig',
  (value) => typeof value === 'string' || typeof fieldsOf(value).exportConfig === 'function',
);
const LIST = ofType('a list', Array.isArray);
/** A script may pass on a number that it has from a variable. */
const NUMBER = ofType('a number', (value) => typeof value === 'number' || typeof value === 'string');

/** A program gets each warning as text, in the library's own terms. */
export const ON_WARNING: OptionRule<Warn> = {
  read(value) {
    const onWarning = CALLBACK.read(value) as (text: string) => void;
    return (warning) => onWarning(formatMessage(warning));
  },
};

/** Holds a string to the same rule as its flag. */
export function textOf<T>(parse: Parser<T>): OptionRule<T> {
  return { read: (value) => parse(String(TEXT.read(value))) };
}

export function numberOf<T>(parse: Parser<T>): OptionRule<T> {
  return { read: (value) => parse(String(NUMBER.read(value))) };
}

export function listOf<T>({ read }: OptionRule<T>): OptionRule<T[]> {
  return { read: (value) => (LIST.read(value) as unknown[]).map(read) };
}

export function oneOrListOf<T>({ read }: OptionRule<T>): OptionRule<T[]> {
  return { read: (value) => [value].flat().map(read) };
}

/** What the flags, or other tools, call an option. */
const SYNONYMS = new Map(
  Object.entries({ name: 'fleet', yes: 'allowRealCluster', timeout: 'timeoutMs', for: 'forMs' }),
);

/** A `LocalCluster` has itself under this key. A spread copies that too, which tells its fields from options of the user's. */
export const SPREAD_CLUSTER = Symbol('LocalCluster');

/** The first step of every library function. It refuses each option that would not be used, and then tidies up after killed processes. */
export async function readOptions<Options extends object, R extends Rules<Options>>(
  functionName: string,
  options: Options,
  rules: R,
): Promise<ReadOptions<Options, R>> {
  if (!isFields(options)) throw new InputError(`${functionName}: expected an object of options`);
  const known = new Map<string, OptionRule>(Object.entries(rules));
  const cluster = fieldsOf(Reflect.get(options, SPREAD_CLUSTER));
  const isSet = (key: string): boolean => (options[key] ?? false) !== false;
  const read: Fields = {};

  for (const [key, value] of Object.entries(options)) {
    const rule = known.get(key);
    const isOfCluster = value === cluster[key] && key !== 'kubeconfig' && known.has('kubeconfig');
    if (value === undefined || isOfCluster) continue;
    const refuse = (problem: string): InputError =>
      new InputError(problem, { code: 'invalid-option', option: key, ...(isPlain(value) && { value }) });
    if (!rule) {
      const advice =
        didYouMean(SYNONYMS.get(key) ?? key, known.keys()) || ` It takes ${[...known.keys()].join(', ')}`;
      throw refuse(`${key}: ${functionName} has no such option.${advice}`);
    }
    try {
      read[key] = rule.read(value);
    } catch (error) {
      throw refuse(`${key}: ${expected(error, InputError).message}`);
    }
    if (isSet(key) && rule.needs?.some(isSet) === false)
      throw refuse(`${key} needs ${rule.needs.join(' or ')}`);
    const rival = isSet(key) && rule.excludes?.find(isSet);
    if (rival) throw refuse(`${rival} cannot be combined with ${key}`);
  }
  await removeLeftovers(read.onWarning as Warn | undefined);
  return read as ReadOptions<Options, R>;
}

function isPlain(value: unknown): value is string | number {
  return typeof value === 'string' || typeof value === 'number';
}
