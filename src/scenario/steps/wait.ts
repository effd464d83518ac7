import prettyMs from 'pretty-ms';
import { pause } from '../../clock.js';
import { parseWait, type StepFields } from '../../config/scenario-schema.js';
import { ClusterError } from '../../errors.js';
import { listSome } from '../../message.js';
import { withCreateFailures } from '../../observe/create-failures.js';
import type { Obstacle } from '../../observe/readiness.js';
import { describeFailure } from '../../write/engine/tally.js';
import { groupObstacles } from '../../write/wait.js';
import { duration } from '../../yaml/scalars.js';
import type { Step, StepContext } from '../step.js';
import { obstaclesOfNamed } from '../wait-conditions.js';

const MAX_CAUSES = 5;

/** After this long, a wait says what holds it up. */
const LONG_WAIT_MS = 30_000;

/** For how long no node may come or go, by default. */
const STABLE_MS = 30_000;

export function waitStep(wait: NonNullable<StepFields['wait']>): Step {
  if (typeof wait !== 'string') {
    const { ready: keys, stable = '' } = wait;
    return keys
      ? goalStep(`wait for ${listSome(keys, 3)}`, ({ session }) =>
          obstaclesOfNamed(keys, session.replicas.workloads),
        )
      : stableStep(`wait stable for ${stable}`, duration(stable));
  }
  const [what, goal] = [`wait ${wait}`, parseWait(wait)];
  if (typeof goal === 'number')
    return { what, perform: ({ signal }) => pause(goal, signal).then(() => undefined) };
  if (goal === 'stable') return stableStep(what, STABLE_MS);

  const step = goalStep(what, ({ session, conditions }, since) =>
    conditions.obstaclesTo(goal, session.replicas.workloads, { since, now: performance.now() }),
  );
  return {
    ...step,
    async perform(context) {
      await step.perform(context);
      if (goal === 'finished' && !context.conditions.hasSeenJob)
        throw new ClusterError('it waits for Jobs, and there has been none');
      return undefined;
    },
  };
}

function stableStep(what: string, quietMs: number): Step {
  return goalStep(
    what,
    ({ conditions }, since) => conditions.obstaclesToStability(quietMs, { since, now: performance.now() }),
    quietMs,
  );
}

/** `leastMs` is the time that the wait takes at the least, which counts neither as long nor against the default time-out. */
function goalStep(
  what: string,
  obstacles: (context: StepContext, since: number) => Obstacle[],
  leastMs = 0,
): Step {
  return {
    what,
    hasGoal: true,
    async perform(context) {
      const since = performance.now();
      if (leastMs > 0) await pause(leastMs, context.signal);
      // Before the watch shows what the last step did, all may seem well.
      await context.session.catchUp(context.signal);
      // An autoscaler takes minutes to shrink a cluster, which is no cause for a warning.
      await waitUntilClear(
        context,
        () => obstacles(context, since),
        leastMs > 0 ? 10 * LONG_WAIT_MS : LONG_WAIT_MS,
      );
      return undefined;
    },
  };
}

/** Waits until there is no obstacle. If the context's time-out or signal ends the wait, the error names the obstacles. */
export async function waitUntilClear(
  { connection, session, timeoutMs, signal, writing }: StepContext,
  obstacles: () => Obstacle[],
  longMs = LONG_WAIT_MS,
): Promise<void> {
  let nextCheck = 0;
  const isClear = (): boolean => {
    const began = performance.now();
    if (began < nextCheck) return false;
    const { length } = obstacles();
    // In a large cluster a check is slow, so checks are spaced to take at most 2% of the time that is being measured.
    nextCheck = began + 50 * (performance.now() - began);
    return length === 0;
  };
  const causes = (found = obstacles()): string[] =>
    groupObstacles(found)
      .slice(0, MAX_CAUSES)
      .map((failure) => describeFailure(failure, 'held it up'));
  const reminder = setTimeout(() => {
    const heading = `still waiting after ${prettyMs(longMs)}`;
    writing.onWarning?.([heading, ...causes()].join('; '));
  }, longMs);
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
