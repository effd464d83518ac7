import { pollUntil } from '../clock.js';
import {
  type ComponentTrouble,
  liveComponentsAt,
  findTroubles,
  describeComponentTrouble,
} from '../cluster/health.js';
import { unlessError, FakeNodesError } from '../errors.js';
import { Connection } from '../kube/http/connection.js';
import type { Warn } from '../message.js';
import { withTasks } from '../tasks.js';

const CHECK_MS = 5000;

/** A time for which a component did not keep up, on the monotonic clock. `cause` is what the last check found. */
export interface TroubleSpan extends ComponentTrouble {
  since: number;
  until: number;
}

/** Checks the cluster's health every few seconds while `work` lasts. Returns its result, and the times at which something was behind. */
export async function withHealthLog<T>(
  connection: Connection,
  onWarning: Warn | undefined,
  work: () => Promise<T>,
): Promise<[T, TroubleSpan[]]> {
  // What the user had stopped before is no trouble.
  const alive = liveComponentsAt(connection.target);
  const spans: TroubleSpan[] = [];
  let open: TroubleSpan[] = [];

  async function check(): Promise<boolean> {
    const since = performance.now();
    const troubles = (await unlessError(FakeNodesError, findTroubles(connection, alive))) ?? [];
    open = troubles.map((trouble) => {
      const earlier = open.find(({ component }) => component === trouble.component);
      const span = Object.assign(earlier ?? { since }, trouble, { until: performance.now() });
      if (!earlier) {
        spans.push(span);
        onWarning?.(describeComponentTrouble(trouble));
      }
      return span;
    });
    return false;
  }

  const result = await withTasks(undefined, ({ signal, start }) => {
    start(pollUntil(check, { intervalMs: CHECK_MS, signal }).then(() => undefined));
    return work();
  });
  return [result, spans];
}
