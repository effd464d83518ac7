// A vitest suite that starts a real control plane, and tests what happens when the nodes of a zone fail.
import { createFleet, defineFleet, failNodes, fleetStatus, recoverNodes, startCluster } from 'fake-nodes';
import { beforeAll, expect, test } from 'vitest';

let kubeconfig: string;

beforeAll(async () => {
  const cluster = await startCluster({
    lifecycle: { rules: [{ selector: 'tier=batch', runTime: '100ms' }] },
  });
  kubeconfig = cluster.kubeconfig;
  return cluster.down;
}, 180_000);

beforeAll(async () => {
  const fleet = await defineFleet({
    name: 'shop',
    nodes: [{ name: 'node', count: 90, zones: ['a', 'b', 'c'] }],
    pods: [{ name: 'web', count: 90, placement: 'spread' }],
  });
  await createFleet(fleet, { kubeconfig, wait: true });
}, 180_000);

test('the loss of a zone takes a third of the nodes, and strands their pods', async () => {
  const { pods } = await failNodes({ kubeconfig, zone: 'a', wait: true });
  expect(pods).toMatchObject({ displaced: 30, stranded: 30 });

  const [shop] = (await fleetStatus({ kubeconfig, fleet: 'shop' })).fleets;
  expect(shop).toMatchObject({ nodes: 90, ready: 60, failed: 30, podsNotReady: 30 });
  expect(shop.zones.map(({ name, ready }) => `${name}: ${ready}`)).toEqual(['a: 0', 'b: 30', 'c: 30']);

  await recoverNodes({ kubeconfig });
  expect((await fleetStatus({ kubeconfig, fleet: 'shop' })).fleets).toMatchObject([{ ready: 90, failed: 0 }]);
});

test('pods end by the rules that the cluster was given', async () => {
  const batch = await defineFleet({
    name: 'batch',
    pods: [{ name: 'task', count: 5, labels: { tier: 'batch' } }],
  });
  await createFleet(batch, { kubeconfig });
  await expect
    .poll(async () => (await fleetStatus({ kubeconfig, fleet: 'batch' })).fleets[0].pods, { timeout: 60_000 })
    .toEqual({ Succeeded: 5 });
});
