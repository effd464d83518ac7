// The search for a mix of pools, against a scheduler of a few lines, for which every mix can be tried.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { hardestFirst, ORDERS } from '../../src/fit/order.js';
import { findSize } from '../../src/fit/sizing.js';
import { isWithin, NodeSupply } from '../../src/fit/supply.js';
import { defineFleet } from '../../src/index.js';
import { internalsOf } from '../../src/library/fleet.js';
import { combinations, omit } from '../../src/maps.js';

/** Gives each pod the node that it leaves emptiest. */
function pack(pods, hosts, used = new Map()) {
  const [placed, refused] = [[], []];
  for (const pod of pods) {
    const shareOn = (host) => ((used.get(host) ?? 0) + pod.shape.requests.cpu) / host.room.cpu;
    const [host] = hosts
      .filter((each) => each.takes(pod.shape) && shareOn(each) <= 1)
      .sort((a, b) => shareOn(a) - shareOn(b));
    if (host) used.set(host, (used.get(host) ?? 0) + pod.shape.requests.cpu);
    if (host) placed.push({ ...pod, node: host.node.metadata.name });
    else refused.push({ ...pod, reason: '0/1 nodes are available: 1 Insufficient cpu' });
  }
  return { placed, refused };
}

function trialCluster() {
  let [hosts, used] = [[], new Map()];
  return {
    clear: async () => void ([hosts, used] = [[], new Map()]),
    add: async (more) => void hosts.push(...more),
    schedule: async (pods) => pack(pods, hosts, used),
  };
}

async function problemOf(pools, workloads) {
  const nodes = pools.map(({ cpu }, n) => ({
    name: `p${n}`,
    capacity: { cpu },
    labels: { pool: `p${n}` },
    fakeTaint: false,
  }));
  const { groups } = internalsOf(await defineFleet({ nodes })).built;
  const supply = new NodeSupply(
    groups.map((group, n) => ({ group, zones: 1, price: pools[n].price })),
    [],
  );
  const shapes = workloads.map(({ pods, cpu, pool }, id) => {
    const nodeSelector = pool === undefined ? undefined : { pool: `p${pool % pools.length}` };
    return {
      ...{ id: String(id), owner: `w${id}`, pods: Array.from({ length: pods }, () => ({ labels: {} })) },
      admitted: { containers: [{}], nodeSelector },
      requests: { cpu, pods: 1 },
      nodeConstraints: JSON.stringify([nodeSelector]),
    };
  });
  return { shapes, supply, zones: [undefined] };
}

const holds = ({ shapes, supply }, mix) =>
  Object.values(omit(ORDERS, ['shuffled'])).every(
    (order) =>
      pack(order(hardestFirst(shapes, supply.samples.flat())), supply.hostsAt(mix)).refused.length === 0,
  );

const cases = fc.record({
  pools: fc.array(
    fc.record({ cpu: fc.constantFrom(4, 6, 8, 16), price: fc.constantFrom(0.2, 0.33, 0.4, 0.7, 1) }),
    { minLength: 2, maxLength: 3 },
  ),
  isPriced: fc.boolean(),
  workloads: fc.array(
    fc.record({
      pods: fc.integer({ min: 1, max: 5 }),
      cpu: fc.constantFrom(1, 2, 3, 4),
      pool: fc.option(fc.nat(2), { nil: undefined, freq: 2 }),
    }),
    { minLength: 1, maxLength: 3 },
  ),
});

test('the answer holds the pods and, unless it says that it was cut short, no mix that does is cheaper', async () => {
  const samples = fc.sample(cases, { seed: 1, numRuns: 300 });
  let cutShort = 0;
  for (const { pools, isPriced, workloads } of samples) {
    const problem = await problemOf(isPriced ? pools : pools.map(({ cpu }) => ({ cpu })), workloads);
    const { supply } = problem;
    const { groups, costPerHour, nodes, isCutShort, trials } = await findSize(trialCluster(), problem);
    const [found, about] = [Object.values(groups), JSON.stringify({ pools, isPriced, workloads, groups })];
    const cost = found.reduce((sum, count, n) => sum + count * (isPriced ? pools[n].price : 1), 0);
    expect(holds(problem, found), about).toBe(true);
    expect(isPriced ? costPerHour : nodes).toBeCloseTo(cost);

    const counts = Array.from({ length: 16 }, (_, count) => count);
    const cheaper = combinations(pools.map(() => counts)).filter((mix) => supply.costOf(mix) < cost - 1e-9);
    const failedShuffled = (mix) =>
      trials.some(
        ({ order, unplaced, groups: tried }) =>
          order === 'shuffled' && unplaced > 0 && isWithin(mix, Object.values(tried)),
      );
    if (isCutShort) cutShort++;
    else
      expect(
        cheaper.filter((mix) => holds(problem, mix) && !failedShuffled(mix)),
        about,
      ).toEqual([]);
  }
  expect(cutShort / samples.length).toBeLessThan(0.05);
});

test('an answer seldom fails in an order that was not tried', async () => {
  const shares = [];
  for (const { pools, workloads } of fc.sample(cases, { seed: 2, numRuns: 300 })) {
    const problem = await problemOf(pools, workloads);
    const { groups } = await findSize(trialCluster(), problem);
    const pods = hardestFirst(problem.shapes, problem.supply.samples.flat());
    const hosts = problem.supply.hostsAt(Object.values(groups));
    const orders = fc.sample(fc.shuffledSubarray(pods, { minLength: pods.length }), {
      seed: 1,
      numRuns: 100,
    });
    shares.push(orders.filter((order) => pack(order, hosts).refused.length > 0).length / orders.length);
  }
  expect(Math.max(...shares)).toBeLessThan(0.15);
  expect(shares.filter(Boolean).length / shares.length).toBeLessThan(0.03);
});

test('pools that share no pod are sized in the same trials', async () => {
  const workloads = [
    { pods: 31, cpu: 3, pool: 0 },
    { pods: 50, cpu: 1, pool: 1 },
    { pods: 9, cpu: 5, pool: 2 },
  ];
  const problem = await problemOf([{ cpu: 8 }, { cpu: 4 }, { cpu: 16 }, { cpu: 64 }], workloads);
  const own = await findSize(trialCluster(), problem);
  const together = await findSize(trialCluster(), { ...problem, isProportional: true });
  expect([own.groups, together.nodes]).toEqual([{ p0: 16, p1: 13, p2: 3, p3: 0 }, 61]);
  expect(own.trials.length).toBeLessThanOrEqual(together.trials.length);
});

test('like pods that can use any of twelve pools get the cheapest cores, in two trials', async () => {
  const pools = Array.from({ length: 12 }, (_, n) => ({
    cpu: 8 + 4 * n,
    price: (8 + 4 * n) * (0.05 + ((n * 7) % 12) / 1000),
  }));
  const problem = await problemOf(pools, [{ pods: 600, cpu: 1 }]);
  const { costPerHour, trials } = await findSize(trialCluster(), problem);
  expect([costPerHour, trials.length]).toEqual([75 * 0.4, 2]);
});
