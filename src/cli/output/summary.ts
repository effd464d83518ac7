import { ClusterError, INTERRUPTED } from '../../errors.js';
import { formatCount, plural } from '../../message.js';
import { describeShortfall, describeFailure, type Summary, Tally } from '../../write/engine/tally.js';
import { EXIT } from '../command.js';
import { describeError, type Terminal } from './terminal.js';

const ACTIONS = ['created', 'updated', 'deleted', 'unchanged', 'failed', 'skipped'] as const;

/** Prints a summary, as a line or as JSON, and then what went wrong. Returns the exit code. */
export function reportSummary(summary: Summary, terminal: Terminal, line = describeSummary(summary)): number {
  terminal.printResult(withError(summary), line);
  return reportOutcome(summary, terminal);
}

/** The summary, with an `error` unless it is one of success. */
export function withError(summary: Summary): object {
  const message = describeShortfall(summary);
  const code = summary.stopped === INTERRUPTED ? 'interrupted' : 'incomplete';
  return message === undefined ? summary : { ...summary, error: { code, message } };
}

/** Prints what went wrong, if anything did. Returns the exit code. */
export function reportOutcome(summary: Summary, terminal: Terminal): number {
  const { stopped, failures, skipped, notReady = [] } = summary;
  for (const failure of failures) terminal.error(describeFailure(failure, 'failed'));
  if (stopped === INTERRUPTED) return EXIT.interrupted;
  if (stopped !== undefined && !failures.some(({ cause }) => cause.startsWith(stopped)))
    terminal.error(skipped > 0 ? `stopped early: ${stopped}` : stopped);
  for (const failure of notReady) terminal.error(describeFailure(failure, 'not ready'));
  return summary.failed > 0 || stopped !== undefined ? EXIT.failed : EXIT.ok;
}

/** Awaits `work`. If it fails before the first object, a script that asked for JSON still gets a summary. */
export async function withSummaryOnFailure<T>(
  work: Promise<T>,
  fleet: string,
  terminal: Terminal,
): Promise<T> {
  try {
    return await work;
  } catch (error) {
    if (terminal.wantsJson && error instanceof ClusterError)
      terminal.printJson({
        ...new Tally().summary(fleet),
        stopped: terminal.wasInterrupted ? INTERRUPTED : error.message,
        error: describeError(error),
      });
    throw error;
  }
}

export function describeSummary(summary: Summary): string {
  const { fleet, seconds, perSecond, latencyMs, direct, retries, throttled } = summary;
  const counts = ACTIONS.filter((action) => summary[action] > 0).map(
    (action) => `${formatCount(summary[action])} ${action}`,
  );
  if (counts.length === 0)
    return `Fleet "${fleet}": ${summary.stopped === undefined ? 'nothing to do' : 'nothing done'}.`;
  const ms = (value: number): string => `${formatCount(value)} ms`;
  const details = [
    ...(direct > 0 ? [`${formatCount(direct)} directly`] : []),
    ...(perSecond > 0
      ? [
          `${perSecond < 10 ? perSecond : formatCount(perSecond)}/s`,
          `latency p50 ${ms(latencyMs.p50)}, p99 ${ms(latencyMs.p99)}, max ${ms(latencyMs.max)}`,
        ]
      : []),
    ...(retries > 0
      ? [`${plural(retries, 'retry')}${throttled > 0 ? `, ${formatCount(throttled)} throttled` : ''}`]
      : []),
  ];
  return `Fleet "${fleet}": ${counts.join(', ')} in ${seconds.toFixed(1)} s${details.length > 0 ? ` (${details.join('; ')})` : ''}.`;
}
