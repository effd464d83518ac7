import { setImmediate } from 'node:timers/promises';

/** A clock that moves only when `advance` is called. */
export function fakeClock() {
  const epoch = Date.UTC(2026, 0, 1);
  const timers = new Set();
  let elapsed = 0;
  // Work that has nothing to wait for but promises and the next turn of the event loop is then done.
  const settle = async () => {
    for (let turn = 0; turn < 10; turn++) await setImmediate();
  };
  return {
    now: () => epoch + elapsed,
    monotonic: () => elapsed,
    setTimer(ms, callback) {
      const timer = { at: elapsed + ms, callback };
      timers.add(timer);
      return () => void timers.delete(timer);
    },
    async advance(ms) {
      const end = elapsed + ms;
      for (await settle(); ; await settle()) {
        const [next] = [...timers].filter(({ at }) => at <= end).sort((a, b) => a.at - b.at);
        elapsed = next?.at ?? end;
        if (!next) return;
        timers.delete(next);
        next.callback();
      }
    },
  };
}
