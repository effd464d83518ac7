import type { Summary } from '../write/engine/tally.js';

/** The outcome of failing or recovering nodes. `updated` counts those that were changed. */
export interface OutageSummary extends Summary {
  /** The names of the nodes that were chosen. */
  nodes: string[];
  /** After waiting: what became of their pods. */
  pods?: Displacement;
}

/** What the failure of some nodes did to their pods. */
export interface Displacement {
  /** Pods that were on the nodes, apart from DaemonSets' and finished ones. */
  displaced: number;
  /** Of those: with a replacement that is running. */
  replaced: number;
  /** With a replacement that the scheduler found no room for. */
  unplaced: number;
  /** With nothing to replace them: bare pods, StatefulSets', which wait for their node, and failed Jobs'. */
  stranded: number;
  /** Never evicted, and running again since their nodes recovered. */
  returned: number;
  /** None of the above when the wait ended. */
  waiting: number;
  /** From the failure until the replacements ran. */
  seconds: { p50: number; p99: number; all: number };
}
