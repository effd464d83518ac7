import type { Metrics } from '../../results/recording/format.js';
import { Level } from '../../stats/level.js';
import { inSeconds } from '../../stats/round.js';
import type { WorkloadStatus } from './replicas.js';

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
    // The time until it is first whole is its start, and no shortfall.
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
