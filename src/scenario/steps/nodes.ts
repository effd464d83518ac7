// The steps `fail`, `recover`, `drain`, `uncordon`, `reclaim` and `roll`.
import { withDeadline } from '../../clock.js';
import type { NodeChoice, StepFields } from '../../config/scenario-schema.js';
import { ClusterError, InputError } from '../../errors.js';
import { deepMerge, groupBy } from '../../maps.js';
import { plural } from '../../message.js';
import {
  deleteNodes,
  type FleetNode,
  keepEvicting,
  obstacleToDrain,
  type PodEntry,
  podsToEvict,
  setCordon,
} from '../../outage/drain.js';
import { failFakeNodes, recoverFakeNodes } from '../../outage/outage.js';
import { withTasks } from '../../tasks.js';
import { requireSuccess } from '../../write/engine/tally.js';
import { duration } from '../../yaml/scalars.js';
import { plannedName, type PlannedObject } from '../planned-state.js';
import { type PlanContext, singleWriterFor, type Step, type StepContext, writingIn } from '../step.js';
import { checkChoice, chooseLiveNodes, chooseNodes, type NodeChange, requireChoice } from './choose-nodes.js';
import { waitUntilClear } from './wait.js';

export function failStep(
  { mode, detect, taintAtOnce, ...choice }: NonNullable<StepFields['fail']>,
  planning: PlanContext,
): Step {
  requireChoice(choice);
  const detection = { mode, taintAtOnce, detectMs: detect === undefined ? undefined : duration(detect) };
  const change: NodeChange = {
    verb: 'fail',
    noun: 'working node',
    test: ({ isFailed }) => !isFailed,
    leaves: { isFailed: true },
  };
  return nodeStep(choice, change, planning, (context, nodes) =>
    changeByFleet(context, nodes, (connect, options) => failFakeNodes(connect, { ...options, ...detection })),
  );
}

export function recoverStep(choice: NodeChoice, planning: PlanContext): Step {
  const change: NodeChange = {
    verb: 'recover',
    noun: 'failed node',
    test: ({ isFailed = false }) => isFailed,
    leaves: { isFailed: false },
  };
  return nodeStep(choice, change, planning, (context, nodes) =>
    changeByFleet(context, nodes, recoverFakeNodes),
  );
}

export function drainStep(choice: NodeChoice, planning: PlanContext): Step {
  requireChoice(choice);
  const change: NodeChange = {
    verb: 'drain',
    noun: 'undrained node',
    test: ({ isDrained }) => !isDrained,
    leaves: { isDrained: true },
  };
  return nodeStep(choice, change, planning, drain);
}

export function uncordonStep(choice: NodeChoice, planning: PlanContext): Step {
  const change: NodeChange = {
    verb: 'uncordon',
    noun: 'drained node',
    test: ({ isDrained = false }) => isDrained,
    leaves: { isDrained: false },
  };
  return nodeStep(choice, change, planning, async (context, nodes) =>
    requireSuccess(await setCordon(context.connection, nodes, false, writingIn(context))),
  );
}

export function reclaimStep(
  { notice = '0s', ...choice }: NonNullable<StepFields['reclaim']>,
  planning: PlanContext,
): Step {
  requireChoice(choice);
  const change: NodeChange = { verb: 'reclaim', ...ANY_NODE, leaves: { isGone: true } };
  return nodeStep(choice, change, planning, async (context, nodes) => {
    const noticeMs = duration(notice);
    if (noticeMs > 0)
      await withDeadline(noticeMs, context.signal, (signal) =>
        drainUntilStopped({ ...context, signal }, nodes),
      );
    await deleteNodes(context.connection, nodes, writingIn(context));
  });
}

export async function rollStep(
  fields: NonNullable<StepFields['roll']>,
  { planned, round }: PlanContext,
): Promise<Step> {
  const { surge = 1, unavailable = surge === 0 ? 1 : 0, kubeletVersion, ...choice } = fields;
  checkChoice(choice);
  if (surge + unavailable === 0)
    throw new InputError('surge and unavailable are both 0, so no node could be replaced');
  if (choice.fleet !== undefined && !planned.made.has(choice.fleet))
    throw new InputError(
      `roll makes new nodes from their group's config, and so is only for a fleet of the play's own, which "${choice.fleet}" is not`,
    );
  const chosen = new Set(chooseNodes(planned, choice, ANY_NODE, round));
  const pools: { old: PlannedObject[]; fresh: PlannedObject[] }[] = [];
  for (const plannedGroup of planned.nodeGroups) {
    const old = plannedGroup.members.filter((node) => chosen.has(node));
    if (old.length === 0) continue;
    plannedGroup.spec = deepMerge(plannedGroup.spec, { kubeletVersion });
    pools.push({ old, fresh: await plannedGroup.replace(old) });
  }
  const batch = surge + unavailable;

  return {
    what: `roll ${plural(chosen.size, 'node')}`,
    async perform(context) {
      for (const { old, fresh } of pools) {
        const write = await singleWriterFor(context, fresh);
        const add = async (nodes: PlannedObject[]): Promise<void> => {
          if (nodes.length === 0) return;
          await write(nodes.map((node) => context.copies.writeOf('apply', node)));
          await waitUntilClear(context, () => context.conditions.unreadyAmong(nodes.map(plannedName)));
        };
        for (let first = 0; first < old.length; first += batch) {
          const going = old.slice(first, first + batch).map(nameOfNode);
          await add(fresh.slice(first, first + surge));
          await drain(context, going);
          await deleteNodes(context.connection, going, writingIn(context));
          await add(fresh.slice(first + surge, first + batch));
        }
      }
    },
  };
}

const ANY_NODE = { noun: 'node', test: () => true };

/** A step that chooses nodes, of the play's own or of a fleet that exists already, and does `work` with them. */
function nodeStep(
  choice: NodeChoice,
  change: NodeChange,
  { planned, place, round, controllers, fleet: own }: PlanContext,
  work: (context: StepContext, nodes: FleetNode[]) => Promise<void>,
): Step {
  const { fleet } = choice;
  checkChoice(choice);
  if (fleet !== undefined && !planned.made.has(fleet)) {
    const asked = { fleet, choice, change, place, round };
    planned.ofExistingFleets.push(asked);
    return {
      what: `${change.verb} nodes of the fleet ${fleet}`,
      perform: (context) => work(context, context.existing.take(asked)).then(() => undefined),
    };
  }
  const makers = controllers.flatMap(({ name, mayCreateNodes }) => (mayCreateNodes ? name : []));
  const hasOwn = planned.nodeGroups.some(({ members }) => members.length > 0);
  if (choice.group?.some((name) => makers.includes(name)) ?? (makers.length > 0 && !hasOwn)) {
    // The plan could not follow what such a step does to the nodes of the config.
    if (choice.group?.some((name) => !makers.includes(name)))
      throw new InputError(
        'one step cannot choose both nodes of the config and nodes that a controller made. Use two steps',
      );
    const asked = {
      fleets: fleet === undefined ? [...planned.made.keys()] : [fleet],
      choice,
      change,
      round,
      seed: own.seed,
    };
    return {
      what: `${change.verb} nodes${choice.group ? ` of ${choice.group.join(', ')}` : ''}`,
      perform: async (context) => work(context, await chooseLiveNodes(context, asked)).then(() => undefined),
    };
  }
  const nodes = chooseNodes(planned, choice, change, round);
  for (const node of nodes) Object.assign(node, change.leaves);
  if (change.leaves.isGone) for (const plannedGroup of planned.nodeGroups) plannedGroup.remove(nodes);
  return {
    what: `${change.verb} ${plural(nodes.length, 'node')}`,
    perform: (context) => work(context, nodes.map(nameOfNode)).then(() => undefined),
  };
}

function nameOfNode(node: PlannedObject): FleetNode {
  return { name: plannedName(node), fleet: node.fleet };
}

/** Cordons the nodes, and evicts their pods until none is left. */
async function drain(context: StepContext, nodes: FleetNode[]): Promise<void> {
  const podsLeft = await cordon(context, nodes);
  await withTasks(context.signal, ({ signal, start }) => {
    start(keepEvicting(context.connection, podsLeft, { ...context.writing, signal }));
    return waitUntilClear({ ...context, signal }, () => podsLeft().map(obstacleToDrain));
  });
}

/** Drains for as long as the signal allows, whatever is left then. */
async function drainUntilStopped(context: StepContext, nodes: FleetNode[]): Promise<void> {
  try {
    await keepEvicting(context.connection, await cordon(context, nodes), writingIn(context));
  } catch (error) {
    if (!context.signal.aborted || !(error instanceof ClusterError)) throw error;
  }
}

/** Returns a function that lists the pods which a drain has yet to remove. */
async function cordon(context: StepContext, nodes: FleetNode[]): Promise<() => PodEntry[]> {
  requireSuccess(await setCordon(context.connection, nodes, true, writingIn(context)));
  await context.session.catchUp(context.signal);
  return podsToEvict(context.conditions.snapshot, nodes);
}

async function changeByFleet(
  context: StepContext,
  nodes: FleetNode[],
  change: typeof recoverFakeNodes,
): Promise<void> {
  for (const [fleet, own] of groupBy(nodes, (node) => node.fleet)) {
    const selection = { fleet, node: own.map(({ name }) => name) };
    requireSuccess(await change((work) => work(context.connection), { ...writingIn(context), ...selection }));
  }
}
