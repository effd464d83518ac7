// The steps `fail`, `recover`, `drain`, `reclaim` and `roll`.
import { withDeadline } from '../../clock.js';
import type { NodeChoice, StepFields } from '../../config/scenario-schema.js';
import { ClusterError } from '../../errors.js';
import { deepMerge, groupBy } from '../../maps.js';
import { plural } from '../../message.js';
import type { Obstacle } from '../../observe/readiness.js';
import { type PodEntry, keepEvicting, cordonNodes, isEvictable } from '../../outage/drain.js';
import { recoverFakeNodes, failFakeNodes } from '../../outage/outage.js';
import { withTasks } from '../../tasks.js';
import { requireSuccess } from '../../write/engine/tally.js';
import { duration } from '../../yaml/scalars.js';
import { type PlannedObject, plannedName } from '../planned-state.js';
import {
  writeAll,
  type StepContext,
  singleWriterFor,
  writesOf,
  type PlanContext,
  type Step,
  writingIn,
} from '../step.js';
import { ANY_NODE, chooseNodes, requireChoice } from './choose-nodes.js';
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
  const nodes = chooseNodes(planned, choice, { noun: 'failed node', test: (node) => node.isFailed === true });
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
      for (const own of byFleet(nodes)) await writeAll(context, 'delete', own);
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
        const write = await singleWriterFor(context, fresh);
        for (let first = 0; first < old.length; first += surge) {
          const [going, coming] = [old.slice(first, first + surge), fresh.slice(first, first + surge)];
          await write(writesOf('apply', coming));
          await waitUntilClear(context, () => context.conditions.unreadyAmong(coming.map(plannedName)));
          await drain(context, going);
          await write(writesOf('delete', going));
        }
      }
    },
  };
}

/** Cordons the nodes, and evicts their pods until none is left. */
async function drain(context: StepContext, nodes: PlannedObject[]): Promise<void> {
  const podsLeft = await cordon(context, nodes);
  const obstacleOf = ([key, { isTerminating }]: PodEntry): Obstacle => ({
    kind: 'Pod',
    key,
    cause: isTerminating ? 'it is still terminating' : 'its disruption budget allows no eviction',
  });
  await withTasks(context.signal, ({ signal, start }) => {
    start(keepEvicting(context.connection, podsLeft, { ...context.writing, signal }));
    return waitUntilClear({ ...context, signal }, () => podsLeft().map(obstacleOf));
  });
}

/** Drains for as long as the signal allows, whatever is left then. */
async function drainUntilStopped(context: StepContext, nodes: PlannedObject[]): Promise<void> {
  try {
    await keepEvicting(context.connection, await cordon(context, nodes), writingIn(context));
  } catch (error) {
    if (!context.signal.aborted || !(error instanceof ClusterError)) throw error;
  }
}

/** Returns a function that lists the pods which a drain has yet to remove. */
async function cordon(context: StepContext, nodes: PlannedObject[]): Promise<() => PodEntry[]> {
  const named = nodes.map((node) => ({ name: plannedName(node), fleet: node.fleet }));
  await cordonNodes(context.connection, named, writingIn(context));
  await context.session.catchUp(context.signal);
  const names = new Set(nodes.map(plannedName));
  return () =>
    [...context.conditions.snapshot.pods].filter(
      ([, pod]) => names.has(pod.nodeName ?? '') && isEvictable(pod),
    );
}

function outageStep(verb: string, nodes: PlannedObject[], change: typeof recoverFakeNodes): Step {
  return {
    what: `${verb} ${plural(nodes.length, 'node')}`,
    async perform(context) {
      for (const own of byFleet(nodes)) {
        const selection = { fleet: own[0].fleet, node: own.map(plannedName) };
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
