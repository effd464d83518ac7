import { messageOf } from '../errors.js';
import type { Warn, Message } from '../message.js';

const REPEAT_MS = 60_000;

export type StageCounts = Record<'played' | 'failed' | 'slowed', number>;

/** Counts what the kubelet has done, and gives its warnings, each topic once a minute at most. */
export class Activity {
  readonly writes = {
    lease: 0,
    node: 0,
    pod_status: 0,
    pod_removal: 0,
    event: 0,
    volume: 0,
    service: 0,
    device: 0,
    stage: 0,
  };
  /** By the name of the Stage. */
  readonly stages = new Map<string, StageCounts>();
  errors = 0;
  /** The changes that the watches have shown. */
  changes = 0;
  readonly #onWarning: Warn | undefined;
  readonly #pending = new Map<string, () => Message | undefined>();
  readonly #lastSaid = new Map<string, number>();

  constructor(onWarning?: Warn) {
    this.#onWarning = onWarning;
  }

  /** Gives a warning at once, for something that cannot repeat. */
  tell(message: Message): void {
    this.#onWarning?.(message);
  }

  /** The message is worded at the next `flush`, so that a count in it covers the whole burst. */
  warn(topic: string, message: () => Message | undefined): void {
    this.#pending.set(topic, message);
  }

  fail(what: string, error: unknown): void {
    this.errors++;
    this.warn(what, () => `${what} failed, and will be tried again: ${messageOf(error)}`);
  }

  flush(now: number): void {
    for (const [topic, word] of this.#pending) {
      if (now - (this.#lastSaid.get(topic) ?? -Infinity) < REPEAT_MS) continue;
      this.#pending.delete(topic);
      const message = word();
      if (message === undefined) continue;
      this.#lastSaid.set(topic, now);
      this.#onWarning?.(message);
    }
  }
}
