import { InputError } from '../errors.js';
import { message, option } from '../message.js';
import { oneOf, type Parser } from '../yaml/scalars.js';

/** The addons that `--with` enables. They are off by default, since each costs writes or changes what a script sees. */
export const ADDONS = ['events', 'logs', 'metrics', 'storage', 'load-balancer', 'stages'] as const;

export type Addon = (typeof ADDONS)[number];

/** Words add up from left to right, so `none,events` is events alone. */
export type AddonWord = Addon | 'all' | 'none';

/** The addons that work on any cluster. The others need the API server to reach `run`, or would mislead a real cluster. */
export const PORTABLE_ADDONS: readonly Addon[] = ['events', 'storage', 'stages'];

export const addonWord: Parser<AddonWord> = oneOf([...ADDONS, 'all', 'none']);

export function chooseAddons(words: AddonWord[] = [], available: readonly Addon[] = ADDONS): Addon[] {
  const wanted = words.slice(words.lastIndexOf('none') + 1);
  const missing = ADDONS.filter((addon) => wanted.includes(addon) && !available.includes(addon)).join();
  if (missing)
    throw new InputError(message`${option('with', missing)} is only for the local cluster`, {
      fix: message`Use "fake-nodes cluster up --with ${missing}", or ${option('local')}`,
    });
  return available.filter((addon) => wanted.includes(addon) || wanted.includes('all'));
}

/** Whether the API server has to reach `run` for these. */
export function needEndpoint(words: AddonWord[] | undefined): boolean {
  return chooseAddons(words).some((addon) => addon === 'logs' || addon === 'metrics');
}
