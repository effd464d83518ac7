// Outlives the process that started it, however that ends, and removes what that process could not.
import { text } from 'node:stream/consumers';
import { pollUntil } from '../clock.js';
import { findProcess } from '../processes.js';

const [owner = '', job, kubeconfig, uid = ''] = process.argv.slice(2);
// The other end of this pipe closes with the process that holds it, a moment before that is gone.
await text(process.stdin);
await pollUntil(() => typeof findProcess(owner) !== 'number', { intervalMs: 20 });

if (job === 'metrics-api') {
  const { connectTo } = await import('../kube/http/connection.js');
  const { tidyAfterKubelet } = await import('../kubelet/kubelet.js');
  await tidyAfterKubelet(connectTo({ kubeconfig }), uid);
} else await (await import('../cluster/leftovers.js')).removeLeftovers();
