import { expect, onTestFinished, test, vi } from 'vitest';
import { waitUntilClear } from '../../src/scenario/steps/wait.js';

test.each([
  [29_000, []],
  [31_000, ['still waiting after 30s; Pod web held it up: no room']],
])('a wait of %i ms says what holds it up only if it is long', async (waitMs, expected) => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const warnings = [];
  const context = {
    session: { until: () => new Promise((resolve) => setTimeout(resolve, waitMs, true)) },
    writing: { onWarning: (warning) => warnings.push(warning) },
  };
  const waiting = waitUntilClear(context, () => [{ kind: 'Pod', key: 'default/web', cause: 'no room' }]);
  await vi.runAllTimersAsync();
  await waiting;
  expect(warnings).toEqual(expected);
});
