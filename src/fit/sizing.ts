import assert from 'node:assert';
import { isDeepStrictEqual } from 'node:util';
import { ClusterError } from '../errors.js';
import { LIMITS } from '../limits.js';
import { groupBy } from '../maps.js';
import { formatCount, plural } from '../message.js';
import { allocationOf, mayFit, obstacleTo } from './arithmetic.js';
import { hardestFirst, type OrderName, repeatsOf, unluckyOrders } from './order.js';
import { poolSetsOf } from './pool-set.js';
import type { FitResult } from './result.js';
import { causesIn } from './scheduling-results.js';
import { SetSearch } from './set-search.js';
import { addMixes, isWithin, type Mix, nodesIn, without } from './supply.js';
import type { TrialCluster } from './trial-cluster.js';
import { type SizeResult, type SizingProblem, TrialRunner } from './trial-runner.js';

type Answer = Omit<FitResult, 'preset'>;

/** Off the first path, a search tries at most as many mixes as it had trials on that path, and at least this many. */
const LEAST_TRIES = 10;

/** The cheapest nodes of this supply on which the scheduler places every pod: in a lucky order, and then in unlucky ones too. */
export async function findSize(cluster: TrialCluster, problem: SizingProblem): Promise<Answer> {
  const { supply, zones, isProportional = false } = problem;
  const shapes = problem.shapes.filter(({ isDaemon }) => !isDaemon);
  const pods = hardestFirst(shapes, supply.samples.flat());
  const runner = new TrialRunner(cluster, problem, pods);
  const { trials } = runner;
  const none = { nodes: null, nodesAtBest: null, groups: {}, limitedBy: [], allocation: {}, trials };
  const obstacles = obstaclesIn(problem);
  if (obstacles.length > 0) return { ...none, unplaceable: obstacles };

  const searches = poolSetsOf(shapes, supply, isProportional).map((set) => {
    const mayHold = (mix: Mix): boolean =>
      zones.every((zone) => mayFit([...set.slots.keys()], without(zone, supply.hostsAt(mix))));
    return new SetSearch(set, supply, mayHold);
  });
  const stuck = await searchTogether(runner, searches, ['hardest-first']);
  if (stuck) return { ...none, unplaceable: byOwner(stuck) };
  const lucky = bestMixOf(searches);

  const unlucky = unluckyOrders(pods);
  for (const search of unlucky.length > 0 ? searches : []) search.reopen();
  const stuckLater = await searchTogether(runner, searches, unlucky, lucky);
  if (stuckLater) return { ...none, nodesAtBest: nodesIn(lucky), unplaceable: byOwner(stuckLater) };

  // The unlucky orders come first, since they are the likelier to fail, which saves the other trials.
  const orders: OrderName[] = [...unlucky, 'hardest-first'];
  const sets = searches.map(({ set }) => [...set.slots.keys()]);
  const repeats = repeatsOf(unlucky, sets, zones.length);
  const stuckLast = await improveTogether(runner, searches, { orders, repeats }, lucky);
  if (stuckLast) return { ...none, nodesAtBest: nodesIn(lucky), unplaceable: byOwner(stuckLast) };

  const mix = bestMixOf(searches);
  const misses = searches.flatMap(
    ({ misses: own }) => own.findLast((miss) => isWithin(miss.mix, mix)) ?? own.at(-1) ?? [],
  );
  const lostZone = misses.find((miss) => miss.lostZone)?.lostZone;
  const stranded = zones.includes(undefined)
    ? []
    : shapes.flatMap(({ owner, stranding: reason }) => (reason ? { owner, reason } : []));
  return {
    nodes: nodesIn(mix),
    nodesAtBest: Math.min(nodesIn(lucky), nodesIn(mix)),
    groups: supply.groupsAt(mix),
    ...(supply.isPriced && { costPerHour: supply.costOf(mix) }),
    ...(searches.some(({ isCutShort }) => isCutShort) && { isCutShort: true }),
    limitedBy: causesIn(misses.flatMap(({ refused }) => refused.map(({ reason }) => reason))),
    allocation: allocationOf(shapes, supply.hostsAt(mix)),
    ...(lostZone && { lostZone }),
    ...(stranded.length > 0 && {
      stranded: [...groupBy(stranded, ({ owner }) => owner).values()].map(([first]) => first),
    }),
    trials,
  };
}

function bestMixOf(searches: SetSearch[]): Mix {
  return addMixes(searches.map(({ best }) => best ?? assert.fail('a search is not over')));
}

/** Looks for cheaper mixes, until the cheapest that holds the pods in `orders` does so in all `repeats` too. It returns as `searchTogether` does. */
async function improveTogether(
  runner: TrialRunner,
  searches: SetSearch[],
  { orders, repeats }: Record<'orders' | 'repeats', OrderName[]>,
  lucky: Mix,
): Promise<SizeResult | undefined> {
  const tries = Math.max(LEAST_TRIES, runner.trials.length);
  const questions = searches.map(({ set }) => ({ shapes: set.slots, mayGiveUp: true }));
  for (let doubted = searches; ;) {
    for (const search of doubted) search.improve(tries);
    const stuck = await searchTogether(runner, searches, orders, lucky);
    if (stuck) return stuck;

    const results = await runner.tryMix(bestMixOf(searches), repeats, questions);
    const unsolvable = results.find(({ isUnsolvable }) => isUnsolvable);
    doubted = searches.filter((_, index) => results[index]?.refused.length);
    if (unsolvable ?? doubted.length === 0) return unsolvable;
    for (const search of doubted) search.reject(results[searches.indexOf(search)] ?? { refused: [] });
    const stuckLarger = await searchTogether(runner, searches, orders, lucky);
    if (stuckLarger) return stuckLarger;
  }
}

/**
 * Takes all searches to their end, with one trial for the next mix of each. It returns the result that shows that no mix
 * will do, if there is one. `lucky` is the mix that was enough in a lucky order.
 */
async function searchTogether(
  runner: TrialRunner,
  searches: SetSearch[],
  orders: OrderName[],
  lucky?: Mix,
): Promise<SizeResult | undefined> {
  if (searches.every(({ next }) => !next)) return undefined;
  for (;;) {
    const open = searches.filter(({ next }) => next);
    // Sets can affect each other through pod affinity and spread, so the answer must have held all pods in one trial.
    if (open.length === 0 && isDeepStrictEqual(runner.lastFit, bestMixOf(searches))) return undefined;
    const mixes = searches.map(({ next, best }) => next ?? best ?? assert.fail('a search has no mix'));
    const whole = addMixes(mixes);
    if (nodesIn(whole) > LIMITS.fitNodes)
      throw new ClusterError(
        `${lucky ? `in a lucky order the pods fit on ${plural(nodesIn(lucky), 'node')}, but in an unlucky one they` : 'the pods'} need more than the ${formatCount(LIMITS.fitNodes)} nodes that fit tries`,
      );

    const asked = open.length > 0 ? open : searches;
    const results = await runner.tryMix(
      whole,
      orders,
      asked.map(({ set, best }) => ({ shapes: set.slots, mayGiveUp: !best })),
    );
    const stuck = results.find(({ isUnsolvable }) => isUnsolvable);
    if (stuck) return stuck;
    for (const [index, search] of asked.entries()) {
      const result = results[index] ?? { refused: [] };
      if (open.length === 0 && result.refused.length > 0) search.reject(result);
      else if (search.next) search.note(mixes[searches.indexOf(search)] ?? [], result);
    }
  }
}

type Unplaceable = NonNullable<Answer['unplaceable']>;

function obstaclesIn({ shapes, supply, zones }: SizingProblem): Unplaceable {
  const samples = supply.samples.flat();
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
