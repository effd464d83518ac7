import prettyMs from 'pretty-ms';
import { pause } from '../../clock.js';
import { parseWait, type StepFields } from '../../config/scenario-schema.js';
import { ClusterError } from '../../errors.js';
import { listSome } from '../../message.js';
import { withCreateFailures } from '../../observe/create-failures.js';
import type { Obstacle } from '../../observe/readiness.js';
import { describeFailure } from '../../write/engine/tally.js';
import { groupObstacles } from '../../write/wait.js';
import type { Step, StepContext } from '../step.js';
import { obstaclesOfNamed } from '../wait-conditions.js';

const MAX_CAUSES = 5;

/** After this long, a wait says what holds it up. */
const LONG_WAIT_MS = 30_000;

export function waitStep(wait: NonNullable<StepFields['wait']>): Step {
  const goal = typeof wait === 'string' ? parseWait(wait) : wait;
  return {
    what: typeof wait === 'string' ? `wait ${wait}` : `wait for ${listSome(wait.ready, 3)}`,
    hasGoal: typeof goal !== 'number',
    async perform(context) {
      const { session, conditions, signal } = context;
      if (typeof goal === 'number') return pause(goal, signal).then(() => undefined);
      const since = performance.now();
      // Before the watch shows what the last step did, all may seem well.
      await session.catchUp(signal);
      await waitUntilClear(context, () =>
        typeof goal === 'object'
          ? obstaclesOfNamed(goal.ready, session.replicas.workloads)
          : conditions.obstaclesTo(goal, session.replicas.workloads, { since, now: performance.now() }),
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
