import { formatCount, plural } from '../../message.js';
import type { SessionOptions } from '../../record/session.js';
import { writeResultFiles } from '../../results/files.js';
import { RECORDING_FORMAT, type RecordingProgress } from '../../results/recording/format.js';
import { failureIn, type ResultReport } from '../../results/results.js';
import { EXIT, type Values } from '../command.js';
import { criteriaFrom, recordingFlags, type ResultValues } from '../flags/results.js';
import { metricOptionsFrom } from '../flags/shared.js';
import { statusLine } from './progress.js';
import { printable, Terminal } from './terminal.js';

/** Runs `work` with the options that the flags give, and a line of progress. */
export async function whileRecording<T>(
  values: ResultValues & Partial<Values<typeof recordingFlags>>,
  terminal: Terminal,
  work: (options: SessionOptions & { onStatus: (line: string) => void }) => Promise<T>,
): Promise<T> {
  const { namespace, selector } = values;
  const line = statusLine(terminal);
  return work({
    ...{ namespace, selector, ...(await criteriaFrom(RECORDING_FORMAT, values)) },
    ...metricOptionsFrom(values),
    ...terminal.hooks,
    onOutput: terminal.say,
    onStatus: line.show,
    onProgress: (progress) => line.show(describeProgress(progress)),
  }).finally(line.clear);
}

/** Prints and saves a report in the forms that the flags ask for, and gives the exit code. */
export async function deliverReport(
  report: ResultReport,
  values: ResultValues,
  terminal: Terminal,
  missesCount = true,
): Promise<number> {
  terminal.printResult(report.data, printable(report.text));
  await writeResultFiles(report, values);
  if (values.html) terminal.say(`Wrote the report to ${values.html}`);

  const failure = failureIn(report);
  if (!failure || (failure.code === 'expectation-missed' && !missesCount)) return EXIT.ok;
  if (failure.code !== 'interrupted' || !terminal.wasInterrupted)
    for (const reason of failure.reasons) terminal.error(reason);
  if (failure.code === 'expectation-missed') return EXIT.threshold;
  return terminal.wasInterrupted ? EXIT.interrupted : EXIT.failed;
}

function describeProgress({ seconds, steps, nodes, created, scheduled, pending }: RecordingProgress): string {
  const pods = `${plural(created, 'pod')} created, ${formatCount(scheduled)} scheduled, ${formatCount(pending)} pending`;
  return [`${Math.floor(seconds)} s`, plural(nodes, 'node'), pods, steps.join(' + ')].join('  ').trimEnd();
}
