import { parseSelector, type Selector } from '../../api/selector.js';
import type { PodTransition, Transition } from '../../observe/transition.js';
import { Occupancy } from './node-allocation.js';
import { Journeys, type Milestone } from './pod-timelines.js';
import { Replicas, type Standing } from './replicas.js';

/** Which pods count. */
export interface Narrowing {
  namespace?: string;
  selector?: string;
}

/** What one transition meant. */
export interface News {
  at: number;
  milestones: Milestone[];
  standings: Standing[];
}

/** The cluster as it is now, as far as the metrics go. */
export class Present {
  readonly journeys = new Journeys();
  readonly occupancy = new Occupancy();
  readonly replicas = new Replicas();
  readonly #prefix: string;
  readonly #selector: Selector | undefined;
  /** With a selector: the workloads that have had a pod which matches. */
  readonly #chosen = new Set<string>();

  constructor({ namespace, selector }: Narrowing) {
    this.#prefix = namespace === undefined ? '' : `${namespace}/`;
    this.#selector = selector === undefined ? undefined : parseSelector(selector);
  }

  get hasUnfinishedJobs(): boolean {
    return [...this.replicas.standings].some(
      (standing) => standing.kind === 'Job' && !standing.state?.isFinished && this.covers(standing),
    );
  }

  covers({ id, key }: Pick<Standing, 'id' | 'key'>): boolean {
    return key.startsWith(this.#prefix) && (!this.#selector || this.#chosen.has(id));
  }

  take(transition: Transition): News {
    const standings = this.replicas.follow(transition);
    const pod = transition.type === 'pod' ? this.#narrow(transition) : undefined;
    if (pod ?? transition.type === 'node') this.occupancy.add(pod ?? transition);
    return { at: transition.at, standings, milestones: pod ? this.journeys.follow(pod) : [] };
  }

  /** A pod that comes to match was not made just then, and one that stops is as if gone. */
  #narrow(transition: PodTransition): PodTransition | undefined {
    if (!transition.key.startsWith(this.#prefix)) return undefined;
    const matches = this.#selector;
    if (!matches) return transition;
    const [before, now] = [transition.before, transition.now].map((pod) =>
      pod && matches(pod.labels) ? pod : undefined,
    );
    if (now?.workload !== undefined) this.#chosen.add(now.workload);
    const isInitial = transition.isInitial || (!before && transition.before !== undefined);
    return (before ?? now) && { ...transition, before, now, isInitial };
  }
}
