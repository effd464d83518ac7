/** What `fit -o json` prints. */
export interface Fit {
  format: 'fake-nodes/fit';
  version: 1;
  /** One for each preset, or one for the fleet as it is. */
  results: FitResult[];
}

export interface FitResult {
  preset: string | null;
  /** The scheduler placed every pod on so many nodes in every order that was tried, and not on one fewer. Null if no number would do. */
  nodes: number | null;
  /** The same for the luckiest order alone, in which the hardest pods come first. */
  nodesAtBest: number | null;
  /** How many of them each node group has. */
  groups: Record<string, number>;
  /** What those nodes cost for an hour. Present if every group has a price, and the answer is then the cheapest mix. */
  costPerHour?: number;
  /** Present if the search ended while a mix of fewer nodes, or a cheaper one, was still untried. */
  isCutShort?: true;
  /** The scheduler's reasons at one node fewer, the commonest first. */
  limitedBy: string[];
  /** Requests ÷ allocatable on that many nodes, for each resource that is requested. */
  allocation: Record<string, number>;
  /** With `survive`: the zone without which one node fewer did not do. */
  lostZone?: string;
  /** With `survive`: the workloads that have room elsewhere, but whose pods Kubernetes does not move there by itself. */
  stranded?: { owner: string; reason: string }[];
  /** The pods that fit on no number of nodes. */
  unplaceable?: { owner: string; pods: number; reason: string }[];
  /** Each time that the scheduler was asked. One with no `order` had the hardest pods first. */
  trials: {
    nodes: number;
    /** With several groups, the nodes of each. */
    groups?: Record<string, number>;
    order?: 'hardest-last' | 'one-of-each-last' | 'largest-last' | 'shuffled';
    lostZone?: string;
    unplaced: number;
  }[];
}
