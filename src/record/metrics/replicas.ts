import { workloadId } from '../../api/resource.js';
import type { Transition, WorkloadTransition } from '../../observe/transition.js';
import type { WorkloadState } from '../../observe/workload-state.js';
import type { Metrics } from '../../results/recording/format.js';
import { Level } from '../../stats/level.js';
import { inSeconds } from '../../stats/numbers.js';

/** A workload's state, with our own count of its ready pods. */
export interface WorkloadStatus {
  id: string;
  kind: string;
  key: string;
  /** Absent once it is gone, or going. */
  state?: WorkloadState;
  ready: number;
  /** Whether it has ever had all the pods that it wanted. */
  wasWhole: boolean;
}

/** Counts the ready pods of each workload itself, since a controller goes on counting those of a node that is gone. */
export class Replicas {
  readonly #workloads = new Map<string, WorkloadStatus>();
  /** The number of ready pods, by `workloadId`. A pod may be seen before its workload. */
  readonly #ready = new Map<string, number>();

  get workloads(): Iterable<WorkloadStatus> {
    return this.#workloads.values();
  }

  /** Returns the workloads that the transition changed. */
  follow(transition: Transition): WorkloadStatus[] {
    if (transition.type === 'workload') return [this.#followWorkload(transition)];
    if (transition.type !== 'pod') return [];
    const [from, to] = [transition.before, transition.now].map((pod) =>
      pod?.isReady && !pod.isTerminating ? pod.workload : undefined,
    );
    return from === to ? [] : [...this.#count(from, -1), ...this.#count(to, 1)];
  }

  #followWorkload({ kind, key, now }: WorkloadTransition): WorkloadStatus {
    const id = workloadId(kind, key);
    const workload = this.#workloads.get(id) ?? { id, kind, key, ready: 0, wasWhole: false };
    workload.state = now?.isTerminating ? undefined : now;
    if (workload.state) this.#workloads.set(id, workload);
    else this.#workloads.delete(id);
    return this.#refresh(workload);
  }

  #count(id: string | undefined, change: number): WorkloadStatus[] {
    if (id === undefined) return [];
    const ready = (this.#ready.get(id) ?? 0) + change;
    if (ready > 0) this.#ready.set(id, ready);
    else this.#ready.delete(id);
    const workload = this.#workloads.get(id);
    return workload ? [this.#refresh(workload)] : [];
  }

  #refresh(workload: WorkloadStatus): WorkloadStatus {
    workload.ready = this.#ready.get(workload.id) ?? 0;
    workload.wasWhole ||= workload.ready >= (workload.state?.wanted ?? Infinity);
    return workload;
  }
}

/** How one Deployment or StatefulSet fared. */
export class Availability {
  readonly ready = new Level();
  readonly #below = new Level();
  #wanted = 0;
  #wasWhole = false;
  #wasShort = false;
  #least = Infinity;

  note(at: number, { state, ready, wasWhole }: WorkloadStatus): void {
    const isShort = ready < (state?.wanted ?? 0);
    this.#below.set(at, Number(isShort && wasWhole));
    this.ready.set(at, state && ready);
    if (!state) return;
    // The time until a workload first has all its pods is its start-up, and not a shortfall.
    if (wasWhole && !this.#wasWhole) this.#least = Infinity;
    if (wasWhole || !this.#wasWhole) this.#least = Math.min(this.#least, ready);
    this.#wanted = state.wanted;
    this.#wasWhole ||= wasWhole;
    this.#wasShort ||= isShort;
  }

  readAt(at: number): Metrics['workloads'][string] {
    const isKnown = this.#wasWhole || !this.#wasShort;
    return {
      wanted: this.#wanted,
      minReady: this.#least,
      secondsBelow: isKnown ? inSeconds(this.#below.readAt(at).area) : null,
    };
  }
}
