import { ClusterError } from '../errors.js';
import type { BuiltFleet } from '../fleet/fleet.js';
import type { Connection } from '../kube/connection.js';
import { groupBy } from '../maps.js';
import { awaitedOf, viewOfFleet } from '../observe/fleet-view.js';
import { observe } from '../observe/observe.js';
import { type Obstacle, Readiness } from '../observe/readiness.js';
import { round } from '../stats/round.js';
import { type Failure, INTERRUPTED, type Summary } from './tally.js';

export const DEFAULT_WAIT_MS = 5 * 60_000;

export interface WaitOptions {
  /** What `readySeconds` counts from, on the monotonic clock. */
  started: number;
  timeoutMs?: number;
  signal?: AbortSignal;
}

/** Waits until the fleet is ready. Whatever ends the wait, the result says so: it throws no error of the cluster's. */
export async function waitForFleet(
  connection: Connection,
  fleet: BuiltFleet,
  { started, timeoutMs = DEFAULT_WAIT_MS, signal: interrupt }: WaitOptions,
): Promise<Pick<Summary, 'readySeconds' | 'notReady' | 'stopped'>> {
  const { namespace } = connection.target;
  const readiness = new Readiness(awaitedOf(fleet, namespace));
  const view = { ...viewOfFleet(fleet, namespace), mayPoll: true };
  const expiry = new AbortController();
  const timer = setTimeout(() => expiry.abort(), timeoutMs);
  const signal = AbortSignal.any([expiry.signal, interrupt ?? []].flat());
  try {
    await observe({ connection, signal }, view, [readiness], (until) => until(() => readiness.isDecided));
  } catch (error) {
    if (!(error instanceof ClusterError)) throw error;
    return {
      stopped: interrupt?.aborted ? INTERRUPTED : `cannot tell whether the fleet is ready: ${error.message}`,
    };
  } finally {
    clearTimeout(timer);
  }

  const { obstacles, isDecided } = readiness;
  if (obstacles.length === 0) return { readySeconds: round((performance.now() - started) / 1000, 3) };
  const stopped = isDecided ? 'the fleet will not be ready' : 'timed out waiting for the fleet to be ready';
  return { notReady: groupObstacles(obstacles), stopped: interrupt?.aborted ? INTERRUPTED : stopped };
}

export function groupObstacles(obstacles: Obstacle[]): Failure[] {
  return [...groupBy(obstacles, ({ kind, cause }) => `${kind} ${cause}`).values()].map((alike) => {
    const [{ kind, cause, key }] = alike;
    return { kind, cause, count: alike.length, first: key.slice(key.indexOf('/') + 1) };
  });
}
