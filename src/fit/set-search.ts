import assert from 'node:assert';
import { isDeepStrictEqual } from 'node:util';
import { LIMITS } from '../limits.js';
import { leastWhere, nodesFilledBy } from './arithmetic.js';
import { likeliestCheaperMix } from './mix-program.js';
import { type Attempt, nextCount } from './next-count.js';
import { MixPath, nodesWantedBy, type PoolSet } from './pool-set.js';
import { extremeMixes, type Mix, nodesIn, NodeSupply, without } from './supply.js';
import type { SizeResult } from './trial-runner.js';

/** The search for the size of one set of pools. Several go on in the same trials. */
export class SetSearch {
  readonly set: PoolSet;
  /** The cheapest mix that has held the set's pods. */
  best: Mix | undefined;
  /** The mixes that have not, the latest last. */
  readonly misses: Miss[];
  /** Whether a cheaper mix might hold them, and was not tried. */
  isCutShort = false;
  readonly #supply: NodeSupply;
  readonly #mayFit: (mix: Mix) => boolean;
  #path: MixPath;
  #attempts: Attempt[] = [];
  /** The number of nodes to try next on the path. Undefined once one that fits is next to one that does not. */
  #nodes: number | undefined;
  #candidate: Mix | undefined;
  /** Mixes that arithmetic rules out, although they meet the requirements. */
  readonly #ruledOut: Mix[] = [];
  /** Undefined until the search leaves its path. */
  #triesLeft: number | undefined;
  /** How often in a row more nodes have not helped, and where the last of them went. */
  #stalls = 0;
  #shares: number[] = [];

  /** `mayFit` says whether arithmetic allows a mix. */
  constructor(set: PoolSet, supply: NodeSupply, mayFit: (mix: Mix) => boolean) {
    [this.set, this.#supply, this.#mayFit] = [set, supply, mayFit];
    this.misses = [];
    this.#path = new MixPath(set.start);
    this.#nodes = leastWhere((nodes) => mayFit(this.#path.at(nodes)), LIMITS.fitNodes);
    // The cheapest pools may all be in one zone, and so survive its loss at no size.
    if (this.#nodes === undefined && !set.isFixed) {
      this.#path = new MixPath(supply.evenMixOf(set.pools));
      this.#nodes = leastWhere((nodes) => mayFit(this.#path.at(nodes)), LIMITS.fitNodes);
    }
    this.#nodes ??= LIMITS.fitNodes + 1;
  }

  /** The mix to try next. Undefined when the search is over. */
  get next(): Mix | undefined {
    return this.#nodes === undefined ? this.#candidate : this.#path.at(this.#nodes);
  }

  /** Takes in how `next` has fared. */
  note(mix: Mix, result: SizeResult): void {
    const isMiss = result.refused.length > 0;
    if (isMiss) this.misses.push({ mix, ...result });
    else this.best = mix;
    if (this.#nodes === undefined) this.#chooseCandidate();
    else this.#advance(mix, result);
  }

  /** Searches on from the best mix, which is now in doubt. No smaller mix is tried again. */
  reopen(): void {
    const best = this.best ?? assert.fail('the search is not over');
    const nodes = nodesIn(best);
    if (!isDeepStrictEqual(this.#path.at(nodes), best)) this.#path = new MixPath(best);
    const unplaced = Math.max(1, this.misses.at(-1)?.refused.length ?? 1);
    this.#attempts = [{ nodes: nodes - 1, unplaced, shortfall: 1 }];
    [this.best, this.#nodes, this.#candidate, this.#stalls] = [undefined, nodes, undefined, 0];
    this.isCutShort = this.#triesLeft !== undefined && !this.set.isFixed;
  }

  /** Takes in that the best mix has failed after all, and searches on from there. */
  reject(result: SizeResult): void {
    const best = this.best ?? assert.fail('the search is not over');
    this.reopen();
    this.note(best, result);
  }

  /** Goes on to mixes that are off the path, and would cost less. So many of those may be tried. */
  improve(tries: number): void {
    this.#triesLeft = tries;
    if (!this.set.isFixed) this.#chooseCandidate();
  }

  #advance(mix: Mix, { refused, lostZone }: SizeResult): void {
    const { isFixed } = this.set;
    const { weights, samples } = this.#supply;
    const usable = weights.map((weight, pool) =>
      without(lostZone, samples[pool] ?? []).length > 0 ? weight : Infinity,
    );
    const wanted = nodesWantedBy(refused, this.set, usable);
    const shortfall = isFixed ? nodesFilledBy(refused, this.#supply.hostsAt(mix)) : nodesIn(wanted);
    this.#attempts.push({ nodes: nodesIn(mix), unplaced: refused.length, shortfall });
    if (!isFixed && !this.best) this.#turn(wanted);
    this.#nodes = nextCount(this.#attempts);
  }

  /**
   * Chooses where the nodes after a miss go. Requests do not show all that a pod needs, such as a zone of its own. So if
   * the wanted nodes did not help, they are taken back for those of the other pools, and at last all pools grow.
   */
  #turn(wanted: number[]): void {
    const [earlier, miss] = [this.misses.at(-2), this.misses.at(-1)];
    const isStalled =
      this.#attempts.length > 1 &&
      earlier?.order === miss?.order &&
      earlier?.lostZone === miss?.lostZone &&
      (miss?.refused.length ?? 0) >= (earlier?.refused.length ?? 0);
    this.#stalls = isStalled ? this.#stalls + 1 : this.#stalls < STALLS_UNTIL_ALL ? 0 : this.#stalls;
    const all = this.#supply.evenMixOf(this.set.pools);
    const others = all.map((share, pool) => (this.#shares[pool] ? 0 : share));
    const isTakenBack = isStalled && this.#stalls === STALLS_UNTIL_ALL - 1 && nodesIn(others) > 0;
    if (isTakenBack) this.#attempts.pop();
    this.#shares = isTakenBack ? others : this.#stalls >= STALLS_UNTIL_ALL ? all : wanted;
    this.#path.turn(this.#attempts.at(-1)?.nodes ?? 0, this.#shares);
  }

  #chooseCandidate(): void {
    const { requirements, pools } = this.set;
    const below = this.#supply.costOf(this.best ?? assert.fail('no mix has fitted'));
    const narrow = (counts: number[]): number[] => pools.map((pool) => counts[pool] ?? 0);
    this.#candidate = undefined;
    for (;;) {
      const failed = [...this.misses.map(({ mix }) => mix), ...this.#ruledOut];
      const { mix: counts, isNone } = likeliestCheaperMix({
        requirements: requirements.map(narrow),
        weights: narrow(this.#supply.weights),
        misses: extremeMixes('largest', failed.map(narrow)),
        below,
      });
      const mix = counts && this.set.start.map((_, pool) => counts[pools.indexOf(pool)] ?? 0);
      const isPossible = mix !== undefined && nodesIn(mix) <= LIMITS.fitNodes && this.#mayFit(mix);
      if (mix && !isPossible && this.#ruledOut.push(mix) < MAX_RULED_OUT) continue;
      if (isPossible && this.#triesLeft) [this.#candidate, this.#triesLeft] = [mix, this.#triesLeft - 1];
      else this.isCutShort = !isNone;
      return;
    }
  }
}

export interface Miss extends SizeResult {
  mix: Mix;
}

/** After so many misses in a row that more nodes did not lessen, every pool of the set grows. */
const STALLS_UNTIL_ALL = 2;

/** Each costs a run of the integer program, and makes the next slower. */
const MAX_RULED_OUT = 30;
