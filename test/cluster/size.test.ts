import { expect, test } from 'vitest';
import { invocationOf } from '../../src/cluster/components/flags.js';
import { backlogInMetrics } from '../../src/cluster/health.js';
import { outdatedComponents } from '../../src/cluster/settings.js';
import { isWorthPausing, leaseSecondsOf } from '../../src/cluster/size.js';

const MANAGER = 'kube-controller-manager';
const cluster = (isLarge, { kwok = {}, extraArgs = [], extraEnvs = [] } = {}) => ({
  ...{ isLarge, workdir: '/w', ports: {}, processes: {} },
  settings: { kwok, kwokctl: {}, componentsPatches: [{ name: MANAGER, extraArgs, extraEnvs }] },
});

test.each([
  [false, {}, 200, '200s'],
  [true, {}, 21_600, '21600s'],
  [true, { kwok: { nodeLeaseDurationSeconds: 40 } }, 40, '40s'],
  [true, { extraArgs: [{ key: 'node-monitor-grace-period', value: '5m' }] }, 200, '5m'],
])('large: %s, with %j, leases last %d s and the grace period %s', (isLarge, settings, seconds, grace) => {
  const state = cluster(isLarge, settings);
  expect(leaseSecondsOf(state)).toBe(seconds);
  expect(invocationOf(MANAGER, state).args.filter((arg) => arg.startsWith('--node-monitor'))).toEqual([
    `--node-monitor-grace-period=${grace}`,
  ]);
});

test("a large cluster runs the same controllers, and the user's own GOGC wins", () => {
  const [small, large] = [false, true].map((isLarge) => invocationOf(MANAGER, cluster(isLarge)));
  expect(large.args.filter((arg) => !small.args.includes(arg))).toEqual([
    '--node-monitor-grace-period=21600s',
  ]);
  const own = invocationOf(MANAGER, cluster(true, { extraEnvs: [{ name: 'GOGC', value: '50' }] }));
  expect([small, large, own].map(({ env }) => env.GOGC)).toEqual([undefined, '150', '50']);
});

test('a change of size leaves etcd and the API server running', () => {
  expect(outdatedComponents(cluster(undefined), cluster(true))).toEqual([MANAGER, 'kube-scheduler', 'run']);
  expect(outdatedComponents(cluster(undefined), cluster(false))).toEqual([]);
});

test.each([
  [10_000, 10_000, false],
  [10_001, 10_001, true],
  [20_000, 120_000, false],
  [30_000, 120_000, true],
])('for %d of %d nodes, a pause is worth it: %s', (changing, total, expected) =>
  expect(isWorthPausing(changing, total)).toBe(expected),
);

test.each([
  ['workqueue_depth{name="a"} 999', undefined],
  [
    'workqueue_depth{name="a"} 1000\nworkqueue_depth{name="job"} 1.2e+06',
    'is behind: 1,200,000 items wait in its queue "job"',
  ],

  ['', undefined],
])("the controller manager's metrics %j show: %s", (metrics, cause) =>
  expect(backlogInMetrics(metrics)).toBe(cause),
);
