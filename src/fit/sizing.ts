import { ClusterError } from '../errors.js';
import { LIMITS } from '../limits.js';
import { groupBy } from '../maps.js';
import { plural, formatCount } from '../message.js';
import { allocationOf, leastWhere, mayFit, nodesFilledBy, obstacleTo } from './arithmetic.js';
import { hardestFirst, unluckyOrders, type OrderName } from './order.js';
import type { FitResult } from './result.js';
import { causesIn } from './scheduling-results.js';
import { NodeSupply, without } from './supply.js';
import type { TrialCluster } from './trial-cluster.js';
import { TrialRunner, type SizeResult, type SizingProblem } from './trial-runner.js';

type Answer = Omit<FitResult, 'preset'>;

/** The fewest nodes of this supply on which the scheduler places every pod: in a lucky order, and then in unlucky ones too. */
export async function findSize(cluster: TrialCluster, problem: SizingProblem): Promise<Answer> {
  const { supply, zones } = problem;
  const shapes = problem.shapes.filter(({ isDaemon }) => !isDaemon);
  const pods = hardestFirst(shapes, supply.samples);
  const runner = new TrialRunner(cluster, problem, pods);
  const { trials } = runner;
  const none = { nodes: null, nodesAtBest: null, groups: {}, limitedBy: [], allocation: {}, trials };
  const obstacles = obstaclesIn(problem);
  if (obstacles.length > 0) return { ...none, unplaceable: obstacles };

  const isEnough = (nodes: number): boolean =>
    zones.every((zone) => mayFit(shapes, without(zone, supply.hostsAt(nodes))));
  const best = await search(
    runner,
    supply,
    ['hardest-first'],
    leastWhere(isEnough, LIMITS.fitNodes) ?? Infinity,
  );
  const orders = best.nodes === null ? [] : unluckyOrders(pods);
  const { nodes, miss } =
    best.nodes !== null && orders.length > 0 ? await search(runner, supply, orders, best.nodes, best) : best;
  if (nodes === null) return { ...none, nodesAtBest: best.nodes, unplaceable: byOwner(miss) };

  const stranded = zones.includes(undefined)
    ? []
    : shapes.flatMap(({ owner, stranding: reason }) => (reason ? { owner, reason } : []));
  return {
    nodes,
    nodesAtBest: best.nodes,
    groups: supply.groupsAt(nodes),
    limitedBy: causesIn(miss.refused.map(({ reason }) => reason)),
    allocation: allocationOf(shapes, supply.hostsAt(nodes)),
    ...(miss.lostZone && { lostZone: miss.lostZone }),
    ...(stranded.length > 0 && {
      stranded: [...groupBy(stranded, ({ owner }) => owner).values()].map(([first]) => first),
    }),
    trials,
  };
}

interface Search {
  /** Null if no number would do. */
  nodes: number | null;
  /** The result on the largest number of nodes that was not enough. */
  miss: SizeResult;
}

/** Searches from `start`. After an `earlier` search, no number below its answer is tried. */
async function search(
  runner: TrialRunner,
  supply: NodeSupply,
  orders: OrderName[],
  start: number,
  earlier?: Search,
): Promise<Search> {
  const attemptOf = (nodes: number, { refused }: SizeResult): Attempt => ({
    nodes,
    unplaced: refused.length,
    shortfall: nodesFilledBy(refused, supply.hostsAt(nodes)),
  });
  const attempts = earlier ? [attemptOf(start - 1, earlier.miss)] : [];
  let [fewest, miss] = [Infinity, earlier?.miss ?? { refused: [] }];
  for (let nodes: number | undefined = start; nodes !== undefined; nodes = nextCount(attempts)) {
    if (nodes > LIMITS.fitNodes)
      throw new ClusterError(
        `${earlier ? `in a lucky order the pods fit on ${plural(start, 'node')}, but in an unlucky one they` : 'the pods'} need more than the ${formatCount(LIMITS.fitNodes)} nodes that fit tries`,
      );
    const outcome = await (fewest === Infinity
      ? runner.tryOrGiveUp(nodes, orders)
      : runner.tryOrders(nodes, orders));
    if (outcome.isUnsolvable) return { nodes: null, miss: outcome };
    attempts.push(attemptOf(nodes, outcome));
    if (outcome.refused.length === 0) fewest = nodes;
    else miss = outcome;
  }
  return { nodes: fewest, miss };
}

type Unplaceable = NonNullable<Answer['unplaceable']>;

function obstaclesIn({ shapes, supply: { samples }, zones }: SizingProblem): Unplaceable {
  const cases = [...new Set([undefined, ...zones])].map((zone) => ({ zone, hosts: without(zone, samples) }));
  return shapes.flatMap((shape) => {
    for (const { zone, hosts } of cases) {
      const obstacle = obstacleTo(shape, hosts);
      if (obstacle) return { owner: shape.owner, pods: shape.pods.length, reason: inCase(zone, obstacle) };
    }
    return [];
  });
}

function byOwner({ refused, lostZone, order }: SizeResult): Unplaceable {
  const when = order === 'hardest-first' ? '' : 'if other pods are scheduled first, ';
  return [...groupBy(refused, ({ shape }) => shape.owner)].map(([owner, own]) => ({
    owner,
    pods: own.length,
    reason: inCase(lostZone, when + causesIn(own.map(({ reason }) => reason)).join(', ')),
  }));
}

function inCase(lostZone: string | undefined, reason: string): string {
  return lostZone === undefined ? reason : `without ${lostZone}, ${reason}`;
}

export interface Attempt {
  nodes: number;
  unplaced: number;
  /** How many nodes the unplaced pods would fill. */
  shortfall: number;
}

/** The number of nodes to try next. Undefined when one that fits is next to one that does not. */
export function nextCount(attempts: Attempt[]): number | undefined {
  const misses = attempts.filter(({ unplaced }) => unplaced > 0);
  const fewest = Math.min(...attempts.filter(({ unplaced }) => unplaced === 0).map(({ nodes }) => nodes));
  // Each miss is at more nodes than the one before.
  const [miss, earlier] = [misses.at(-1), misses.at(-2)];
  if (!miss) return Math.max(0, fewest - 2 ** (attempts.length - 1));
  if (fewest - miss.nodes === 1) return undefined;

  const gained = earlier ? (earlier.unplaced - miss.unplaced) / (miss.nodes - earlier.nodes) : 0;
  // Pods with anti-affinity need more nodes than they fill, which shows from one miss to the next.
  const step = Math.max(1, Math.ceil(gained > 0 ? miss.unplaced / gained : miss.shortfall));
  if (fewest === Infinity)
    return miss.nodes + Math.min(Math.max(step, 2 ** (misses.length - 1)), miss.nodes + 1);
  // The estimate is mostly right or one off. Where it is not, halving is the surer way.
  const sinceBracketed =
    attempts.length -
    1 -
    attempts.findIndex(({ unplaced }) => unplaced > 0 !== (attempts[0]?.unplaced ?? 0) > 0);
  return sinceBracketed < 1 ? Math.min(miss.nodes + step, fewest - 1) : Math.floor((miss.nodes + fewest) / 2);
}
