import type { Command } from './command.js';
import { type CommandEntry, commandName, commandPathOf, COMMANDS } from './registry.js';

/** What the scripts of `completion` call the program with, before the words so far. */
export const COMPLETE = '--get-yargs-completions';

export interface Completion {
  word: string;
  describe?: string;
}

/** What the last of these words could become. With no offer, the shell completes the name of a file. */
export async function completeWords(words: string[]): Promise<Completion[]> {
  // bash makes three words of --flag=value.
  const [current = '', ...before] = words.toReversed().filter((word) => word !== '=');
  if (before.includes('--')) return [];

  const entry: Pick<CommandEntry, 'children' | 'load'> = commandPathOf(before.toReversed()).at(-1) ?? {
    children: COMMANDS,
  };
  const { flags = {}, choices = [] }: Partial<Command> = (await entry.load?.()) ?? {};

  const [, open] =
    Object.entries(flags).find(([name, { alias }]) =>
      [name, alias].includes(/^--?(.+)/.exec(before[0] ?? '')?.[1] ?? ''),
    ) ?? [];
  if (open && !open.isSwitch) {
    const earlier = current.slice(0, current.lastIndexOf(',') + 1);
    return (open.choices?.() ?? []).map((choice) => ({ word: earlier + choice }));
  }
  if (current.startsWith('-'))
    return Object.entries({ ...flags, help: { describe: 'Show help', hidden: false } }).flatMap(
      ([name, { describe, hidden }]) => (hidden ? [] : { word: `--${name}`, describe }),
    );
  return [
    ...(entry.children ?? []).map((child) => ({ word: commandName(child), describe: child.describe })),
    ...choices.map((word) => ({ word })),
  ];
}

/** zsh shows what follows a colon beside the word. */
export function formatCompletions(
  offers: Completion[],
  { SHELL = '', ZSH_NAME = '' }: NodeJS.ProcessEnv,
): string {
  const isZsh = `${SHELL}${ZSH_NAME}`.includes('zsh');
  return offers.map(({ word, describe }) => `${word}${isZsh && describe ? `:${describe}` : ''}\n`).join('');
}
