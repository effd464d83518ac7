// The steps `fail`, `recover`, `drain`, `reclaim` and `roll`.
import type { NodeChoice, StepFields } from '../../config/scenario-schema.js';
import { deepMerge, groupBy } from '../../maps.js';
import { bringBack, takeDown } from '../../outage/outage.js';
import { withDeadline } from '../../tasks.js';
import { plural } from '../../wording.js';
import { requireSuccess } from '../../write/engine/tally.js';
import { duration } from '../../yaml/scalars.js';
import { type Member, nameOf } from '../planned-state.js';
import { moverFor, movesOf, type Planning, type Step, writingIn } from '../step.js';
import { ANY_NODE, chooseNodes, requireChoice } from './choose-nodes.js';
import { drain, drainUntilStopped } from './drain.js';
import { waitUntilClear } from './wait.js';

export function failStep(
  { mode, detect, taintAtOnce, ...choice }: NonNullable<StepFields['fail']>,
  { roster }: Planning,
): Step {
  requireChoice(choice);
  const nodes = chooseNodes(roster, choice, { noun: 'working node', test: ({ isFailed }) => !isFailed });
  for (const node of nodes) node.isFailed = true;
  const detection = { mode, taintAtOnce, detectMs: detect === undefined ? undefined : duration(detect) };
  return outageStep('fail', nodes, (connect, options) => takeDown(connect, { ...options, ...detection }));
}

export function recoverStep(choice: NodeChoice, { roster }: Planning): Step {
  const nodes = chooseNodes(roster, choice, {
    noun: 'failed node',
    test: ({ isFailed = false }) => isFailed,
  });
  for (const node of nodes) node.isFailed = false;
  return outageStep('recover', nodes, bringBack);
}

export function drainStep(choice: NodeChoice, { roster }: Planning): Step {
  requireChoice(choice);
  const nodes = chooseNodes(roster, choice, { noun: 'undrained node', test: ({ isDrained }) => !isDrained });
  for (const node of nodes) node.isDrained = true;
  return {
    what: `drain ${plural(nodes.length, 'node')}`,
    async perform(scene) {
      await drain(scene, nodes);
    },
  };
}

export function reclaimStep(
  { notice = '0s', ...choice }: NonNullable<StepFields['reclaim']>,
  { roster }: Planning,
): Step {
  requireChoice(choice);
  const nodes = chooseNodes(roster, choice, ANY_NODE);
  for (const squad of roster.nodeSquads) squad.remove(nodes);
  return {
    what: `reclaim ${plural(nodes.length, 'node')}`,
    async perform(scene) {
      const noticeMs = duration(notice);
      if (noticeMs > 0)
        await withDeadline(noticeMs, scene.signal, (signal) =>
          drainUntilStopped({ ...scene, signal }, nodes),
        );
      for (const own of byFleet(nodes)) await (await moverFor(scene, own, true))(movesOf('delete', own));
    },
  };
}

export async function rollStep(
  { surge = 1, kubeletVersion, ...choice }: NonNullable<StepFields['roll']>,
  { roster }: Planning,
): Promise<Step> {
  const chosen = new Set(chooseNodes(roster, choice, ANY_NODE));
  const pools: { old: Member[]; fresh: Member[] }[] = [];
  for (const squad of roster.nodeSquads) {
    const old = squad.members.filter((node) => chosen.has(node));
    if (old.length === 0) continue;
    squad.spec = deepMerge(squad.spec, { kubeletVersion });
    pools.push({ old, fresh: await squad.replace(old) });
  }
  return {
    what: `roll ${plural(chosen.size, 'node')}`,
    async perform(scene) {
      for (const { old, fresh } of pools) {
        const move = await moverFor(scene, fresh);
        for (let first = 0; first < old.length; first += surge) {
          const [going, coming] = [old.slice(first, first + surge), fresh.slice(first, first + surge)];
          await move(movesOf('apply', coming));
          await waitUntilClear(scene, () => scene.watchlist.unreadyAmong(coming.map(nameOf)));
          await drain(scene, going);
          await move(movesOf('delete', going));
        }
      }
    },
  };
}

function outageStep(verb: string, nodes: Member[], change: typeof bringBack): Step {
  return {
    what: `${verb} ${plural(nodes.length, 'node')}`,
    async perform(scene) {
      for (const own of byFleet(nodes)) {
        const selection = { fleet: own[0].fleet, names: own.map(nameOf) };
        requireSuccess(await change((work) => work(scene.connection), { ...writingIn(scene), ...selection }));
      }
    },
  };
}

function byFleet(nodes: Member[]): Iterable<[Member, ...Member[]]> {
  return groupBy(nodes, ({ fleet }) => fleet).values();
}
