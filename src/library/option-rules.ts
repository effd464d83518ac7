import { dnsLabel } from '../api/names.js';
import { objectCount } from '../config/fleet/schema.js';
import { SIDE_EFFECTS } from '../config/side-effects.js';
import { InputError } from '../errors.js';
import { fieldsOf, isFields } from '../maps.js';
import { formatMessage, type Warn } from '../message.js';
import { concurrencyNumber, oneOf, type Parser, positiveNumber, wholeNumber } from '../yaml/scalars.js';

// JavaScript checks no types, and an option that is ignored can do harm: `dryRun` on a function that has none would write.

export interface OptionRule<T = unknown> {
  /** Checks a value, and gives it as the feature takes it. */
  read: (value: unknown) => T;
  /** The option has an effect only beside one of these. */
  needs?: string[];
  /** The option is refused beside any of these. */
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
const ON_WARNING: OptionRule<Warn> = {
  read(value) {
    const onWarning = CALLBACK.read(value) as (text: string) => void;
    return (warning) => onWarning(formatMessage(warning));
  },
};

/** A string option that is parsed as its flag is. */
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

export const MILLISECONDS = numberOf(wholeNumber(0, 2 ** 31 - 1));
export const COUNT = numberOf(objectCount);
export const NAME = textOf(dnsLabel);
export const COMMON = { signal: SIGNAL, onWarning: ON_WARNING };
export const ACCESS = {
  kubeconfig: KUBECONFIG,
  context: TEXT,
  as: TEXT,
  asGroups: listOf(textOf(String)),
  requestTimeoutMs: MILLISECONDS,
};
export const CLUSTER = { ...ACCESS, namespace: NAME };
export const CONSENT = { allowRealCluster: SWITCH, allow: oneOrListOf(textOf(oneOf(SIDE_EFFECTS))) };
export const RATE = { concurrency: numberOf(concurrencyNumber), rate: numberOf(positiveNumber) };
export const PACE = { ...COMMON, ...RATE, onProgress: CALLBACK };
export const WAIT = { wait: SWITCH, timeoutMs: { ...MILLISECONDS, needs: ['wait'] } };
