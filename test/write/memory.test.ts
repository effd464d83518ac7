import { expect, test } from 'vitest';
import { atTheirLargest } from '../../src/fleet/fleet.js';
import { defineFleet } from '../../src/index.js';
import { internalsOf } from '../../src/library/fleet.js';
import { mostAtOnceIn } from '../../src/scenario/steps/replay.js';
import { additionsOf, memoryFor } from '../../src/write/checks/memory.js';
import { save, saveAll } from '../support/files.js';
import { configMapText, deploymentText, tenants } from '../support/tenants.js';
import { deployment } from '../support/workloads.js';

const GiB = 2 ** 30;
const groupsOf = async (spec) => internalsOf(await defineFleet(spec)).built.groups;

// The measured figures are the resident memory of all processes, less that of an empty cluster.
test.each([
  [5000, 150_000, 7.9],
  [100_000, 0, 8.9],
  [130_000, 130_000, 19.3],
])(
  'the estimate for %d nodes and %d pods is at most a fifth above the measured %d GiB',
  async (nodes, pods, measured) => {
    const groups = await groupsOf({
      nodes: [{ name: 'node', count: nodes }],
      pods: pods ? [{ name: 'pod', count: pods, placement: 'spread' }] : [],
    });
    const estimate = memoryFor(groups.flatMap(additionsOf)) / GiB;
    expect(estimate).toBeGreaterThanOrEqual(measured);
    expect(estimate).toBeLessThan(1.2 * measured);
  },
);

test("a workload's replicas count as pods", async () => {
  const groups = await groupsOf({ manifests: [save('web.json', deployment('web', 700))] });
  expect(groups.flatMap(additionsOf)).toMatchObject([
    { kind: 'Deployment', count: 1 },
    { kind: 'Pod', count: 700 },
  ]);
});

test('a group that changes in a play counts once, with the most that it has at one time', () => {
  const schedule = ['apply', 'apply', 'delete', 'apply', 'delete', 'delete', 'apply'].map((action) => ({
    action,
  }));
  const groups = [
    { name: 'node', count: 5 },
    { name: 'node', count: 16, mostAtOnce: 8 },
    { name: 'replay', count: 4, mostAtOnce: mostAtOnceIn(schedule) },
  ];
  expect(atTheirLargest(groups)).toMatchObject([
    { name: 'node', count: 8 },
    { name: 'replay', count: 2 },
  ]);
});

test('the estimate for 16,000 pods of 10Ki is within a fifth of the measured 4.2 GiB', async () => {
  const groups = await groupsOf({ pods: [{ name: 'pod', count: 16_000, size: '10Ki' }] });
  expect(Math.abs(memoryFor(groups.flatMap(additionsOf)) / GiB / 4.2 - 1)).toBeLessThan(0.2);
});

test('every kind of a group counts, and workloads of different sizes by their sum', async () => {
  const manifests = [
    saveAll(
      'mixed.yaml',
      { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'a' } },
      deployment('web', 7),
    ),
  ];
  const groups = await groupsOf({
    manifests,
    objects: [tenants(10, [configMapText(), deploymentText('{{index}}')])],
  });
  expect(
    atTheirLargest(groups)
      .flatMap(additionsOf)
      .map(({ kind, count }) => `${count} ${kind}`),
  ).toEqual([...['10 ConfigMap', '10 Deployment', '45 Pod'], ...['1 Secret', '1 Deployment', '7 Pod']]);
});
