// Outlives a `run` that serves metrics, however that ends, and removes the API that would then be dead.
import { text } from 'node:stream/consumers';

const [kubeconfig, uid = ''] = process.argv.slice(2);
// The other end of this pipe closes with the process that holds it.
await text(process.stdin);
const { connectTo } = await import('../kube/connection.js');
const { tidyAfterSimulation } = await import('../simulate/simulate.js');
await tidyAfterSimulation(connectTo({ kubeconfig }), uid);
