import { LRUCache } from 'lru-cache';
import pidtree from 'pidtree';
import pidusage from 'pidusage';
import { ProcessUsage } from './process-usage.js';

/** Finding the children of a process takes a run of `ps`, which is too costly for every sample. */
const CHILDREN_MS = 2000;

/** Samples a process of this machine, and if asked all that it has started. */
export class ProcessTree {
  readonly #usage: ProcessUsage;
  readonly #hasChildren: boolean;
  /** The CPU milliseconds of each process at the last sample. */
  readonly #cpuMs = new LRUCache<number, number>({ max: 10_000 });
  #root: number | undefined;
  #children: number[] = [];

  #rootSince = 0;
  #nextSearchAt = 0;

  constructor(usage: ProcessUsage, { hasChildren }: { hasChildren: boolean }) {
    this.#usage = usage;
    this.#hasChildren = hasChildren;
  }

  /** `root` is undefined while the program is not running, and a new one counts as a restart. */
  async sample(root: number | undefined, isThorough: boolean): Promise<void> {
    if (root === undefined) {
      this.#usage.note(undefined, 0);
      return;
    }
    if (root !== this.#root) {
      if (this.#root !== undefined) this.#usage.noteRestart();
      [this.#root, this.#children, this.#rootSince, this.#nextSearchAt] = [root, [], performance.now(), 0];
    }
    // Both libraries fail for a process that has just ended.
    if (this.#hasChildren && (isThorough || performance.now() >= this.#nextSearchAt)) {
      this.#children = await pidtree(root).catch(() => this.#children);
      // A script starts its program early, so a young process is searched more often.
      this.#nextSearchAt = performance.now() + Math.min(performance.now() - this.#rootSince, CHILDREN_MS);
    }
    const found = await Promise.all(
      [root, ...this.#children].map((pid) => pidusage(pid).catch(() => undefined)),
    );
    const stats = found.filter((each) => each !== undefined);
    const addedMs = stats.reduce(
      (sum, { pid, ctime }) => sum + Math.max(0, ctime - (this.#cpuMs.get(pid) ?? 0)),
      0,
    );
    for (const { pid, ctime } of stats) this.#cpuMs.set(pid, ctime);
    this.#usage.note(stats.reduce((sum, { memory }) => sum + memory, 0) || undefined, addedMs / 1000);
  }
}
