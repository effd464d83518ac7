import { expect, test } from 'vitest';
import { addAccount, kubeconfigOf, requestCount } from '../support/api.js';
import { json } from '../support/cli.js';
import { useCluster } from '../support/cluster.js';
import { save } from '../support/files.js';

useCluster([], {
  'kube-apiserver': {
    'max-requests-inflight': 10,
    'max-mutating-requests-inflight': 5,
    'enable-priority-and-fairness': false,
  },
});

test('under real 429s all 5,000 nodes are created, and few requests are throttled', async () => {
  const kubeconfig = save('ordinary.json', kubeconfigOf({ token: await addAccount('ordinary') }));
  const { created, failed, throttled } = await json([
    'create',
    '--count',
    '5000',
    '--kubeconfig',
    kubeconfig,
  ]);
  expect([created, failed]).toEqual([5000, 0]);
  expect(await requestCount('code="201"', 'resource="nodes"')).toBe(5000);
  expect(throttled).toBeGreaterThan(0);
  expect(throttled / (created + throttled)).toBeLessThan(0.1);
});
