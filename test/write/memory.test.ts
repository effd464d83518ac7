import { expect, test } from 'vitest';
import { defineFleet, internalsOf } from '../../src/library/fleet.js';
import { describeMemoryShortage } from '../../src/write/checks/memory.js';

const GiB = 2 ** 30;

test('5,000 nodes and 150,000 pods, which were measured at 8.5 GiB, are too many for 8 and not for 10', async () => {
  const fleet = await defineFleet({
    nodes: [{ name: 'node', count: 5000 }],
    pods: [{ name: 'pod', count: 150_000, placement: 'spread' }],
  });
  const { built } = internalsOf(fleet);
  expect(describeMemoryShortage(built, 8 * GiB)).toMatch(
    /about 8\.\d GiB of memory, and this machine has 8.0 GiB/,
  );
  expect(describeMemoryShortage(built, 10 * GiB)).toBeUndefined();
});
