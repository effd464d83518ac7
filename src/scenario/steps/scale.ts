import type { StepFields } from '../../config/scenario-schema.js';
import { InputError } from '../../errors.js';
import { formatCount } from '../../message.js';
import { exponential } from '../../stats/distributions.js';
import { removeNamespaces, type SingleWrite } from '../../write/single-writes.js';
import { MAX_DURATION_MS } from '../../yaml/scalars.js';
import { plannedName, type PlannedObject } from '../planned-state.js';
import {
  namespacesAmong,
  type PlanContext,
  singleWriterFor,
  type Step,
  type StepContext,
  writingIn,
} from '../step.js';

type Scale = NonNullable<StepFields['scale']>;

export async function scaleStep(scale: Scale, { planned, warn, round }: PlanContext): Promise<Step> {
  const { group, count, rate, arrivals } = scale;
  if (arrivals && rate === undefined) throw new InputError('arrivals needs a rate');
  const plannedGroup = planned.find(group);
  const { list, fleet } = plannedGroup;
  const surplus = plannedGroup.members.slice(count);
  const missing = Math.max(0, count - plannedGroup.members.length);
  const days = Math.max(missing, surplus.length) / (rate ?? Infinity) / 86_400;
  if (days * 86_400_000 > MAX_DURATION_MS)
    throw new InputError(
      `this would take ${formatCount(Math.ceil(days))} days, and the limit is 24. Raise rate`,
    );

  plannedGroup.remove(surplus);
  const added = missing > 0 ? await plannedGroup.grow(missing, warn) : [];
  const [first] = added;
  const { members } = plannedGroup;
  if (first) planned.note(fleet.name, first.group.kinds);
  const vacated = vacatedNamespaces(surplus, members);

  return {
    what: `scale ${group} to ${formatCount(count)}${rate === undefined ? '' : ` at ${rate} a second`}`,
    async perform(context) {
      const due = list === 'pods' ? await absentAmong(members, context) : added;
      const times = arrivalTimes(scale, `${fleet.seed} scale ${group} ${count}${round}`);
      function* writes(): Generator<SingleWrite> {
        for (const member of surplus) yield context.copies.writeOf('delete', member, times.next().value);
        for (const member of due) yield context.copies.writeOf('apply', member, times.next().value);
      }
      const write = await singleWriterFor(context, [...surplus, ...due], due.length === 0);
      const [timekeeping] = await Promise.all([
        write(writes()),
        first && list === 'nodes' && confirmKubeletFor(first, context),
      ]);
      const namespaces = { names: vacated, sparedUids: context.sparedUids };
      if (vacated.size > 0)
        await removeNamespaces(context.connection, fleet.name, namespaces, writingIn(context));
      return rate === undefined ? undefined : { timekeeping };
    },
  };
}

/** When each write is due, from the start. The times do not depend on how the cluster keeps up. With no rate there are none. */
export function* arrivalTimes(
  { rate, arrivals }: Pick<Scale, 'rate' | 'arrivals'>,
  key: string,
): Generator<number, undefined> {
  if (rate === undefined) return;
  const gapMs = arrivals === 'poisson' ? exponential(1000 / rate) : () => 1000 / rate;
  for (let [n, dueMs] = [0, 0]; ; n++) yield (dueMs += gapMs(`${key} ${n}`));
}

/** The kubelet is looked for as soon as there is one node, since the others may take long to come. */
async function confirmKubeletFor(node: PlannedObject, context: StepContext): Promise<void> {
  const { session, conditions, signal } = context;
  const name = plannedName(node);
  if (await session.until(() => conditions.snapshot.nodes.has(name), Infinity, signal))
    await context.confirmKubelet(node.fleet);
}

/** The Namespaces that came with the copies which go, and with none of those which stay. */
function vacatedNamespaces(going: PlannedObject[], staying: PlannedObject[]): Set<string> {
  const namespacesOf = ({ group, index }: PlannedObject): string[] =>
    group.prerequisites.length > 0 ? namespacesAmong(group.objectsAt(index)) : [];
  const vacated = new Set(going.flatMap(namespacesOf));
  for (const name of vacated.size > 0 ? staying.flatMap(namespacesOf) : []) vacated.delete(name);
  return vacated;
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
