import type { Command } from './command.js';
import { sectionsOf } from './flags/sections.js';
import { type CommandEntry, commandPathOf } from './registry.js';

/** The widest first column. The description of a longer flag starts on the next line. */
const COLUMN = 24;

/** The help of the command that these words begin with, for a terminal of this width. */
export async function describeCommand(words: string[], program: string, width: number): Promise<string> {
  const path = commandPathOf(words);
  const entry = path.at(-1);
  const command = await entry?.load?.();
  const table = (title: string, rows: [string, string][]): string =>
    [`${title}:`, ...formatRows(rows, width)].join('\n');
  const examples = (command?.examples ?? entry?.examples ?? []).map(
    // A command is never wrapped, so that it can be copied.
    ([line, purpose]) =>
      [...wrap(purpose, width - 4).map((part) => `  # ${part}`), `  ${program} ${line}`].join('\n'),
  );
  const children = (entry?.children ?? []).map(({ usage, describe }): [string, string] => [usage, describe]);
  return [
    `Usage: ${program} ${usageOf(path, command)}`,
    wrap(`${entry?.describe ?? ''}.`, width).join('\n'),
    ...(children.length > 0 ? [table('Commands', children)] : []),
    `Examples:\n${examples.join('\n\n')}`,
    ...(command ? sectionsOf(command) : []).map(({ title, flags }) =>
      table(
        title,
        flags.map(([name, { alias, describe }]) => [
          `${alias?.length === 1 ? `-${alias},` : '   '} --${name}`,
          describe,
        ]),
      ),
    ),
  ].join('\n\n');
}

/** The line that shows how a command is typed, such as `cluster save <file> [options]`. */
export function usageOf(path: CommandEntry[], command: Command | undefined): string {
  const rest = command
    ? [Object.keys(command.flags).length > 0 && '[options]', path.at(-1)?.takesCommand && '[-- program...]']
    : ['<command>'];
  return [...path.map(({ usage }) => usage), ...rest].filter(Boolean).join(' ');
}

function formatRows(rows: [string, string][], width: number): string[] {
  return rows.flatMap(([term, text]) => {
    const lines = wrap(text, width - COLUMN - 2).map((line) => ' '.repeat(COLUMN + 2) + line);
    const [first = '', ...rest] = lines;
    return term.length <= COLUMN - 2
      ? [`  ${term}${first.slice(term.length + 2)}`, ...rest]
      : [`  ${term}`, ...lines];
  });
}

function wrap(text: string, width: number): string[] {
  return text.match(new RegExp(`\\S.{0,${Math.max(20, width) - 1}}(?= |$)|\\S+`, 'g')) ?? [];
}
