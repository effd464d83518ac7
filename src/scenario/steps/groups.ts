// The steps `scale` and `churn`.
import { pause } from '../../clock.js';
import type { StepFields } from '../../config/scenario-schema.js';
import { InputError } from '../../errors.js';
import { LIMITS } from '../../limits.js';
import { formatCount, plural } from '../../message.js';
import { seededFraction } from '../../random.js';
import type { SingleWrite } from '../../write/single-writes.js';
import { duration, percentage } from '../../yaml/scalars.js';
import { type PlannedObject, plannedName } from '../planned-state.js';
import { writeAll, lagOf, singleWriterFor, type PlanContext, type StepContext, type Step } from '../step.js';

export async function scaleStep(
  { group, count }: NonNullable<StepFields['scale']>,
  { planned, warn }: PlanContext,
): Promise<Step> {
  const plannedGroup = planned.find(group);
  const surplus = plannedGroup.members.slice(count);
  plannedGroup.remove(surplus);
  const added =
    count > plannedGroup.members.length
      ? await plannedGroup.grow(count - plannedGroup.members.length, warn)
      : [];
  const [first] = added;
  const { members } = plannedGroup;
  if (first) planned.note(first.fleet, [first.group]);
  return {
    what: `scale ${group} to ${formatCount(count)}`,
    async perform(context) {
      const due = plannedGroup.list === 'pods' ? await absentAmong(members, context) : added;
      await writeAll(context, 'delete', surplus);
      await writeAll(context, 'apply', due);
      if (first && plannedGroup.list === 'nodes') await context.confirmKubelet(first.fleet);
    },
  };
}

/** The pods of a group that do not exist now. Nothing replaces an evicted or preempted one, so scaling has to create it again. */
async function absentAmong(
  pods: PlannedObject[],
  { session, conditions, signal }: StepContext,
): Promise<PlannedObject[]> {
  await session.catchUp(signal);
  const present = new Set(
    [...conditions.snapshot.pods].flatMap(([key, { fleet, isTerminating }]) =>
      fleet === pods[0]?.fleet && !isTerminating ? key.slice(key.indexOf('/') + 1) : [],
    ),
  );
  return pods.filter((pod) => !present.has(plannedName(pod)));
}

export function churnStep(churn: NonNullable<StepFields['churn']>, { planned }: PlanContext): Step {
  const plannedGroup = planned.find(churn.group);
  const members = plannedGroup.members.filter(({ isFailed, isDrained }) => !isFailed && !isDrained);
  const [everyMs, forMs] = [duration(churn.every), duration(churn.for)];
  const each = Math.round(percentage(churn.percent) * members.length);
  if (everyMs === 0 || forMs === 0) throw new InputError('every and for must be above 0s');
  if (each === 0)
    throw new InputError(`${parseFloat(churn.percent)}% of ${plural(members.length, 'object')} is none`);
  const rounds = Math.ceil(forMs / everyMs);
  if (rounds * each > LIMITS.count)
    throw new InputError(`this is more than the limit of ${formatCount(LIMITS.count)} objects`);

  const key = `${plannedGroup.fleet.seed} churn ${churn.group}`;
  function* schedule(): Generator<SingleWrite> {
    for (let round = 0; round < rounds; round++)
      for (const { group, index } of draw(members, each, `${key} ${round}`))
        yield { action: 'recreate', group, index, dueMs: round * everyMs };
  }

  return {
    what: `churn ${formatCount(each)} of ${churn.group} every ${churn.every}`,
    async perform(context) {
      const write = await singleWriterFor(context, members);
      const end = performance.now() + forMs;
      const lag = await write(schedule());
      await pause(Math.max(0, end - performance.now()), context.signal);
      return lagOf(lag);
    },
  };
}

/** Draws `count` different items, by the start of a Fisher-Yates shuffle that stores only the positions that it moved. */
export function* draw<T>(items: T[], count: number, key: string): Generator<T> {
  const moved = new Map<number, number>();
  for (let n = 0; n < count; n++) {
    const pick = n + Math.floor(seededFraction(key, n) * (items.length - n));
    yield items[moved.get(pick) ?? pick] as T;
    moved.set(pick, moved.get(n) ?? n);
  }
}
