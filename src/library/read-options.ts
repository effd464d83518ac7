import { removeLeftovers } from '../cluster/leftovers.js';
import { expected, InputError } from '../errors.js';
import { isFields, fieldsOf, type Fields } from '../maps.js';
import { didYouMean, type Warn } from '../message.js';
import type { Rules, ReadOptions, OptionRule } from './option-rules.js';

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
