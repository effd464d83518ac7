import { workloadId } from '../api/resource.js';
import type { Goal } from '../config/scenario-schema.js';
import { groupBy } from '../maps.js';
import { ClusterSnapshot } from '../observe/cluster-snapshot.js';
import type { Obstacle } from '../observe/readiness.js';
import type { Fold, TrackedTransition, Transition } from '../observe/transition.js';
import { describeUnreadyPods } from '../observe/workload-state.js';
import type { WorkloadStatus } from '../record/metrics/replicas.js';

/** How long no pod may come, go or be bound for the cluster to count as settled. */
const QUIET_MS = 3000;

/** Stands in an obstacle that is no single object. Messages name an obstacle by its kind and key. */
const THE_CLUSTER = { kind: 'The', key: 'cluster' };

/** Tracks what `wait` looks at: the play's own objects, pods on its nodes, and whatever was created after it began. */
export class WaitConditions implements Fold {
  readonly snapshot = new ClusterSnapshot();
  hasSeenJob = false;
  readonly #fleets: Set<string | undefined>;
  /** The pods and workloads that count, by `workloadId`. */
  readonly #followed = new Set<string>();
  /** The tracked objects that count, by their resource and key. */
  readonly #tracked = new Map<string, Obstacle | undefined>();
  #lastChangeAt = 0;
  #lastNodeChangeAt = 0;

  constructor(fleets: Iterable<string>) {
    this.#fleets = new Set(fleets);
  }

  add(transition: Transition): void {
    this.snapshot.add(transition);
    if (transition.type === 'node' && !(transition.before && transition.now)) {
      const fleet = (transition.now ?? transition.before)?.fleet;
      if (fleet === undefined || this.#fleets.has(fleet)) this.#lastNodeChangeAt = transition.at;
    }
    if (transition.type === 'gap' || transition.type === 'node') return;
    if (transition.type === 'tracked') {
      this.#addTracked(transition);
      return;
    }
    const { kind, key, at, isInitial, before, now } = transition;
    const id = workloadId(kind, key);
    if (now && ((!before && !isInitial) || this.#fleets.has(now.fleet))) this.#followed.add(id);
    if (transition.type === 'pod') {
      const { nodeName = '', wantsFleet, workload } = transition.now ?? {};
      if (this.#fleets.has(wantsFleet) || this.#fleets.has(this.snapshot.nodes.get(nodeName)?.fleet))
        for (const each of [id, workload ?? id]) this.#followed.add(each);
      if (
        this.#followed.has(id) &&
        (!before || !now || transition.before?.nodeName !== transition.now?.nodeName)
      )
        this.#lastChangeAt = at;
    }
    this.hasSeenJob ||= kind === 'Job' && this.#followed.has(id);
    if (!now) this.#followed.delete(id);
  }

  /** The obstacles to a goal at the time `now`. For `settled`, only the quiet time after `since` counts. */
  obstaclesTo(
    goal: Exclude<Goal, 'stable'>,
    all: Iterable<WorkloadStatus>,
    { since, now }: { since: number; now: number },
  ): Obstacle[] {
    const workloads = [...all].filter(({ id }) => this.#followed.has(id));
    if (goal === 'finished')
      return workloads.flatMap(({ kind, key, state }) =>
        kind === 'Job' && !state?.isFinished ? { kind, key, cause: 'it has not ended' } : [],
      );
    const pods = this.#waitingPods(goal);
    const tracked = [...this.#tracked.values()].filter((obstacle) => obstacle !== undefined);
    if (goal === 'ready') return [...tracked, ...workloads.flatMap(shortfallOf), ...pods];
    const isQuiet = now - Math.max(since, this.#lastChangeAt) >= QUIET_MS;
    return pods.length > 0 || isQuiet
      ? pods
      : [{ ...THE_CLUSTER, cause: 'pods still come, go or are bound' }];
  }

  /** The obstacle to a time of `quietMs` after `since` in which no node comes or goes. Those of other fleets do not count. */
  obstaclesToStability(quietMs: number, { since, now }: { since: number; now: number }): Obstacle[] {
    const isStable = now - Math.max(since, this.#lastNodeChangeAt) >= quietMs;
    return isStable ? [] : [{ ...THE_CLUSTER, cause: 'nodes still come or go' }];
  }

  unreadyAmong(nodes: string[]): Obstacle[] {
    return nodes.flatMap((key) => {
      const { obstacle: cause } = this.snapshot.nodes.get(key) ?? { obstacle: 'not seen in the cluster' };
      return cause === undefined ? [] : { kind: 'Node', key, cause };
    });
  }

  #addTracked({ kind, key, isInitial, before, now }: TrackedTransition): void {
    const id = `${(now ?? before)?.name ?? ''} ${key}`;
    if (!now || now.isTerminating) this.#tracked.delete(id);
    else if (this.#tracked.has(id) || (!before && !isInitial) || this.#fleets.has(now.fleet))
      this.#tracked.set(id, now.obstacle === undefined ? undefined : { kind, key, cause: now.obstacle });
  }

  #waitingPods(goal: Goal): Obstacle[] {
    const obstacles: Obstacle[] = [];
    for (const [key, pod] of this.snapshot.pods) {
      const { obstacle: cause, nodeName, isTerminating, isUnschedulable, isRejected, owner } = pod;
      if (cause === undefined || isTerminating || !this.#followed.has(workloadId('Pod', key))) continue;
      // A DaemonSet has a pod for a failed node too, and a controller replaces a pod that was rejected.
      const isExcused =
        (nodeName && !this.snapshot.nodes.get(nodeName)?.isReady) ||
        (isRejected && owner !== undefined) ||
        (goal === 'settled' && (isUnschedulable || pod.phase !== 'Pending'));
      if (!isExcused) obstacles.push({ kind: 'Pod', key, cause });
    }
    return obstacles;
  }
}

/** What keeps the workloads with these keys from being ready, whoever made them. */
export function obstaclesOfNamed(keys: string[], all: Iterable<WorkloadStatus>): Obstacle[] {
  const byKey = groupBy(all, ({ key }) => key);
  const cause = 'there is no Deployment, StatefulSet or Job of this name';
  return keys.flatMap((key) => byKey.get(key)?.flatMap(shortfallOf) ?? { kind: 'Workload', key, cause });
}

function shortfallOf({ kind, key, state, ready }: WorkloadStatus): Obstacle[] {
  if (!state || state.isFinished) return [];
  // Our own count of ready pods comes first, since a controller goes on counting the pods of a deleted node.
  const cause = (kind === 'Job' ? undefined : describeUnreadyPods(ready, state.wanted)) ?? state.obstacle;
  return cause === undefined ? [] : [{ kind, key, cause }];
}
