import { expect, test } from 'vitest';
import { parseRange } from '../../src/api/addresses.js';
import { worthKeeping } from '../../src/kubelet/pod/pod-addresses.js';
import { createScope } from '../../src/kubelet/scope.js';

const RANGES = [parseRange('10.1.0.0/16')];
const podAt = (ip) => ({
  metadata: { name: 'p', uid: 'u', labels: { a: 'b' }, managedFields: [] },
  spec: { nodeName: 'n', volumes: [{ name: 'v' }] },
  status: { phase: 'Running', podIPs: [{ ip }] },
});

test('a pod of ours is kept whole, and of another only an address in our ranges', () => {
  expect(worthKeeping(podAt('10.2.0.1'), true, RANGES)).toEqual({
    ...podAt('10.2.0.1'),
    metadata: { name: 'p', uid: 'u', labels: { a: 'b' } },
  });
  expect(worthKeeping(podAt('10.1.0.1'), false, RANGES)).toEqual({
    metadata: { name: 'p', uid: 'u' },
    status: { podIPs: [{ ip: '10.1.0.1' }] },
  });
  for (const ip of ['10.2.0.1', 'fd00::1', '010.1.0.1'])
    expect(worthKeeping(podAt(ip), false, RANGES)).toBeUndefined();
});

test("each node's pods fall to exactly one shard, and not to the run of another fleet", () => {
  const shards = [0, 1, 2].map((index) => createScope({ kwok: {}, fleet: 'f', shard: { index, count: 3 } }));
  for (let n = 0; n < 50; n++) {
    expect(shards.filter(({ mayManage }) => mayManage(`f-node-${n}`))).toHaveLength(1);
    expect(shards.filter(({ mayManage }) => mayManage(`g-node-${n}`))).toHaveLength(0);
  }
});
