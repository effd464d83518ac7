import { dnsLabel } from '../../api/names.js';
import { parseExpectation } from '../../config/expectation.js';
import { labelSelector } from '../../config/kwok/schema.js';
import { INTERRUPTED } from '../../errors.js';
import type { SessionOptions } from '../../record/session.js';
import type { Recording, RecordingProgress } from '../../results/recording/format.js';
import { describeRecordings } from '../../results/recording/report.js';
import { describeTrouble } from '../../results/recording/wording.js';
import { formatCount, plural } from '../../wording.js';
import { EXIT, many, one, type Values } from '../command.js';
import { byFlag, connectionFlags } from '../flags/shared.js';
import { statusLine } from './progress.js';
import { checkDeliverable, deliver, resultFlags } from './result-files.js';
import { Terminal } from './terminal.js';

export const expectFlag = {
  expect: many(parseExpectation, "Exit with 3 unless this holds, as in 'pods.pending == 0'; repeatable"),
};

/** What `record` and `play` share. */
export const recordingFlags = {
  namespace: one(dnsLabel, 'Count only the pods of this namespace (default: all)', { alias: 'n' }),
  selector: one(labelSelector, 'Count only pods with these labels', { alias: 'l' }),
  ...byFlag,
  ...expectFlag,
  ...resultFlags,

  ...connectionFlags,
};

/** Runs `work` with the options that the flags give, and a line of progress. */
export async function whileRecording<T>(
  values: Values<typeof recordingFlags>,
  terminal: Terminal,
  work: (options: SessionOptions) => Promise<T>,
): Promise<T> {
  const { namespace, selector, expect } = values;
  await checkDeliverable('recording', values);
  const line = statusLine(terminal);
  return work({
    ...{ namespace, selector, expect },
    by: [...new Set(values.by.flat())],
    signal: terminal.signal,
    onWarning: terminal.warn,
    onOutput: (text) => terminal.say(text),
    onProgress: (progress) => line.show(describeProgress(progress)),
  }).finally(line.clear);
}

/** Prints and saves one recording or several, and gives the exit code. */
export async function reportRecordings(
  result: Recording | Recording[],
  values: Values<typeof resultFlags>,
  terminal: Terminal,
): Promise<number> {
  const recordings = [result].flat();
  await deliver('recording', result, values, terminal, {
    text: () => describeRecordings(recordings),
    page: async () => (await import('../../results/recording/page.js')).renderRecordings(recordings),
  });
  const troubled = recordings.filter((recording) => describeTrouble(recording) !== undefined);
  for (const recording of troubled.filter(
    ({ stopped }) => stopped !== INTERRUPTED || !terminal.wasInterrupted,
  ))
    terminal.error(
      `${recordings.length > 1 ? `${recording.label ?? 'a run'}: ` : ''}${describeTrouble(recording) ?? ''}`,
    );
  if (troubled.some(({ stopped }) => stopped !== undefined))
    return terminal.wasInterrupted ? EXIT.interrupted : EXIT.failed;
  return troubled.length > 0 ? EXIT.threshold : EXIT.ok;
}

function describeProgress({ seconds, steps, nodes, created, scheduled, pending }: RecordingProgress): string {
  const pods = `${plural(created, 'pod')} created, ${formatCount(scheduled)} scheduled, ${formatCount(pending)} pending`;
  return [`${Math.floor(seconds)} s`, plural(nodes, 'node'), pods, steps.join(' + ')].join('  ').trimEnd();
}
