// What `churn` and `update` share: in each of some rounds, they write a seeded share of a group.
import { pause } from '../../clock.js';
import { InputError } from '../../errors.js';
import { LIMITS } from '../../limits.js';
import { formatCount, plural } from '../../message.js';
import { seededFraction } from '../../random.js';
import type { StepResult } from '../../record/metrics/step-result.js';
import type { SingleWrite } from '../../write/single-writes.js';
import { duration, percentage } from '../../yaml/scalars.js';
import type { PlannedObject } from '../planned-state.js';
import { singleWriterFor, type StepContext } from '../step.js';

export interface RoundFields {
  percent?: string;
  every?: string;
  for?: string;
}

export interface Rounds {
  count: number;
  /** The number of members in each round. */
  size: number;
  membersAt: (round: number) => PlannedObject[];
  /** Makes the write for each member of each round, on time, and then waits out the rest of `for`. */
  perform: (
    context: StepContext,
    writeFor: (member: PlannedObject, round: number) => SingleWrite,
  ) => Promise<StepResult>;
}

/** `key` seeds the draws. */
export function planRounds(fields: RoundFields, members: PlannedObject[], key: string): Rounds {
  const { percent = '100', every, for: length } = fields;
  if (every !== undefined && length === undefined)
    throw new InputError('a step with "every" also needs "for", such as for: 10m, or it would never end');
  if (every === undefined && length !== undefined) throw new InputError('for needs every, such as every: 1s');
  const [everyMs = 0, forMs = 0] = [every, length].map((time) =>
    time === undefined ? time : duration(time),
  );
  if (every !== undefined && (everyMs === 0 || forMs === 0))
    throw new InputError('"every" and "for" must be above 0s');
  const size = Math.round(percentage(percent) * members.length);
  if (size === 0)
    throw new InputError(`${parseFloat(percent)}% of ${plural(members.length, 'object')} is none`);
  const count = every === undefined ? 1 : Math.ceil(forMs / everyMs);
  if (count * size > LIMITS.count)
    throw new InputError(`this is more than the limit of ${formatCount(LIMITS.count)} objects`);

  let last: { round: number; drawn: PlannedObject[] } | undefined;
  const membersAt = (round: number): PlannedObject[] => {
    if (last?.round !== round) last = { round, drawn: [...draw(members, size, `${key} ${round}`)] };
    return last.drawn;
  };

  const perform: Rounds['perform'] = async (context, writeFor) => {
    function* writes(): Generator<SingleWrite> {
      for (let round = 0; round < count; round++)
        for (const member of membersAt(round)) yield { ...writeFor(member, round), dueMs: round * everyMs };
    }
    const write = await singleWriterFor(context, members);
    const started = performance.now();
    const { lag } = await write(writes());
    await pause(Math.max(0, started + forMs - performance.now()), context.signal);
    return { timekeeping: { lag, elapsedMs: performance.now() - started } };
  };
  return { count, size, membersAt, perform };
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
