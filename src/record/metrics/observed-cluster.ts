import { parseSelector, type Selector } from '../../api/selector.js';
import type { PodTransition, Transition, WorkloadTransition } from '../../observe/transition.js';
import { NodeAllocation } from './node-allocation.js';
import { type NodeMilestone, NodeTimelines } from './node-timelines.js';
import { type Milestone, PodTimelines } from './pod-timelines.js';
import { Queue } from './queue.js';
import { Replicas, type WorkloadStatus } from './replicas.js';
import { type ObjectMilestone, TrackedObjects } from './tracked-objects.js';

/** Which pods count. */
export interface PodFilter {
  /** Count only the pods of this namespace. In a play, it is also that of objects which name none. */
  namespace?: string;
  /** Count only pods with these labels. */
  selector?: string;
}

/** What one transition changed, for the meters. */
export interface StateChange {
  at: number;
  milestones: Milestone[];
  objects?: ObjectMilestone[];
  nodes?: NodeMilestone[];
  workloads: WorkloadStatus[];
}

/** The cluster as it is now, as far as the metrics go. */
export class ObservedCluster {
  readonly timelines = new PodTimelines();
  readonly nodeAllocation = new NodeAllocation();
  readonly nodeTimelines = new NodeTimelines();
  readonly queue = new Queue();
  readonly replicas = new Replicas();
  readonly tracked = new TrackedObjects();
  readonly #prefix: string;
  readonly #selector: Selector | undefined;
  /** With a selector: the workloads that have had a pod which matches. */
  readonly #chosen = new Set<string>();

  constructor({ namespace, selector }: PodFilter) {
    this.#prefix = namespace === undefined ? '' : `${namespace}/`;
    this.#selector = selector === undefined ? undefined : parseSelector(selector);
  }

  get hasUnfinishedJobs(): boolean {
    return [...this.replicas.workloads].some(
      (workload) => workload.kind === 'Job' && !workload.state?.isFinished && this.covers(workload),
    );
  }

  covers({ id, key }: Pick<WorkloadStatus, 'id' | 'key'>): boolean {
    return key.startsWith(this.#prefix) && (!this.#selector || this.#chosen.has(id));
  }

  apply(transition: Transition): StateChange {
    if (transition.type === 'tracked') {
      const isCounted = transition.key.startsWith(this.#prefix) || !transition.key.includes('/');
      return {
        at: transition.at,
        workloads: [],
        milestones: [],
        objects: isCounted ? this.tracked.follow(transition) : [],
      };
    }
    const workloads = this.replicas.follow(transition);
    const pod = transition.type === 'pod' ? this.#narrow(transition) : undefined;
    if (pod ?? transition.type === 'node') this.nodeAllocation.add(pod ?? transition);
    const queued =
      pod ?? (transition.type === 'workload' && this.#coversJob(transition) ? transition : undefined);
    return {
      at: transition.at,
      workloads,
      milestones: [...(pod ? this.timelines.follow(pod) : []), ...(queued ? this.queue.follow(queued) : [])],
      nodes: transition.type === 'node' ? this.nodeTimelines.follow(transition) : undefined,
    };
  }

  /** A Job in a queue has no pod yet, so a selector goes by its labels and those of its template. */
  #coversJob({ kind, key, before, now }: WorkloadTransition): boolean {
    const matches = this.#selector ?? (() => true);
    return (
      kind === 'Job' &&
      key.startsWith(this.#prefix) &&
      [before, now].some((job) => job && matches(job.labels))
    );
  }

  /** Applies the filter. A pod that comes to match does not count as created, and one that stops matching counts as gone. */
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
