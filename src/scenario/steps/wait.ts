import prettyMs from 'pretty-ms';
import { pause } from '../../clock.js';
import { parseWait } from '../../config/scenario-schema.js';
import { ClusterError } from '../../errors.js';
import { withCreateFailures } from '../../observe/create-failures.js';
import type { Obstacle } from '../../observe/readiness.js';
import { describeFailure } from '../../write/engine/tally.js';
import { groupObstacles } from '../../write/wait.js';
import type { StepContext, Step } from '../step.js';

const MAX_CAUSES = 5;

/** After this long, a wait says what holds it up. */
const LONG_WAIT_MS = 30_000;

export function waitStep(text: string): Step {
  const goal = parseWait(text);
  return {
    what: `wait ${text}`,
    hasGoal: typeof goal !== 'number',
    async perform(context) {
      const { session, conditions, signal } = context;
      if (typeof goal === 'number') return pause(goal, signal).then(() => undefined);
      const since = performance.now();
      // Before the watch shows what the last step did, all may seem well.
      await session.catchUp(signal);
      await waitUntilClear(context, () =>
        conditions.obstaclesTo(goal, session.replicas.workloads, { since, now: performance.now() }),
      );
      if (goal === 'finished' && !conditions.hasSeenJob)
        throw new ClusterError('it waits for Jobs, and there has been none');
      return undefined;
    },
  };
}

/** Waits until there is no obstacle. If the context's time-out or signal ends the wait, the error names the obstacles. */
export async function waitUntilClear(
  { connection, session, timeoutMs, signal, writing }: StepContext,
  obstacles: () => Obstacle[],
): Promise<void> {
  let nextLook = 0;
  const isClear = (): boolean => {
    const began = performance.now();
    if (began < nextLook) return false;
    const { length } = obstacles();
    // In a large cluster a check is slow, so checks are spaced to take at most 2% of the time that is being measured.
    nextLook = began + 50 * (performance.now() - began);
    return length === 0;
  };
  const causes = (found = obstacles()): string[] =>
    groupObstacles(found)
      .slice(0, MAX_CAUSES)
      .map((failure) => describeFailure(failure, 'held it up'));
  const reminder = setTimeout(() => {
    const heading = `still waiting after ${prettyMs(LONG_WAIT_MS)}`;
    writing.onWarning?.([heading, ...causes()].join('; '));
  }, LONG_WAIT_MS);
  try {
    if (await session.until(isClear, timeoutMs, signal)) return;
  } finally {
    clearTimeout(reminder);
  }
  const found = await withCreateFailures(connection, obstacles());
  throw new ClusterError(
    [...(signal.aborted ? [] : [`gave up after ${prettyMs(timeoutMs)}`]), ...causes(found)].join('; '),
  );
}
