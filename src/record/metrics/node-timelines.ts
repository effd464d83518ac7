import type { NodeState } from '../../observe/node-state.js';
import type { NodeTransition } from '../../observe/transition.js';
import type { Metrics } from '../../results/recording/format.js';
import { Latencies } from '../../stats/latency.js';
import { Level } from '../../stats/level.js';
import { round } from '../../stats/numbers.js';
import { waitsOf } from './pod-tally.js';
import { type WaitEnd, Waiting } from './waiting.js';

/** What happens to a node at most once. */
export interface NodeMilestone {
  what: 'added' | 'removed' | 'started' | 'neverStarted';
  waitedMs?: number;
}

/** Follows the nodes that come and go, and what all nodes cost. */
export class NodeTimelines {
  readonly #starting = new Waiting<undefined>();
  /** In billionths, so that adding and taking away leaves no rounding error. */
  #price = 0;
  #unpriced = 0;

  /** Undefined while some node has no price. */
  get costPerHour(): number | undefined {
    return this.#unpriced > 0 ? undefined : this.#price / 1e9;
  }

  follow({ key, at, isInitial, before, now }: NodeTransition): NodeMilestone[] {
    this.#count(before, -1);
    this.#count(now, 1);
    const isNew = !before && !isInitial;
    if (isNew) this.#starting.begin(key, key, undefined, at);
    return [
      ...(isNew ? [{ what: 'added' } as const] : []),
      ...(now ? [] : [{ what: 'removed' } as const]),
      ...(now?.obstacle === undefined ? this.#starting.end(key, now && at).map(milestoneOf) : []),
    ];
  }

  outstanding(): NodeMilestone[] {
    return this.#starting.outstanding().map(milestoneOf);
  }

  #count(node: NodeState | undefined, sign: number): void {
    if (node?.price !== undefined) this.#price += sign * Math.round(node.price * 1e9);
    else if (node) this.#unpriced += sign;
  }
}

function milestoneOf({ waitedMs }: WaitEnd<undefined>): NodeMilestone {
  return { what: waitedMs === undefined ? 'neverStarted' : 'started', waitedMs };
}

const HOUR_MS = 3_600_000;

/** Adds up the nodes' milestones and cost over a span of time. */
export class NodeTally {
  readonly counts = { added: 0, removed: 0, started: 0, neverStarted: 0 };
  readonly #starts = new Latencies({ isPacked: true });
  readonly #cost = new Level();
  #isPriced = true;

  add({ what, waitedMs }: NodeMilestone): void {
    this.counts[what]++;
    if (waitedMs !== undefined) this.#starts.record(waitedMs);
  }

  setCost(at: number, perHour: number | undefined): void {
    this.#isPriced &&= perHour !== undefined;
    this.#cost.set(at, perHour);
  }

  readAt(at: number, seesNodes: boolean): Required<Pick<Metrics, 'nodeStartSeconds' | 'cost'>> {
    const { area, mean } = this.#cost.readAt(at);
    const figure = (value = 0): number | null => (this.#isPriced && seesNodes ? round(value, 6) : null);
    return {
      nodeStartSeconds: waitsOf(this.#starts, this.counts.neverStarted),
      cost: {
        perHour: { mean: figure(mean), peak: figure(this.#cost.peak), end: figure(this.#cost.value) },
        total: figure(area / HOUR_MS),
      },
    };
  }
}
