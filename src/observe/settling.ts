import { DAEMON_SETS } from '../api/resource.js';
import type { Until, View } from './observe.js';

/** The time that a controller gets to bring its status up to date with what we have seen. */
const CATCH_UP_MS = 1000;

/** A DaemonSet's controller counts only the nodes that it has heard of so far. */
export function mayLag({ subjects }: View): boolean {
  return subjects.some(({ resource }) => resource === DAEMON_SETS);
}

/** As `until`. Where a status may lag, `isDone` must also have held for a moment. */
export function untilSettled(
  until: Until,
  isDone: () => boolean,
  lags: boolean,
  timeoutMs?: number,
): Promise<boolean> {
  let doneSince = Infinity;
  return until(() => {
    const now = performance.now();
    doneSince = isDone() ? Math.min(doneSince, now) : Infinity;
    return now - doneSince >= (lags ? CATCH_UP_MS : 0);
  }, timeoutMs);
}
