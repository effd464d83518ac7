import { InputError } from '../errors.js';
import type { Comparison } from '../results/recording/compare.js';
import { recordingsIn } from '../results/recording/files.js';
import type { Recording } from '../results/recording/format.js';
import { describeRecordings, findingsOf } from '../results/recording/report.js';

/** What recordings say. */
export interface Report {
  /** The answer, in a few sentences. */
  verdict: string;
  /** All that `fake-nodes report` prints. */
  text: string;
  /** One page, which needs no network. */
  html: string;
  /** Each figure across the labels, with its spread and any winner. */
  figures: Comparison[];
}

/** Shows one recording, or several side by side. Those with the same `label` count as repeats of one thing. */
export async function report(recordings: Recording | Recording[], ...more: never[]): Promise<Report> {
  if (more.length > 0) throw new InputError('report takes one argument. Give several recordings as a list');
  const all = recordingsIn(recordings, 'recordings').map((recording, index) => ({
    ...recording,
    label: recording.label ?? `recording ${index + 1}`,
  }));
  const { verdict, comparisons } = findingsOf(all);
  const { renderRecordings } = await import('../results/recording/page.js');
  return {
    verdict: verdict.text,
    text: describeRecordings(all),
    html: await renderRecordings(all),
    figures: comparisons,
  };
}
