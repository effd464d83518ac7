// Starts a local cluster, grows a fleet in steps, and prints how long the fleet takes to become ready at each size.
//   node examples/load-test.js 500 1000 2000
import { applyFleet, defineFleet, startCluster } from 'fake-nodes';

const steps = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [500, 1000, 2000];
const { kubeconfig, down } = await startCluster();
try {
  for (const count of steps) {
    const fleet = await defineFleet({
      nodes: [{ name: 'node', count, zones: ['a', 'b', 'c'] }],
      pods: [{ name: 'web', count: 2 * count, requests: { cpu: '500m' } }],
    });
    const { created, latencyMs, readySeconds } = await applyFleet(fleet, { kubeconfig, wait: true });
    console.log(
      `${count} nodes: ${created} objects added, p99 ${latencyMs.p99} ms, ready in ${readySeconds} s`,
    );
  }
} finally {
  await down();
}
