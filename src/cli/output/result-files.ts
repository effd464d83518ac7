import { resolve } from 'node:path';
import { InputError } from '../../errors.js';
import { checkOutput, type OutputFormat, writeOutput } from '../../output-file.js';
import { BENCH_FORMAT } from '../../results/benchmark/format.js';
import { RECORDING_FORMAT } from '../../results/recording/format.js';
import { nonEmpty } from '../../yaml/scalars.js';
import { one, type Values } from '../command.js';
import { outputFlag } from '../flags/shared.js';
import { printable, Terminal } from './terminal.js';

export const resultFlags = {
  ...outputFlag,
  out: one(nonEmpty, 'Write the result to this file, as JSON'),
  html: one(nonEmpty, 'Write a report with charts to this file'),
};

type ResultValues = Values<typeof resultFlags>;

/** A recording or a benchmark. */
export type ResultKind = keyof typeof FORMATS;

const FORMATS = {
  recording: formatsOf('recording', RECORDING_FORMAT),
  benchmark: formatsOf('benchmark', BENCH_FORMAT),
};

function formatsOf(noun: string, format: string): Record<'out' | 'html', OutputFormat> {
  const startsAs =
    (pattern: RegExp) =>
    (start: Buffer): boolean =>
      pattern.test(start.toString());
  return {
    out: {
      name: `a saved ${noun}`,
      matches: startsAs(new RegExp(`^[[\\s]*\\{\\s*"format":\\s*"${format}"`)),
    },
    html: {
      name: `the report of a ${noun}`,
      matches: startsAs(new RegExp(`^\\s*<!doctype html>[^]*<title>fake-nodes ${noun}</title>`)),
    },
  };
}

/** Prints and saves a result in the forms that the flags ask for. */
export async function deliver(
  kind: ResultKind,
  result: object,
  { output, out, html }: ResultValues,
  terminal: Terminal,
  forms: { text: () => string; page: () => Promise<string> },
): Promise<void> {
  if (output === 'json') terminal.printJson(result);
  else terminal.print(printable(forms.text()));
  if (out) await writeOutput(out, FORMATS[kind].out, [`${JSON.stringify(result, undefined, 2)}\n`]);
  if (!html) return;
  await writeOutput(html, FORMATS[kind].html, [await forms.page()]);
  terminal.say(`Wrote the report to ${html}`);
}

/** Fails now, and not after a long run, if a result could not be saved. `inputs` are the results that the command reads. */
export async function checkDeliverable(
  kind: ResultKind,
  { out, html, baseline }: ResultValues & { baseline?: string },
  inputs: string[] = [],
): Promise<void> {
  if (out !== undefined && html !== undefined && resolve(out) === resolve(html))
    throw new InputError('--out and --html name the same file');
  if (out !== undefined) await checkOutput(out, FORMATS[kind].out, [inputs, baseline ?? []].flat());
  if (html !== undefined) await checkOutput(html, FORMATS[kind].html);
}
