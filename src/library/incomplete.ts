import { ClusterError } from '../errors.js';
import { describeShortfall, type Summary } from '../write/engine/tally.js';

/** Some objects failed, were not ready in time, or were not reached because the signal fired. */
export class IncompleteError extends ClusterError {
  override readonly name: string = 'IncompleteError';
  /** What did happen. */
  readonly summary: Summary;

  constructor(message: string, summary: Summary) {
    super(message);
    this.summary = summary;
  }
}

/** The summary, if it is one of success. */
export function requireComplete<T extends Summary>(summary: T): T {
  const shortfall = describeShortfall(summary);
  if (shortfall !== undefined) throw new IncompleteError(shortfall, summary);
  return summary;
}
