import assert from 'node:assert';
import { isDeepStrictEqual } from 'node:util';
import type { KubeObject } from '../../api/object.js';
import type { StepFields } from '../../config/scenario-schema.js';
import { InputError } from '../../errors.js';
import { checkCopies } from '../../fleet/copies.js';
import { type CheckedGroup, type Group, identityOf } from '../../fleet/group.js';
import { isPrerequisite } from '../../fleet/prerequisites.js';
import { compileValues } from '../../fleet/value-expressions.js';
import { requireValuesRead } from '../../fleet/values.js';
import { LIMITS } from '../../limits.js';
import { deepMerge, type Fields } from '../../maps.js';
import { formatCount } from '../../message.js';
import type { PlannedObject } from '../planned-state.js';
import type { PlanContext, Step } from '../step.js';
import { planRounds, type Rounds } from './rounds.js';
type Update = NonNullable<StepFields['update']>;

/** Gives the values that a member has after a round, from those that it had before. */
type Change = (member: PlannedObject, round: number, before?: Fields) => Fields;

export async function updateStep(update: Update, { planned, warn, place }: PlanContext): Promise<Step> {
  const { group, set, every } = update;
  const plannedGroup = planned.find(group);
  const { spec, fleet, members, revision } = plannedGroup;
  if (Object.keys(set).length === 0) throw new InputError('set is empty. Give it the values to change');
  await requireValuesRead(set, [spec], (path) => `set.${path}`);
  const rounds = planRounds(update, members, `${fleet.seed} update ${group} ${revision}`);
  if ((planned.updates += rounds.count * rounds.size) > LIMITS.updates)
    throw new InputError(`the scenario has more than the limit of ${formatCount(LIMITS.updates)} updates`);
  if (rounds.count > 1 && !JSON.stringify(set).includes('{{'))
    warn(
      `${place}: set is the same in every round, so each copy changes only once. For a change every time, put {{revision}} in a value`,
    );

  const setAt = compileValues(set, 'set');
  const change: Change = (member, turn, before = spec.values ?? {}) => {
    const context = { index: member.index, revision: revision + turn + 1 };
    return deepMerge(
      before,
      setAt(context, `${fleet.seed} ${group} ${member.index} revision ${context.revision}`),
    );
  };
  plannedGroup.revision += rounds.count;
  planned.note(fleet.name, tryUpdates(rounds, change, { name: group, origin: place }));

  return {
    what: `update ${formatCount(rounds.size)} of ${group}${every === undefined ? '' : ` every ${every}`}`,
    perform: (context) =>
      rounds.perform(context, (member, turn) => ({
        ...context.copies.writeOf('update', member),
        // Another step may have changed other values since this one was planned.
        objects() {
          const copy = context.copies.of(member);
          const before = copy.values;
          return copy.isPresent
            ? changedObjects(member, before, (copy.values = change(member, turn, before)))
            : [];
        },
      })),
  };
}

/**
 * Renders every update, so that a mistake in any round shows before the first write, and leaves each member with its
 * last values. It returns the changed objects as groups, for the checks of a shared cluster.
 */
function tryUpdates(rounds: Rounds, change: Change, naming: Pick<Group, 'name' | 'origin'>): CheckedGroup[] {
  const { count, size, membersAt } = rounds;
  const [earlier, lastRounds] = [
    new Map<PlannedObject, Fields | undefined>(),
    new Map<PlannedObject, number>(),
  ];
  for (let round = 0; round < count; round++)
    for (const member of membersAt(round)) {
      earlier.set(member, member.values);
      lastRounds.set(member, round);
    }

  const { kinds } = checkCopies({
    ...naming,
    count: count * size,
    varies: true,
    nameAt: String,
    documentsAt(n) {
      const round = Math.floor(n / size);
      const member = membersAt(round)[n % size] ?? assert.fail(`no update ${n}`);
      const before = earlier.get(member);
      return changedObjects(member, before, change(member, round, before)).map((object) => () => object);
    },
  });
  if (kinds.length === 0)
    throw new InputError('this changes no object, since the values give the same as before');
  for (const [member, round] of lastRounds) member.values = change(member, round, member.values);
  return kinds.map((kind) => ({ ...kind, mostAtOnce: 0 }));
}

/** The objects of a copy that new values change. */
function changedObjects(
  { group, index }: PlannedObject,
  before: Fields | undefined,
  after: Fields,
): KubeObject[] {
  const old = new Map(group.objectsAt(index, before).map((object) => [identityOf(object), object]));
  const refuse = (verb: string, { kind, metadata }: KubeObject): InputError =>
    new InputError(
      `the new values would ${verb} the ${kind} "${metadata.name}" of copy ${index}. An update only changes objects, and never a Namespace or CRD`,
    );

  const changed = group.objectsAt(index, after).filter((object) => {
    const was = old.get(identityOf(object));
    if (!was) throw refuse('add', object);
    old.delete(identityOf(object));
    if (!isPrerequisite(object)) return !isDeepStrictEqual(was.metadata, object.metadata);
    if (!isDeepStrictEqual(was, object)) throw refuse('change', object);
    return false;
  });
  const [lost] = old.values();
  if (lost) throw refuse('remove', lost);
  return changed;
}
