import { ClusterError, INTERRUPTED, type ErrorCode } from '../errors.js';
import type { Fit } from '../fit/result.js';
import type { BenchResult } from '../results/benchmark/format.js';
import type { Recording } from '../results/recording/format.js';
import { type Summary, describeShortfall } from '../write/engine/tally.js';

// Failures that come with a result.

/** Some objects failed, were not ready in time, or were not reached because the signal fired. */
export class IncompleteError extends ClusterError {
  override readonly name: string = 'IncompleteError';
  /** What was written before the failure. */
  readonly summary: Summary;

  constructor(problem: string, summary: Summary) {
    super(problem, { code: summary.stopped === INTERRUPTED ? 'interrupted' : 'incomplete' });
    this.summary = summary;
  }
}

/** A benchmark that the cluster cut short, or that missed an expectation. */
export class BenchmarkError extends ClusterError {
  override readonly name: string = 'BenchmarkError';
  /** The runs that were finished. */
  readonly result: BenchResult;

  constructor(problem: string, code: ErrorCode, result: BenchResult) {
    super(problem, { code });
    this.result = result;
  }
}

/** A recording that ended early, or missed an expectation. */
export class RecordingError extends ClusterError {
  override readonly name: string = 'RecordingError';
  /** What was measured all the same: one for each run that was begun. */
  readonly recordings: Recording[];

  constructor(problem: string, code: ErrorCode, recordings: Recording[]) {
    super(problem, { code });
    this.recordings = recordings;
  }
}

/** Some pod fits on no number of nodes. */
export class FitError extends ClusterError {
  override readonly name: string = 'FitError';
  /** The result, which names those pods and holds the answers for the other presets. */
  readonly fit: Fit;

  constructor(problem: string, fit: Fit) {
    super(problem, { code: 'unschedulable' });
    this.fit = fit;
  }
}

/** The summary, if it is one of success. */
export function requireComplete<T extends Summary>(summary: T): T {
  const shortfall = describeShortfall(summary);
  if (shortfall !== undefined) throw new IncompleteError(shortfall, summary);
  return summary;
}
