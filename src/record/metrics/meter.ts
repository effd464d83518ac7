import { workloadId } from '../../api/resource.js';
import { entryOf, filterEntries, mapValues } from '../../maps.js';
import { type Curve, type Metrics, type Recording, worstFirst } from '../../results/recording/format.js';
import { Level } from '../../stats/level.js';
import { inSeconds, round } from '../../stats/numbers.js';
import { NodeTally } from './node-timelines.js';
import { ObservedCluster, type StateChange } from './observed-cluster.js';
import { PodTally, Throughput } from './pod-tally.js';
import type { Milestone } from './pod-timelines.js';
import { Availability, type WorkloadStatus } from './replicas.js';
import { ObjectTally } from './tracked-objects.js';

export interface MeterOptions {
  /** The labels to split the pods by. */
  by: string[];
  /** The names of the tracked resources. */
  tracked?: string[];
  seesNodes: boolean;
  tellsDisruptions: boolean;
}

export type Reading = Pick<Recording, 'series' | 'distributions'> & { metrics: Metrics };

/** The value of a pod that has no such label or class. No label can have it. */
const NONE = '(none)';

/** The most values that pods are split by, so that a label which differs on every pod cannot make memory grow. */
const MAX_VALUES = 1000;
const OTHERS = '(others)';

/** The most workloads in one chart. */
const CHARTED_WORKLOADS = 8;

/** Works out the metrics of one span of time: the whole recording, or a step. */
export class Meter {
  readonly tally = new PodTally();
  readonly #cluster: ObservedCluster;
  /** The time of the start, put later by any pauses, so that the meter's own time has no gaps. */
  #startedAt: number;
  #closedAt = 0;
  readonly #options: MeterOptions;
  readonly #pace = new Throughput();
  readonly #by: Map<string, Map<string, PodTally>>;
  readonly #objects: Map<string, ObjectTally>;
  readonly #pending = new Level();
  readonly #nodes = new Level();
  readonly #nodesAtStart: number;
  readonly #nodeTally = new NodeTally();
  readonly #allocation = new Map<string, Level>();
  readonly #workloads = new Map<string, { id: string; key: string; availability: Availability }>();

  constructor(cluster: ObservedCluster, startedAt: number, options: MeterOptions) {
    this.#cluster = cluster;
    this.#startedAt = startedAt;
    this.#options = options;
    this.#by = new Map(
      ['priorityClass', 'namespace', ...options.by].map((name) => [name, new Map<string, PodTally>()]),
    );
    this.#objects = new Map(options.tracked?.map((name) => [name, new ObjectTally()]));
    this.#nodesAtStart = cluster.nodeAllocation.nodes;
    this.note({ at: startedAt, milestones: [], workloads: [...cluster.replicas.workloads] });
  }

  note(change: StateChange): void {
    const at = change.at - this.#startedAt;
    const { timelines, nodeAllocation, nodeTimelines } = this.#cluster;
    for (const milestone of change.nodes ?? []) this.#nodeTally.add(milestone);
    this.#nodeTally.setCost(at, nodeTimelines.costPerHour);
    for (const milestone of change.milestones) {
      this.#count(milestone);
      this.#pace.add(at, milestone);
    }
    for (const milestone of change.objects ?? []) this.#objects.get(milestone.name)?.add(milestone);
    this.#pending.set(at, timelines.pending);
    this.#nodes.set(at, nodeAllocation.nodes);
    for (const [resource, share] of nodeAllocation.shares())
      if (share !== undefined || this.#allocation.has(resource))
        entryOf(this.#allocation, resource, () => new Level()).set(at, share);
    for (const workload of change.workloads) {
      const { id, kind, key, state } = workload;
      if (kind === 'Job' || !(state ?? this.#workloads.has(id))) continue;
      entryOf(this.#workloads, id, () => ({ id, key, availability: new Availability() })).availability.note(
        at,
        workload,
      );
    }
  }

  /** Goes on after `close`, as if the time in between had not passed. */
  resume(at: number): void {
    this.#startedAt += at - this.#closedAt;
    // Those that have gone in the meantime come with no state.
    const workloads = new Map<string, WorkloadStatus>(
      [...this.#workloads].map(([id, { key }]) => [id, { id, key, kind: '', ready: 0, wasWhole: false }]),
    );
    for (const workload of this.#cluster.replicas.workloads) workloads.set(workload.id, workload);
    this.note({ at, milestones: [], workloads: [...workloads.values()] });
  }

  /** Ends the span and returns the metrics so far. Call it once for a span, since it adds the pods that are still waiting. */
  close(endedAt: number): Reading {
    this.#closedAt = endedAt;
    const at = endedAt - this.#startedAt;
    const { tellsDisruptions } = this.#options;
    for (const milestone of this.#cluster.timelines.outstanding()) this.#count(milestone);
    for (const milestone of this.#cluster.queue.outstanding()) this.#count(milestone);
    for (const milestone of this.#cluster.nodeTimelines.outstanding()) this.#nodeTally.add(milestone);
    for (const milestone of this.#cluster.tracked.outstanding())
      this.#objects.get(milestone.name)?.add(milestone);
    const [allocation, workloads] = [sortedRecord(this.#allocation), this.#workloadsByName()];
    const metrics: Metrics = {
      seconds: inSeconds(at),
      ...this.tally.read(tellsDisruptions),
      ...this.#pace.read(this.#cluster.hasUnfinishedJobs),
      allocation: mapValues(allocation, (level) => ({
        mean: round(level.readAt(at).mean, 4),
        peak: round(level.peak, 4),
        end: level.value === undefined ? null : round(level.value, 4),
      })),
      nodes: this.#readNodes(at),
      ...this.#nodeTally.readAt(at, this.#options.seesNodes),
      workloads: mapValues(workloads, (availability) => availability.readAt(at)),
      by: mapValues(Object.fromEntries(this.#by), (tallies) =>
        mapValues(sortedRecord(tallies), (tally) => tally.read(tellsDisruptions)),
      ),
      ...(this.#objects.size > 0 && {
        objects: mapValues(sortedRecord(this.#objects), (tally) => tally.read()),
      }),
    };
    const curveOf = (level: Level): Curve =>
      level.readAt(at).samples.map(([ms, value]) => [inSeconds(ms), round(value, 4)]);
    const charted = worstFirst(metrics.workloads)
      .slice(0, CHARTED_WORKLOADS)
      .map(([name]) => name);
    const series = {
      pending: curveOf(this.#pending),
      nodes: this.#options.seesNodes ? curveOf(this.#nodes) : [],
      allocation: mapValues(allocation, curveOf),
      readyReplicas: mapValues(
        filterEntries(workloads, (name) => charted.includes(name)),
        ({ ready }) => curveOf(ready),
      ),
    };
    const { tally } = this;
    return {
      metrics,
      series,
      // Hundreds of percentiles take a good part of a second, and a step needs none of them.
      get distributions() {
        return tally.distributions();
      },
    };
  }

  #count(milestone: Milestone): void {
    this.tally.add(milestone);
    for (const [dimension, tallies] of this.#by) {
      const value = valueOf(dimension, milestone) || NONE;
      const hasRoom = tallies.has(value) || tallies.size < MAX_VALUES;
      entryOf(tallies, hasRoom ? value : OTHERS, () => new PodTally()).add(milestone);
    }
  }

  #readNodes(at: number): Metrics['nodes'] {
    if (!this.#options.seesNodes)
      return {
        start: null,
        end: null,
        peak: null,
        used: null,
        nodeSeconds: null,
        added: null,
        removed: null,
      };
    const { nodes: end, used } = this.#cluster.nodeAllocation;
    const nodeSeconds = inSeconds(this.#nodes.readAt(at).area);
    const { added, removed } = this.#nodeTally.counts;
    return { start: this.#nodesAtStart, end, peak: this.#nodes.peak, used, nodeSeconds, added, removed };
  }

  #workloadsByName(): Record<string, Availability> {
    const named = new Map<string, Availability>();
    for (const { id, key, availability } of this.#workloads.values()) {
      const rival = workloadId('Deployment', key);
      const name = id !== rival && this.#workloads.has(rival) ? `${key}/statefulset` : key;
      if (this.#cluster.covers({ id, key })) named.set(name, availability);
    }
    return sortedRecord(named);
  }
}

function valueOf(
  dimension: string,
  { key, pod: { priorityClass, labels = {} } }: Milestone,
): string | undefined {
  if (dimension === 'priorityClass') return priorityClass;
  if (dimension === 'namespace') return key.slice(0, key.indexOf('/'));
  return Object.hasOwn(labels, dimension) ? labels[dimension] : undefined;
}

function sortedRecord<T>(map: Map<string, T>): Record<string, T> {
  return Object.fromEntries([...map].sort(([a], [b]) => (a < b ? -1 : 1)));
}
