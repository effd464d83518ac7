import { InputError } from '../errors.js';
import { groupBy } from '../maps.js';
import { quote } from '../message.js';
import type { Parser } from '../yaml/scalars.js';
import type { Terminal } from './output/terminal.js';

export const EXIT = { ok: 0, failed: 1, usage: 2, threshold: 3, interrupted: 130 } as const;

/** A flag, whose value is a `T`. */
export interface Flag<T> {
  describe: string;
  alias?: string;
  isSwitch?: boolean;
  hidden?: boolean;
  /** The values that completion offers. Default: those that its parser takes, if it has a list. */
  choices?: () => readonly string[];
  /** Flags that make another choice. If one of them is given, this flag's variable is ignored. */
  rivals?: string[];
  /** Ignore this flag's variable, since the flag means something else here than in other commands. */
  hasNoVariable?: boolean;
  /** This flag is refused unless one of these is given too. */
  needs?: string[];
  /** This flag is refused if any of these is given too. */
  excludes?: string[];
  /** Parses all the texts that were given for this flag, in order. */
  read: (texts: string[]) => T;
}

export type Flags = Record<string, Flag<unknown>>;
export type Values<F extends Flags> = { [Name in keyof F]: ReturnType<F[Name]['read']> };

type Outcome = number | undefined;

export interface Command<F extends Flags = Flags> {
  flags: F;
  /** The flags that the help lists first. */
  common?: string[];
  examples: [command: string, purpose: string][];
  /** The words that completion offers after the command's name. */
  choices?: readonly string[];
  /** Returns the exit code, unless that is 0. `typed` names the flags of the command line, and not those of variables. */
  run(values: Values<F>, terminal: Terminal, words: string[], typed: string[]): Outcome | Promise<Outcome>;
}

export function defineCommand<F extends Flags>(command: Command<F>): Command<F> {
  return command;
}

export type FlagOptions = Omit<Flag<unknown>, 'describe' | 'isSwitch' | 'read'>;

/** A flag with one value. A second value is refused, since one of the two would be ignored. */
export function one<T>(parse: Parser<T>, describe: string, options?: FlagOptions): Flag<T | undefined> {
  const read = (texts: string[]): T | undefined => {
    const [first, second] = new Set(texts);
    if (second !== undefined)
      throw new InputError(`it takes one value, but got ${quote(first ?? '')} and ${quote(second)}`);
    return first === undefined ? undefined : parse(first);
  };
  return { describe, choices: () => parse.choices ?? [], ...options, read };
}

/** As `many`, for `key=value`, where a second value for a key is refused. */
export function keyed<T>(parse: Parser<T>, describe: string): Flag<T[]> {
  const read = (texts: string[]): T[] => {
    for (const [key, same] of groupBy(new Set(texts), (text) => text.replace(/=.*/s, '')))
      if (same.length > 1) throw new InputError(`${quote(key)} is given two values`);
    return texts.map((text) => parse(text));
  };
  return { describe, read };
}

export function many<T>(parse: Parser<T>, describe: string, options?: FlagOptions): Flag<T[]> {
  const read = (texts: string[]): T[] => texts.map((text) => parse(text));
  return { describe, choices: () => parse.choices ?? [], ...options, read };
}

/** Refuses any of these flags that was typed. A variable is meant for all commands, and so is passed over instead. */
export function refuseFlags(typed: string[], names: string[], reason: string): void {
  const unused = typed.find((name) => names.includes(name));
  if (unused !== undefined) throw new InputError(`--${unused} ${reason}`, { code: 'invalid-option' });
}
