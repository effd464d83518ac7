/** What has become of something that had to wait. */
export interface WaitEnd<Subject> {
  key: string;
  subject: Subject;
  /** Absent if it never got there. */
  waitedMs?: number;
}

/** Times things from when each is first seen waiting, and forgets each when its wait is over. */
export class Waiting<Subject> {
  readonly #waiting = new Map<string, { key: string; subject: Subject; since: number }>();

  /** Begins a wait, unless one of this id is under way. */
  begin(id: string, key: string, subject: Subject, at: number): void {
    if (!this.#waiting.has(id)) this.#waiting.set(id, { key, subject, since: at });
  }

  /** Ends a wait, if there is one. `at` is undefined for something that has gone without getting there. */
  end(id: string, at: number | undefined): WaitEnd<Subject>[] {
    const waiting = this.#waiting.get(id);
    this.#waiting.delete(id);
    return waiting ? [{ ...waiting, waitedMs: at === undefined ? undefined : at - waiting.since }] : [];
  }

  outstanding(): WaitEnd<Subject>[] {
    return [...this.#waiting.values()];
  }
}
