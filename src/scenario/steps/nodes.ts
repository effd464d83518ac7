// The steps `fail`, `recover`, `drain`, `reclaim` and `roll`.
import type { NodeChoice, StepFields } from '../../config/scenario-schema.js';
import { deepMerge, groupBy } from '../../maps.js';
import { recoverFakeNodes, failFakeNodes } from '../../outage/outage.js';
import { withDeadline } from '../../tasks.js';
import { plural } from '../../wording.js';
import { requireSuccess } from '../../write/engine/tally.js';
import { duration } from '../../yaml/scalars.js';
import { type PlannedObject, plannedName } from '../planned-state.js';
import { singleWriterFor, writesOf, type PlanContext, type Step, writingIn } from '../step.js';
import { ANY_NODE, chooseNodes, requireChoice } from './choose-nodes.js';
import { drain, drainUntilStopped } from './drain.js';
import { waitUntilClear } from './wait.js';

export function failStep(
  { mode, detect, taintAtOnce, ...choice }: NonNullable<StepFields['fail']>,
  { planned }: PlanContext,
): Step {
  requireChoice(choice);
  const nodes = chooseNodes(planned, choice, { noun: 'working node', test: ({ isFailed }) => !isFailed });
  for (const node of nodes) node.isFailed = true;
  const detection = { mode, taintAtOnce, detectMs: detect === undefined ? undefined : duration(detect) };
  return outageStep('fail', nodes, (connect, options) =>
    failFakeNodes(connect, { ...options, ...detection }),
  );
}

export function recoverStep(choice: NodeChoice, { planned }: PlanContext): Step {
  const nodes = chooseNodes(planned, choice, {
    noun: 'failed node',
    test: ({ isFailed = false }) => isFailed,
  });
  for (const node of nodes) node.isFailed = false;
  return outageStep('recover', nodes, recoverFakeNodes);
}

export function drainStep(choice: NodeChoice, { planned }: PlanContext): Step {
  requireChoice(choice);
  const nodes = chooseNodes(planned, choice, { noun: 'undrained node', test: ({ isDrained }) => !isDrained });
  for (const node of nodes) node.isDrained = true;
  return {
    what: `drain ${plural(nodes.length, 'node')}`,
    async perform(context) {
      await drain(context, nodes);
    },
  };
}

export function reclaimStep(
  { notice = '0s', ...choice }: NonNullable<StepFields['reclaim']>,
  { planned }: PlanContext,
): Step {
  requireChoice(choice);
  const nodes = chooseNodes(planned, choice, ANY_NODE);
  for (const plannedGroup of planned.nodeGroups) plannedGroup.remove(nodes);
  return {
    what: `reclaim ${plural(nodes.length, 'node')}`,
    async perform(context) {
      const noticeMs = duration(notice);
      if (noticeMs > 0)
        await withDeadline(noticeMs, context.signal, (signal) =>
          drainUntilStopped({ ...context, signal }, nodes),
        );
      for (const own of byFleet(nodes))
        await (
          await singleWriterFor(context, own, true)
        )(writesOf('delete', own));
    },
  };
}

export async function rollStep(
  { surge = 1, kubeletVersion, ...choice }: NonNullable<StepFields['roll']>,
  { planned }: PlanContext,
): Promise<Step> {
  const chosen = new Set(chooseNodes(planned, choice, ANY_NODE));
  const pools: { old: PlannedObject[]; fresh: PlannedObject[] }[] = [];
  for (const plannedGroup of planned.nodeGroups) {
    const old = plannedGroup.members.filter((node) => chosen.has(node));
    if (old.length === 0) continue;
    plannedGroup.spec = deepMerge(plannedGroup.spec, { kubeletVersion });
    pools.push({ old, fresh: await plannedGroup.replace(old) });
  }
  return {
    what: `roll ${plural(chosen.size, 'node')}`,
    async perform(context) {
      for (const { old, fresh } of pools) {
        const move = await singleWriterFor(context, fresh);
        for (let first = 0; first < old.length; first += surge) {
          const [going, coming] = [old.slice(first, first + surge), fresh.slice(first, first + surge)];
          await move(writesOf('apply', coming));
          await waitUntilClear(context, () => context.conditions.unreadyAmong(coming.map(plannedName)));
          await drain(context, going);
          await move(writesOf('delete', going));
        }
      }
    },
  };
}

function outageStep(verb: string, nodes: PlannedObject[], change: typeof recoverFakeNodes): Step {
  return {
    what: `${verb} ${plural(nodes.length, 'node')}`,
    async perform(context) {
      for (const own of byFleet(nodes)) {
        const selection = { fleet: own[0].fleet, names: own.map(plannedName) };
        requireSuccess(
          await change((work) => work(context.connection), { ...writingIn(context), ...selection }),
        );
      }
    },
  };
}

function byFleet(nodes: PlannedObject[]): Iterable<[PlannedObject, ...PlannedObject[]]> {
  return groupBy(nodes, ({ fleet }) => fleet).values();
}
