import { pollUntil, systemClock } from '../../clock.js';
import { RequestCounts } from '../../record/usage/request-counts.js';

/** A controller has settled when it has been idle for this long. */
const IDLE_MS = 2000;
/** It is at work while it uses more than this share of a core over a second. */
const BUSY_SHARE = 0.1;
const WINDOW_MS = 1000;
/** One that polls never comes to rest. */
export const LONGEST_SETTLING_MS = 60_000;

/** What tells whether a controller is at work. */
export interface ControllerActivity {
  usage: { cpuSeconds: number };
  requests?: Pick<RequestCounts, 'isWaiting' | 'lastRequestAt'>;
}

/** Waits until a controller uses next to no CPU and makes no request. Returns when it was last at work, on the monotonic clock. */
export async function untilIdle(
  { usage, requests }: ControllerActivity,
  signal?: AbortSignal,
  clock = systemClock,
): Promise<{ isSettled: boolean; busyUntil: number }> {
  let busyUntil = clock.monotonic();
  let window: { at: number; cpuSeconds: number }[] = [];
  const isIdle = (): boolean => {
    const [at, { cpuSeconds }] = [clock.monotonic(), usage];
    const [oldest = cpuSeconds, latest = cpuSeconds] = [window[0]?.cpuSeconds, window.at(-1)?.cpuSeconds];
    const isComputing = cpuSeconds > latest && cpuSeconds - oldest > (BUSY_SHARE * WINDOW_MS) / 1000;
    window = [...window.filter((sample) => at - sample.at < WINDOW_MS), { at, cpuSeconds }];
    busyUntil = isComputing || requests?.isWaiting ? at : Math.max(busyUntil, requests?.lastRequestAt ?? 0);
    return at - busyUntil >= IDLE_MS;
  };
  const isSettled = await pollUntil(isIdle, {
    intervalMs: 50,
    timeoutMs: LONGEST_SETTLING_MS,
    signal,
    clock,
  });
  return { isSettled, busyUntil };
}
