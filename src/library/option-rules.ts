// JavaScript checks no types, and an option that is ignored can do harm: `dryRun` on a function that has none would write.
import { removeLeftovers } from '../cluster/leftovers.js';
import { InputError } from '../errors.js';
import { fieldsOf, isFields } from '../fields.js';
import type { Warn } from '../fleet/group.js';
import { didYouMean } from '../wording.js';

export interface OptionRule {
  /** For messages, such as `true or false`. */
  expected: string;
  holds: (value: unknown) => boolean;
  /** The option has an effect only beside one of these. */
  needs?: string[];
  /** It has no effect beside any of these. */
  excludes?: string[];
}

/** The compiler sees to it that each option of `Options` has a rule. */
export type Rules<Options> = Record<keyof Options, OptionRule>;

const ofType = (expected: string, ...types: string[]): OptionRule => ({
  expected,
  holds: (value) => types.includes(typeof value),
});

export const SWITCH = ofType('true or false', 'boolean');
export const TEXT = ofType('a string', 'string');
/** A script may pass on what it has from a variable. */
export const NUMBER = ofType('a number', 'number', 'string');
export const CALLBACK = ofType('a function', 'function');
export const SIGNAL: OptionRule = {
  expected: 'an AbortSignal',
  holds: (value) => value instanceof AbortSignal,
};
export const OBJECT: OptionRule = { expected: 'an object', holds: isFields };

export function listOf({ expected, holds }: OptionRule): OptionRule {
  return {
    expected: `a list, each ${expected}`,
    holds: (value) => Array.isArray(value) && value.every(holds),
  };
}

export function oneOrListOf({ expected, holds }: OptionRule): OptionRule {
  return { expected: `${expected}, or a list of such`, holds: (value) => [value].flat().every(holds) };
}

/** What the flags, or other tools, call an option. */
const SYNONYMS = new Map(
  Object.entries({ name: 'fleet', yes: 'allowRealCluster', timeout: 'timeoutMs', for: 'forMs' }),
);

/** The first step of every library function. It refuses each option that would not be used, and then tidies up after killed processes. */
export async function begin<Options extends object>(
  functionName: string,
  options: Options,
  rules: Rules<Options>,
): Promise<void> {
  if (!isFields(options)) throw new InputError(`${functionName}: expected an object of options`);
  const known = new Map<string, OptionRule>(Object.entries(rules));
  const cluster = fieldsOf(Reflect.get(options, SPREAD_CLUSTER));
  const isSet = (key: string): boolean => (options[key] ?? false) !== false;
  for (const [key, value] of Object.entries(options)) {
    if (value === undefined || (value === cluster[key] && known.has('kubeconfig'))) continue;
    const rule = known.get(key);
    if (!rule) {
      const advice = didYouMean(SYNONYMS.get(key) ?? key, known.keys());
      throw new InputError(
        `${key}: ${functionName} has no such option.${advice || ` It takes ${[...known.keys()].join(', ')}`}`,
      );
    }
    if (!rule.holds(value)) throw new InputError(`${key}: expected ${rule.expected}`);
    if (!isSet(key)) continue;
    if (rule.needs && !rule.needs.some(isSet))
      throw new InputError(`${key} needs ${rule.needs.join(' or ')}`);
    const rival = rule.excludes?.find(isSet);
    if (rival) throw new InputError(`${rival} cannot be combined with ${key}`);
  }
  await removeLeftovers((options as { onWarning?: Warn }).onWarning);
}

/** A `LocalCluster` has itself under this key. A spread copies that too, which tells its fields from options of the user's. */
export const SPREAD_CLUSTER = Symbol('LocalCluster');
