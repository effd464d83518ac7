// The files that a report can be saved as.
import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { InputError } from '../errors.js';
import { message, option } from '../message.js';
import { checkOutput, writeOutput, type OutputFormat } from '../output-file.js';
import { packageFile } from '../package-files.js';
import { describeJudgement } from './expectations.js';
import { type Result, RESULT_NOUNS } from './kinds.js';
import type { ResultReport } from './results.js';

const FORMS = ['out', 'html', 'markdown', 'junit'] as const;
type Form = (typeof FORMS)[number];

/** The path for each form that is wanted. `out` is the result itself, as JSON. */
export type ResultFiles = Partial<Record<Form, string>>;

/** Fails now, and not after a long run, if a file could not be saved. `inputs` are the results that the command reads. */
export async function checkResultFiles(
  format: Result['format'],
  files: ResultFiles,
  inputs: string[] = [],
): Promise<void> {
  const wanted = wantedIn(files);
  for (const [form, file] of wanted) {
    const [first = form] = wanted.find(([, other]) => resolve(other) === resolve(file)) ?? [];
    if (first !== form)
      throw new InputError(message`${option(first)} and ${option(form)} name the same file`);
    await checkOutput(file, outputFormatOf(format, form), inputs);
  }
}

export async function writeResultFiles(report: ResultReport, files: ResultFiles): Promise<void> {
  for (const [form, file] of wantedIn(files))
    await writeOutput(file, outputFormatOf(report.format, form), [await renderReport(report, form)]);
}

export async function renderReport(report: ResultReport, form: Form): Promise<string> {
  const { format, data, page, verdict, stopped } = report;
  if (form === 'out') return `${JSON.stringify(data, undefined, 2)}\n`;
  const title = `fake-nodes ${RESULT_NOUNS[format]}`;
  const read = (...path: string[]): Promise<string> => readFile(packageFile(...path), 'utf8');
  const source = await read('templates', `report.${form}.hbs`);
  const render = (await import('handlebars')).default.compile(source);
  if (form !== 'html') return render({ title, verdict, stopped, runs: runsOf(report) }, { helpers: ESCAPES });
  return render({
    ...{ ...page, title, script: await read('templates', 'report.js') },
    library: await read('dist', 'uPlot.iife.min.js'),
    libraryStyle: await read('dist', 'uPlot.min.css'),
    // A file's name must not be able to end the script element.
    charts: JSON.stringify(page.charts).replaceAll('<', '\\u003c'),
  });
}

/** Labels and reasons come from users and servers, and must stay text. Handlebars itself escapes the markup of XML. */
const ESCAPES = {
  markdown: (text: unknown) =>
    String(text)
      .replace(/\p{Cc}/gu, ' ')
      .replace(/[\\`*_[\]<>|&~$@]/g, '\\$&'),
  xml: (text: unknown) => String(text).replace(/[\p{Cc}\p{Cs}\ufffe\uffff]/gu, ' '),
};

function runsOf({ data, format }: ResultReport): object[] {
  return [data].flat().map((result, index, { length }) => {
    const label = ('label' in result ? result.label : result.settings.fleet) ?? RESULT_NOUNS[format];
    const expectations = (result.expectations ?? []).map((each) => ({
      ...each,
      line: describeJudgement(each),
    }));
    return {
      name: length > 1 ? `Run ${index + 1}: ${label}` : label,
      stopped: result.stopped,
      expectations,
      tests: expectations.length + 1,
      failures: expectations.filter(({ met }) => !met).length,
    };
  });
}

function wantedIn(files: ResultFiles): [Form, string][] {
  return FORMS.flatMap((form): [Form, string][] => (files[form] === undefined ? [] : [[form, files[form]]]));
}

function outputFormatOf(format: Result['format'], form: Form): OutputFormat {
  const noun = RESULT_NOUNS[format];
  const [name, start] = {
    out: [`a saved ${noun}`, `[[\\s]*\\{\\s*"format":\\s*"${format}"`],
    html: [`the report of a ${noun}`, `<!doctype html>[^]*<title>fake-nodes ${noun}</title>`],
    markdown: [`the Markdown report of a ${noun}`, `<!-- fake-nodes ${noun} -->`],
    junit: [`the JUnit report of a ${noun}`, `<\\?xml.*\\s*<testsuites name="fake-nodes ${noun}"`],
  }[form] as [string, string];
  return { name, matches: (bytes) => new RegExp(`^\\s*${start}`).test(bytes.toString()) };
}
