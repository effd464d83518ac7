import { workloadId } from '../../api/workload.js';
import type { Transition, WorkloadTransition } from '../../observe/transition.js';
import type { WorkloadState } from '../../observe/workload-state.js';

/** How a workload stands. */
export interface Standing {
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
  readonly #standings = new Map<string, Standing>();
  /** By `workloadId`. A pod may be seen before its workload. */
  readonly #ready = new Map<string, number>();

  get standings(): Iterable<Standing> {
    return this.#standings.values();
  }

  /** Gives the standings that the transition changed. */
  follow(transition: Transition): Standing[] {
    if (transition.type === 'workload') return [this.#followWorkload(transition)];
    if (transition.type !== 'pod') return [];
    const [from, to] = [transition.before, transition.now].map((pod) =>
      pod?.isReady && !pod.isTerminating ? pod.workload : undefined,
    );
    return from === to ? [] : [...this.#count(from, -1), ...this.#count(to, 1)];
  }

  #followWorkload({ kind, key, now }: WorkloadTransition): Standing {
    const id = workloadId(kind, key);
    const standing = this.#standings.get(id) ?? { id, kind, key, ready: 0, wasWhole: false };
    standing.state = now?.isTerminating ? undefined : now;
    if (standing.state) this.#standings.set(id, standing);
    else this.#standings.delete(id);
    return this.#refresh(standing);
  }

  #count(id: string | undefined, change: number): Standing[] {
    if (id === undefined) return [];
    const ready = (this.#ready.get(id) ?? 0) + change;
    if (ready > 0) this.#ready.set(id, ready);
    else this.#ready.delete(id);
    const standing = this.#standings.get(id);
    return standing ? [this.#refresh(standing)] : [];
  }

  #refresh(standing: Standing): Standing {
    standing.ready = this.#ready.get(standing.id) ?? 0;
    standing.wasWhole ||= standing.ready >= (standing.state?.wanted ?? Infinity);
    return standing;
  }
}
