import { type OrderName, ORDERS } from './order.js';
import type { FitResult } from './result.js';
import { type TrialNode, type NodeSupply, without } from './supply.js';
import type { AdmittedShape, TrialPod, TrialCluster, UnschedulablePod } from './trial-cluster.js';
import { runOutageTrial, runTrial, needsPartnerOnNode, refusedOnEmptyNodes } from './trial.js';

export interface SizingProblem {
  /** The pod shapes, including those of DaemonSets. */
  shapes: AdmittedShape[];
  supply: NodeSupply;
  /** The zones whose loss the pods must survive, one at a time. `undefined` stands for no loss. */
  zones: (string | undefined)[];
  onTrial?: (trial: FitResult['trials'][number]) => void;
}

/** How a number of nodes fared. */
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
  readonly #cluster: TrialCluster;
  readonly #problem: SizingProblem;
  readonly #promoted = new Set<AdmittedShape>();
  #pods: TrialPod[];

  constructor(cluster: TrialCluster, problem: SizingProblem, pods: TrialPod[]) {
    this.#cluster = cluster;
    this.#problem = problem;
    this.#pods = pods;
  }

  /** Tries these orders, each with the loss of every zone, until a pod is refused. */
  async tryOrders(nodes: number, orders: OrderName[]): Promise<SizeResult> {
    const { supply, zones, onTrial } = this.#problem;
    const hosts = supply.hostsAt(nodes);
    const rank = new Map(this.#pods.map(({ id }, index) => [id, index]));

    for (const order of orders) {
      const arrange = (some: TrialPod[]): TrialPod[] =>
        ORDERS[order](some.toSorted((a, b) => (rank.get(a.id) ?? 0) - (rank.get(b.id) ?? 0)));
      const { placed, refused: atStart } = await runTrial(this.#cluster, arrange(this.#pods), hosts);
      for (const lostZone of new Set([undefined, ...worstFirst(zones, hosts)])) {
        const refused =
          lostZone === undefined
            ? atStart
            : await runOutageTrial(this.#cluster, { hosts, placed, zone: lostZone }, arrange);
        const trial = {
          nodes,
          ...(order !== 'hardest-first' && { order }),
          ...(lostZone && { lostZone }),
          unplaced: refused.length,
        };
        this.trials.push(trial);
        onTrial?.(trial);
        if (refused.length > 0) return { refused, lostZone, order };
      }
    }
    return { refused: [] };
  }

  /** As `tryOrders`, while no number of nodes is known to be enough. A pod is unplaceable only if it fails even when scheduled first. */
  async tryOrGiveUp(nodes: number, orders: OrderName[]): Promise<SizeResult> {
    const outcome = await this.tryOrders(nodes, orders);
    const { refused, lostZone, order } = outcome;
    const mayWantRoom = nodes < this.#pods.length && refused.some(({ shape }) => needsPartnerOnNode(shape));
    if (refused.length === 0 || mayWantRoom) return outcome;
    const stuck = await refusedOnEmptyNodes(
      this.#cluster,
      refused,
      without(lostZone, this.#problem.supply.nextNodesAt(nodes)),
    );
    if (!stuck) return outcome;

    const late = new Set(refused.map(({ shape }) => shape).filter((shape) => !this.#promoted.has(shape)));
    if (late.size === 0 || order !== 'hardest-first')
      return { ...outcome, refused: stuck, isUnsolvable: true };
    for (const shape of late) this.#promoted.add(shape);
    this.#pods = this.#pods.toSorted((a, b) => Number(late.has(b.shape)) - Number(late.has(a.shape)));
    return this.tryOrGiveUp(nodes, orders);
  }
}

/** Sorts zones by their CPU. The loss of the largest is the likeliest to fail, which saves the other trials. */
function worstFirst(zones: (string | undefined)[], hosts: TrialNode[]): (string | undefined)[] {
  const cpuIn = (zone: string | undefined): number =>
    hosts.reduce((sum, host) => sum + (host.zone === zone ? host.allocatable.cpu : 0), 0);
  return zones.toSorted((a, b) => cpuIn(b) - cpuIn(a));
}
