import { InputError } from '../errors.js';
import { oneOf, type Parser } from '../yaml/scalars.js';

/** More of a cluster, which is asked for with `--with`. Each costs writes, or changes what a script sees. */
export const EXTRAS = ['events', 'logs', 'metrics', 'storage', 'load-balancer', 'stages'] as const;

export type Extra = (typeof EXTRAS)[number];

/** Words add up from left to right, so `none,events` is events alone. */
export type ExtraWord = Extra | 'all' | 'none';

/** Those that work on any cluster. The others need a way back from the API server, or would mislead a real cluster. */
export const PORTABLE_EXTRAS: readonly Extra[] = ['events', 'storage', 'stages'];

export const extraWord: Parser<ExtraWord> = oneOf([...EXTRAS, 'all', 'none']);

export function chooseExtras(words: ExtraWord[] = [], available: readonly Extra[] = EXTRAS): Extra[] {
  const wanted = words.slice(words.lastIndexOf('none') + 1);
  const missing = EXTRAS.filter((extra) => wanted.includes(extra) && !available.includes(extra)).join();
  if (missing)
    throw new InputError(
      `--with ${missing} is only for the local cluster: use "cluster up --with ${missing}", or --local`,
    );
  return available.filter((extra) => wanted.includes(extra) || wanted.includes('all'));
}

/** Whether the API server has to reach `run` for these. */
export function needEndpoint(words: ExtraWord[] | undefined): boolean {
  return chooseExtras(words).some((extra) => extra === 'logs' || extra === 'metrics');
}
