import fc from 'fast-check';
import { expect, test } from 'vitest';
import { leastWhere } from '../../src/fit/arithmetic.js';
import { causesIn } from '../../src/fit/scheduling-results.js';
import { nextCount } from '../../src/fit/next-count.js';

function search(start, unplacedAt) {
  const attempts = [];
  for (let nodes = start; nodes !== undefined; nodes = nextCount(attempts)) {
    expect(attempts.length).toBeLessThan(40);
    attempts.push({ nodes, unplaced: unplacedAt(nodes), shortfall: unplacedAt(nodes) / 20 });
  }
  return attempts;
}

test('however the scheduler fares, the search ends on a fit next to a miss, and tries no number twice', () => {
  const count = fc.integer({ min: 1, max: 3000 });
  fc.assert(
    fc.property(count, count, fc.func(fc.integer({ min: 1, max: 500 })), (start, needed, noise) => {
      const attempts = search(start, (nodes) => (nodes >= needed ? 0 : noise(nodes)));
      const tried = attempts.map(({ nodes }) => nodes);
      expect(tried).toEqual(expect.arrayContaining([needed, needed - 1]));
      expect(new Set(tried).size).toBe(tried.length);
    }),
  );
});

test('a bound that is right takes two trials, and one that is a fifth too low takes three', () => {
  const twentyEach = (nodes) => Math.max(0, 2000 - 20 * nodes);
  expect(search(100, twentyEach).map(({ nodes }) => nodes)).toEqual([100, 99]);
  expect(search(80, twentyEach).map(({ nodes }) => nodes)).toEqual([80, 100, 99]);
});

test('leastWhere finds the threshold, or that there is none', () => {
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 150 }), (least) => {
      expect(leastWhere((count) => count >= least, 100)).toBe(least <= 100 ? least : undefined);
    }),
  );
});

test("the scheduler's messages give their causes, less the nodes that were never meant for the pod", () => {
  const other = "90 node(s) didn't match Pod's node affinity/selector";
  expect(
    causesIn([
      `0/99 nodes are available: 2 Too many pods, 7 Insufficient cpu, ${other}`,
      '0/99 nodes are available: 6 Too many pods, 93 node(s) had untolerated taint {a: 1, b}',
    ]),
  ).toEqual(['Too many pods', 'Insufficient cpu']);
  expect(causesIn([`0/90 nodes are available: ${other}`])).toEqual([other.slice(3)]);
});
