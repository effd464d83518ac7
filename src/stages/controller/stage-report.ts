import type { Activity, StageCounts } from '../../kubelet/activity.js';
import { entryOf } from '../../maps.js';
import { plural } from '../../message.js';
import type { Stage } from '../compile/stage.js';
import { LONGEST_STREAK } from './loop-guard.js';

/** Counts what the Stages of one kind do, and warns of what goes wrong. */
export class StageReport {
  readonly #activity: Activity;
  readonly #kind: string;
  readonly #hasFailed = new WeakSet<Stage>();
  readonly #hasLooped = new WeakSet<Stage>();
  readonly #stuck = new Set<string>();

  constructor(activity: Activity, kind: string) {
    this.#activity = activity;
    this.#kind = kind;
  }

  played(stage: Stage): void {
    this.#count(stage).played++;
  }

  failed(stage: Stage, key: string, { message }: Error): void {
    this.#count(stage).failed++;
    this.#activity.errors++;
    if (this.#hasFailed.has(stage)) return;
    this.#hasFailed.add(stage);
    const name = `Stage "${stage.name}"`;
    const cause = message.startsWith(name) ? message.slice(name.length).trim() : message;
    const hint = cause.includes('could not find the requested resource')
      ? `. Does ${this.#kind} have the subresource that it patches?`
      : '.';
    this.#activity.tell(
      `${name} failed on ${this.#kind} ${key}: ${cause}${hint} Further failures of it are only counted`,
    );
  }

  slowed(stage: Stage, key: string): void {
    this.#count(stage).slowed++;
    if (this.#hasLooped.has(stage)) return;
    this.#hasLooped.add(stage);
    this.#activity.tell(
      `Stage "${stage.name}" is in a loop on ${this.#kind} ${key}: more than ${LONGEST_STREAK} Stages in a row have set ` +
        'each other off. They are slowed down. Give one a delay, or a selector that its own change no longer matches',
    );
  }

  /** Notes whether this is a new object that matches no Stage. */
  noteStuck(key: string, isStuck: boolean): void {
    if (!isStuck) return void this.#stuck.delete(key);
    this.#stuck.add(key);
    this.#activity.warn(`unmatched ${this.#kind}`, () => {
      const [example] = this.#stuck;
      const objects = plural(this.#stuck.size, `new ${this.#kind.toLowerCase()}`);
      return (
        example &&
        `no Stage matches ${objects}, such as ${example}. Stages for ${this.#kind} replace the built-in behaviour, so add one that starts them`
      );
    });
  }

  #count({ name }: Stage): StageCounts {
    return entryOf(this.#activity.stages, name, () => ({ played: 0, failed: 0, slowed: 0 }));
  }
}
