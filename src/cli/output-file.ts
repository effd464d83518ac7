import { existsSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { codeOf, InputError } from '../errors.js';
import { describeFileError } from '../yaml/read.js';
import { nonEmpty } from '../yaml/scalars.js';
import { one, type Values } from './command.js';
import { outputFlag } from './flags.js';
import { printable, Terminal } from './terminal.js';

export const resultFlags = {
  ...outputFlag,
  out: one(nonEmpty, 'Write the result to this file, as JSON'),
  html: one(nonEmpty, 'Write a report with charts to this file'),
};

type ResultValues = Values<typeof resultFlags>;

/** Prints and saves a result in the forms that the flags ask for. */
export async function deliver(
  result: object,
  { output, out, html }: ResultValues,
  terminal: Terminal,
  forms: { text: () => string; page: () => Promise<string> },
): Promise<void> {
  if (output === 'json') terminal.printJson(result);
  else terminal.print(printable(forms.text()));
  if (out) await writeOutput(out, `${JSON.stringify(result, undefined, 2)}\n`);
  if (!html) return;
  await writeOutput(html, await forms.page());
  terminal.say(`Wrote the report to ${html}`);
}

/** Fails now, and not after a long run, if a result could not be saved. */
export async function checkDeliverable({ out, html }: ResultValues): Promise<void> {
  if (out !== undefined && html !== undefined && resolve(out) === resolve(html))
    throw new InputError('--out and --html name the same file');
  for (const file of [out, html]) if (file !== undefined) await checkWritable(file);
}

export async function writeOutput(file: string, text: string, flag: 'w' | 'wx' | 'a' = 'w'): Promise<void> {
  try {
    await writeFile(file, text, { flag });
  } catch (error) {
    const cause = codeOf(error) === 'EEXIST' ? 'it exists already' : describeFileError(error);
    throw new InputError(`cannot write ${file}: ${cause}`, { cause: error });
  }
}

async function checkWritable(file: string): Promise<void> {
  const existed = existsSync(file);
  await writeOutput(file, '', 'a');
  if (!existed) await rm(file);
}
