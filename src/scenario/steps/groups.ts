// The steps `scale` and `churn`.
import type { StepFields } from '../../config/scenario-schema.js';
import { InputError } from '../../errors.js';
import { LIMITS } from '../../limits.js';
import { seededFraction } from '../../random.js';
import { pause } from '../../tasks.js';
import { formatCount, plural } from '../../wording.js';
import type { Move } from '../../write/single-writes.js';
import { duration, percentage } from '../../yaml/scalars.js';
import { type Member, nameOf } from '../planned-state.js';
import { lagOf, moverFor, movesOf, type Planning, type Scene, type Step } from '../step.js';

export async function scaleStep(
  { group, count }: NonNullable<StepFields['scale']>,
  { roster, warn }: Planning,
): Promise<Step> {
  const squad = roster.find(group);
  const surplus = squad.members.slice(count);
  squad.remove(surplus);
  const added = count > squad.members.length ? await squad.grow(count - squad.members.length, warn) : [];
  const [first] = added;
  const { members } = squad;
  if (first) roster.note(first.fleet, [first.group]);
  return {
    what: `scale ${group} to ${formatCount(count)}`,
    async perform(scene) {
      const due = squad.list === 'pods' ? await absentAmong(members, scene) : added;
      if (surplus.length > 0) await (await moverFor(scene, surplus, true))(movesOf('delete', surplus));
      if (due.length > 0) await (await moverFor(scene, due))(movesOf('apply', due));
      if (first && squad.list === 'nodes') await scene.attend(first.fleet, nameOf(first));
    },
  };
}

/** Nothing replaces a group's pod that was evicted or preempted, so the count is reached only if those are made again. */
async function absentAmong(pods: Member[], { session, watchlist, signal }: Scene): Promise<Member[]> {
  await session.catchUp(signal);
  const present = new Set(
    [...watchlist.census.pods].flatMap(([key, { fleet, isTerminating }]) =>
      fleet === pods[0]?.fleet && !isTerminating ? key.slice(key.indexOf('/') + 1) : [],
    ),
  );
  return pods.filter((pod) => !present.has(nameOf(pod)));
}

export function churnStep(churn: NonNullable<StepFields['churn']>, { roster }: Planning): Step {
  const squad = roster.find(churn.group);
  const members = squad.members.filter(({ isFailed, isDrained }) => !isFailed && !isDrained);
  const [everyMs, forMs] = [duration(churn.every), duration(churn.for)];
  const each = Math.round(percentage(churn.percent) * members.length);
  if (everyMs === 0 || forMs === 0) throw new InputError('every and for must be above 0s');
  if (each === 0)
    throw new InputError(`${parseFloat(churn.percent)}% of ${plural(members.length, 'object')} is none`);
  const rounds = Math.ceil(forMs / everyMs);
  if (rounds * each > LIMITS.count)
    throw new InputError(`this is more than the limit of ${formatCount(LIMITS.count)} objects`);

  function* timetable(): Generator<Move> {
    for (let round = 0; round < rounds; round++)
      for (const { group, index } of draw(members, each, `${squad.fleet.seed} churn ${churn.group} ${round}`))
        yield { action: 'recreate', group, index, dueMs: round * everyMs };
  }

  return {
    what: `churn ${formatCount(each)} of ${churn.group} every ${churn.every}`,
    async perform(scene) {
      const move = await moverFor(scene, members);
      const end = performance.now() + forMs;
      const lag = await move(timetable());
      await pause(Math.max(0, end - performance.now()), scene.signal);
      return lagOf(lag);
    },
  };
}

/** So many different items, by the start of a Fisher-Yates shuffle that notes only what it moved. */
export function* draw<T>(items: T[], count: number, key: string): Generator<T> {
  const moved = new Map<number, number>();
  for (let n = 0; n < count; n++) {
    const pick = n + Math.floor(seededFraction(key, n) * (items.length - n));
    yield items[moved.get(pick) ?? pick] as T;
    moved.set(pick, moved.get(n) ?? n);
  }
}
