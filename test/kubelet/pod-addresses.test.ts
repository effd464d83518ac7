import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatRange, parseRange } from '../../src/api/addresses.js';
import {
  findUncontestedRanges,
  podRanges,
  PodAddresses,
  sliceOf,
  UpperAddresses,
} from '../../src/kubelet/pod/pod-addresses.js';

test('an address is in its range and held once, and a range is full only when it is', () => {
  fc.assert(
    fc.property(fc.array(fc.tuple(fc.boolean(), fc.nat(9)), { maxLength: 80, size: 'max' }), (steps) => {
      const [addresses, held] = [new PodAddresses(), new Map()];
      for (const [assigns, pod] of steps) {
        if (!assigns) {
          addresses.release(`u${pod}`);
          held.delete(pod);
          continue;
        }
        const result = addresses.assign(`u${pod}`, [parseRange('10.0.0.0/29')]);
        if (result.full) expect(held.size).toBe(6);
        else {
          expect(result[0]).toMatch(/^10\.0\.0\.[1-6]$/);
          expect(result[0]).toBe(held.get(pod) ?? result[0]);
          held.set(pod, result[0]);
        }
        expect(new Set(held.values()).size).toBe(held.size);
      }
    }),
  );
});

test('run and a direct load never meet while run has room in its own half', () => {
  const ranges = [parseRange('10.0.0.0/29')];
  const [run, load] = [new PodAddresses(), new UpperAddresses(new Set(['10.0.0.5']))];
  expect(['a', 'b', 'c'].flatMap((uid) => run.assign(uid, ranges)).sort()).toEqual([
    '10.0.0.1',
    '10.0.0.2',
    '10.0.0.3',
  ]);
  expect([1, 2, 3].map(() => load.assign(ranges))).toEqual([
    ['10.0.0.4'],
    ['10.0.0.6'],
    { full: '10.0.0.0/29' },
  ]);
});

test('a direct load hands out addresses only where run could never need its half', () => {
  const node = (podCIDR, pods = '110') => ({
    spec: { podCIDRs: podCIDR && [podCIDR] },
    status: { allocatable: { pods } },
  });
  const nodes = [
    ...[node('10.0.0.0/24'), node(undefined), node('10.0.1.0/24', '250')],
    ...[node('10.0.2.0/24'), node('10.0.2.0/24'), node('10.1.0.0/16'), node('10.1.255.0/24')],
  ];
  expect(nodes.map(findUncontestedRanges(nodes, podRanges()))).toEqual([
    true,
    true,
    false,
    false,
    false,
    false,
    false,
  ]);
  expect(nodes.slice(0, 2).map(findUncontestedRanges(nodes, podRanges(), true))).toEqual([false, true]);
});

test('each shard has its own slice of the range', () => {
  expect([0, 1, 2].map((index) => formatRange(sliceOf('10.0.0.0/16', { index, count: 3 })))).toEqual([
    '10.0.0.0/18',
    '10.0.64.0/18',
    '10.0.128.0/18',
  ]);
  expect(() => sliceOf('10.0.0.0/29', { index: 0, count: 4 })).toThrow('too small');
});
