import { withDeadline } from '../clock.js';
import { expected, FakeNodesError, ClusterError, INTERRUPTED } from '../errors.js';
import type { Lag } from '../results/recording/format.js';
import { withTasks } from '../tasks.js';
import { plural } from '../wording.js';
import { duration } from '../yaml/scalars.js';
import type { PlannedStep } from './plan.js';
import type { StepContext, Step } from './step.js';

/** Pods stay on a dead node for five minutes by default. */
export const DEFAULT_STEP_TIMEOUT_MS = 10 * 60_000;

/** A step that failed, and has said where. */
class StepError extends ClusterError {}

/** Plays one step within its time, and logs it. */
export async function performStep(
  { name, what, place, timeout, perform }: PlannedStep,
  outer: StepContext,
): Promise<void> {
  const attempt = async (context: StepContext): Promise<Lag | undefined> => {
    let cause = '';
    try {
      const lag = await perform(context);
      if (!context.signal.aborted) return lag;
    } catch (error) {
      if (error instanceof StepError && !context.signal.aborted) throw error;
      cause = expected(error, FakeNodesError).message;
    }
    const isLate = context.signal.aborted && !outer.signal.aborted;
    const fate = isLate
      ? `timed out after ${timeout ?? ''}`
      : context.signal.aborted
        ? 'was cut short'
        : 'failed';
    throw new StepError(
      `${place}: "${what}" ${fate}${cause === '' || cause === INTERRUPTED ? '' : `: ${cause}`}`,
    );
  };
  if (outer.signal.aborted) throw new ClusterError(INTERRUPTED);
  await outer.session.step({ name, what }, () =>
    timeout === undefined
      ? attempt(outer)
      : withDeadline(duration(timeout), outer.signal, (signal) =>
          attempt({ ...outer, signal, timeoutMs: Infinity }),
        ),
  );
}

/** The first of them to fail ends the others. */
export function togetherStep(steps: PlannedStep[]): Step {
  return {
    what: `${plural(steps.length, 'step')} together`,
    perform: (context) =>
      withTasks(context.signal, async ({ signal, start }) => {
        // Before the others have done their part, a goal may be met only because nothing has happened yet.
        for (const turn of [
          steps.filter(({ hasGoal }) => !hasGoal),
          steps.filter(({ hasGoal }) => hasGoal),
        ]) {
          const running = turn.map((step) => performStep(step, { ...context, signal }));
          running.forEach(start);
          await Promise.allSettled(running);
        }
        return undefined;
      }),
  };
}
