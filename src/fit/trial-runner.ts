import { type OrderName, ORDERS } from './order.js';
import type { FitResult } from './result.js';
import { type Host, type Supply, without } from './supply.js';
import type { Admitted, Entrant, Ground, Refused } from './trial-cluster.js';
import { holdOutageTrial, holdTrial, needsPartnerOnNode, stuckDespite } from './trial.js';

export interface Question {
  /** DaemonSets too. */
  sorts: Admitted[];
  supply: Supply;
  /** Each must be done without in turn. `undefined` stands for none. */
  zones: (string | undefined)[];
  onTrial?: (trial: FitResult['trials'][number]) => void;
}

/** How a number of nodes fared. */
export interface Outcome {
  refused: Refused[];
  lostZone?: string;
  order?: OrderName;
  /** Whether more nodes would not help. */
  isHopeless?: boolean;
}

/** Holds the trials for one question, and keeps their record. */
export class Judge {
  readonly trials: FitResult['trials'] = [];
  readonly #ground: Ground;
  readonly #question: Question;
  readonly #promoted = new Set<Admitted>();
  #entrants: Entrant[];

  constructor(ground: Ground, question: Question, entrants: Entrant[]) {
    this.#ground = ground;
    this.#question = question;
    this.#entrants = entrants;
  }

  /** Tries these orders, each with the loss of every zone, until a pod is refused. */
  async once(nodes: number, orders: OrderName[]): Promise<Outcome> {
    const { supply, zones, onTrial } = this.#question;
    const hosts = supply.hostsAt(nodes);
    const rank = new Map(this.#entrants.map(({ id }, index) => [id, index]));

    for (const order of orders) {
      const arrange = (some: Entrant[]): Entrant[] =>
        ORDERS[order](some.toSorted((a, b) => (rank.get(a.id) ?? 0) - (rank.get(b.id) ?? 0)));
      const { placed, refused: atStart } = await holdTrial(this.#ground, arrange(this.#entrants), hosts);
      for (const lostZone of new Set([undefined, ...worstFirst(zones, hosts)])) {
        const refused =
          lostZone === undefined
            ? atStart
            : await holdOutageTrial(this.#ground, { hosts, placed, zone: lostZone }, arrange);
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

  /** For as long as it is not known that any number will do. A pod is given up only once it has had the first choice. */
  async doubting(nodes: number, orders: OrderName[]): Promise<Outcome> {
    const outcome = await this.once(nodes, orders);
    const { refused, lostZone, order } = outcome;
    const mayWantRoom = nodes < this.#entrants.length && refused.some(({ sort }) => needsPartnerOnNode(sort));
    if (refused.length === 0 || mayWantRoom) return outcome;
    const stuck = await stuckDespite(
      this.#ground,
      refused,
      without(lostZone, this.#question.supply.sparesAt(nodes)),
    );
    if (!stuck) return outcome;

    const late = new Set(refused.map(({ sort }) => sort).filter((sort) => !this.#promoted.has(sort)));
    if (late.size === 0 || order !== 'hardest-first') return { ...outcome, refused: stuck, isHopeless: true };
    for (const sort of late) this.#promoted.add(sort);
    this.#entrants = this.#entrants.toSorted((a, b) => Number(late.has(b.sort)) - Number(late.has(a.sort)));
    return this.doubting(nodes, orders);
  }
}

/** The zone with the most cpu is the likeliest to be missed, and a miss saves the other trials. */
function worstFirst(zones: (string | undefined)[], hosts: Host[]): (string | undefined)[] {
  const cpuIn = (zone: string | undefined): number =>
    hosts.reduce((sum, host) => sum + (host.zone === zone ? host.allocatable.cpu : 0), 0);
  return zones.toSorted((a, b) => cpuIn(b) - cpuIn(a));
}
