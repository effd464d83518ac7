import { schedulerCausesIn } from '../api/status.js';
import { groupBy } from '../maps.js';
import type { Fold, Gap, Transition } from '../observe/transition.js';
import type { Recording } from '../results/recording/format.js';
import { Meter, type MeterOptions, type Reading } from './metrics/meter.js';
import { ObservedCluster, type PodFilter } from './metrics/observed-cluster.js';

/** Passes each change of the cluster to every open meter. */
export class Recorder implements Fold {
  readonly cluster: ObservedCluster;
  readonly gaps: Gap[] = [];
  readonly #meters = new Set<Meter>();

  constructor(filter: PodFilter) {
    this.cluster = new ObservedCluster(filter);
  }

  add(transition: Transition): void {
    if (transition.type === 'gap') {
      if (this.#meters.size > 0) this.gaps.push(transition);
      return;
    }
    const change = this.cluster.apply(transition);
    for (const meter of this.#meters) meter.note(change);
  }

  open(at: number, options: MeterOptions): Meter {
    const meter = new Meter(this.cluster, at, options);
    this.#meters.add(meter);
    return meter;
  }

  resume(meter: Meter, at: number): Meter {
    meter.resume(at);
    this.#meters.add(meter);
    return meter;
  }

  close(meter: Meter, at: number): Reading {
    this.#meters.delete(meter);
    return meter.close(at);
  }

  /** Why pods have no node, the most common reason first. */
  pendingReasons(): Recording['pending'] {
    const pending = [...this.cluster.timelines.outstanding()].filter(({ what }) => what === 'pending');
    return [...groupBy(pending, ({ pod }) => withoutCounts(pod.pendingReason ?? ''))]
      .map(([reason, alike]) => ({ reason, count: alike.length, first: alike[0].key }))
      .sort((a, b) => b.count - a.count);
  }
}

/** A scheduler's reason without its counts of nodes, which differ from one try to the next. */
function withoutCounts(reason: string): string {
  return schedulerCausesIn(reason)
    .map(({ cause }) => cause)
    .sort()
    .join(', ');
}
