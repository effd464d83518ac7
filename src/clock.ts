import { addAbortListener } from 'node:events';

/** The source of time. Controllers and polling take one, so that their tests never sleep. */
export interface Clock {
  /** Milliseconds since the epoch. */
  now: () => number;
  /** Milliseconds on a clock that never jumps. */
  monotonic: () => number;
  /** Calls back after `ms`. Returns a function that cancels that. */
  setTimer: (ms: number, callback: () => void) => () => void;
}

export const systemClock: Clock = {
  now: () => Date.now(),
  monotonic: () => performance.now(),
  setTimer(ms, callback) {
    const timer = setTimeout(callback, ms);
    return () => clearTimeout(timer);
  },
};

/** Sleeps, and wakes early without an error when the signal fires. */
export function pause(ms: number, signal?: AbortSignal, clock = systemClock): Promise<void> {
  return new Promise((resolve) => {
    const wake = (): void => {
      cancel();
      listener?.[Symbol.dispose]();
      resolve();
    };
    const cancel = clock.setTimer(ms, wake);
    const listener = signal && addAbortListener(signal, wake);
  });
}

interface PollOptions {
  /** The pause after each check, or a function of the number of checks so far. */
  intervalMs: number | ((checks: number) => number);
  timeoutMs?: number;
  signal?: AbortSignal;
  clock?: Clock;
}

/** Polls until `isDone`, and returns whether it is. When the time is up or the signal fires, it checks one last time. */
export async function pollUntil(
  isDone: () => boolean | Promise<boolean>,
  { intervalMs, timeoutMs = Infinity, signal, clock = systemClock }: PollOptions,
): Promise<boolean> {
  const deadline = clock.monotonic() + timeoutMs;
  for (let checks = 1; !(await isDone()); checks++) {
    const leftMs = deadline - clock.monotonic();
    if (leftMs <= 0 || signal?.aborted) return false;
    await pause(
      Math.min(typeof intervalMs === 'number' ? intervalMs : intervalMs(checks), leftMs),
      signal,
      clock,
    );
  }
  return true;
}

/** Runs `work` with a signal that fires after `ms`, or when the outer one does. */
export async function withDeadline<T>(
  ms: number,
  outer: AbortSignal | undefined,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  // Node 20 may collect an `AbortSignal.timeout` that only `AbortSignal.any` refers to.
  const expiry = new AbortController();
  const cancel = systemClock.setTimer(ms, () => expiry.abort());
  return work(AbortSignal.any([expiry.signal, outer ?? []].flat())).finally(cancel);
}
