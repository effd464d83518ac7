import { type OrderName, ORDERS } from './order.js';
import type { FitResult } from './result.js';
import { type Mix, nodesIn, type NodeSupply, type TrialNode, without } from './supply.js';
import type { AdmittedShape, TrialCluster, TrialPod, UnschedulablePod } from './trial-cluster.js';
import { needsPartnerOnNode, refusedOnEmptyNodes, runOutageTrial, runTrial } from './trial.js';

export interface SizingProblem {
  /** The pod shapes, including those of DaemonSets. */
  shapes: AdmittedShape[];
  supply: NodeSupply;
  /** The zones whose loss the pods must survive, one at a time. `undefined` stands for no loss. */
  zones: (string | undefined)[];
  /** Whether the pools keep the proportions of their counts. */
  isProportional?: boolean;
  onTrial?: (trial: FitResult['trials'][number]) => void;
}

/** The pods that a trial is to tell about. */
export interface TrialQuestion {
  shapes: Pick<ReadonlySet<AdmittedShape>, 'has'>;
  /** Whether no mix is known to hold them, so that they may fit on none. */
  mayGiveUp: boolean;
}

/** How some pods fared on a mix of nodes. */
export interface SizeResult {
  refused: UnschedulablePod[];
  lostZone?: string;
  order?: OrderName;
  /** Whether more nodes would not help. */
  isUnsolvable?: boolean;
}

/** Holds the trials for one question, and keeps their record. */
export class TrialRunner {
  readonly trials: FitResult['trials'] = [];
  /** The latest mix on which no pod at all was refused, in any order that was asked for. */
  lastFit: Mix | undefined;
  readonly #cluster: TrialCluster;
  readonly #problem: SizingProblem;
  readonly #promoted = new Set<AdmittedShape>();
  #pods: TrialPod[];

  constructor(cluster: TrialCluster, problem: SizingProblem, pods: TrialPod[]) {
    this.#cluster = cluster;
    this.#problem = problem;
    this.#pods = pods;
  }

  /** Tries these orders, each with the loss of every zone, until some pod of each question has been refused. */
  async tryMix(mix: Mix, orders: OrderName[], questions: TrialQuestion[]): Promise<SizeResult[]> {
    const { supply, zones, onTrial } = this.#problem;
    const hosts = supply.hostsAt(mix);
    const rank = new Map(this.#pods.map(({ id }, index) => [id, index]));
    const misses = new Map<TrialQuestion, SizeResult>();
    const results = (): SizeResult[] => questions.map((question) => misses.get(question) ?? { refused: [] });
    let isFit = true;
    for (const order of orders) {
      const arrange = (some: TrialPod[]): TrialPod[] =>
        ORDERS[order](
          some.toSorted((a, b) => (rank.get(a.id) ?? 0) - (rank.get(b.id) ?? 0)),
          this.trials.length,
        );
      const { placed, refused: atStart } = await runTrial(this.#cluster, arrange(this.#pods), hosts);
      for (const lostZone of new Set([undefined, ...worstFirst(zones, hosts)])) {
        const refused =
          lostZone === undefined
            ? atStart
            : await runOutageTrial(this.#cluster, { hosts, placed, zone: lostZone }, arrange);
        const trial = {
          nodes: nodesIn(mix),
          ...(mix.length > 1 && { groups: supply.groupsAt(mix) }),
          ...(order !== 'hardest-first' && { order }),
          ...(lostZone && { lostZone }),
          unplaced: refused.length,
        };
        this.trials.push(trial);
        onTrial?.(trial);
        isFit &&= refused.length === 0;

        const fresh = questions.filter((question) => !misses.has(question));
        for (const question of fresh) {
          const own = refused.filter(({ shape }) => question.shapes.has(shape));
          if (own.length > 0) misses.set(question, { refused: own, lostZone, order });
        }
        const doubted = refused.filter(({ shape }) =>
          fresh.some(({ shapes, mayGiveUp }) => mayGiveUp && shapes.has(shape)),
        );
        const stuck = await this.#findStuck(mix, doubted, lostZone);
        if (stuck && order === 'hardest-first' && this.#promote(doubted))
          return this.tryMix(mix, orders, questions);
        if (stuck) return [{ refused: stuck, lostZone, order, isUnsolvable: true }];
        if (misses.size === questions.length) return results();
      }
    }
    if (isFit) this.lastFit = mix;
    return results();
  }

  /** The refused pods with their new reasons, if no further node would help any of them. */
  async #findStuck(
    mix: Mix,
    refused: UnschedulablePod[],
    lostZone?: string,
  ): Promise<UnschedulablePod[] | undefined> {
    const mayWantRoom =
      nodesIn(mix) < this.#pods.length && refused.some(({ shape }) => needsPartnerOnNode(shape));
    if (refused.length === 0 || mayWantRoom) return undefined;
    return refusedOnEmptyNodes(
      this.#cluster,
      refused,
      without(lostZone, this.#problem.supply.nextNodesAt(mix)),
    );
  }

  /** Moves these pods to the front, unless they have been there. A pod is unplaceable only if it fails even when scheduled first. */
  #promote(refused: UnschedulablePod[]): boolean {
    const late = new Set(refused.map(({ shape }) => shape).filter((shape) => !this.#promoted.has(shape)));
    for (const shape of late) this.#promoted.add(shape);
    this.#pods = this.#pods.toSorted((a, b) => Number(late.has(b.shape)) - Number(late.has(a.shape)));
    return late.size > 0;
  }
}

/** Sorts zones by their CPU. The loss of the largest is the likeliest to fail, which saves the other trials. */
function worstFirst(zones: (string | undefined)[], hosts: TrialNode[]): (string | undefined)[] {
  const cpuIn = (zone: string | undefined): number =>
    hosts.reduce((sum, host) => sum + (host.zone === zone ? host.allocatable.cpu : 0), 0);
  return zones.toSorted((a, b) => cpuIn(b) - cpuIn(a));
}
