import type { Contest } from '../record/compare.js';
import { recordingsIn } from '../record/files.js';
import { describeRecordings, findingsOf } from '../record/report.js';
import type { Recording } from '../record/result.js';

/** What recordings say. */
export interface Report {
  /** The answer, in a few sentences. */
  verdict: string;
  /** All that `fake-nodes report` prints. */
  text: string;
  /** One page, which needs no network. */
  html: string;
  /** Each figure across the labels, with its spread and any winner. */
  figures: Contest[];
}

/** Shows one recording, or several side by side. Those with the same `label` count as repeats of one thing. */
export async function report(recordings: Recording | Recording[]): Promise<Report> {
  const all = recordingsIn(recordings, 'recordings').map((recording, index) => ({
    ...recording,
    label: recording.label ?? `recording ${index + 1}`,
  }));
  const { verdict, contests } = findingsOf(all);
  const { renderRecordings } = await import('../record/page.js');
  return {
    verdict: verdict.text,
    text: describeRecordings(all),
    html: await renderRecordings(all),
    figures: contests,
  };
}
