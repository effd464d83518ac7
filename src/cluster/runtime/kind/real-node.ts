// The one real node of a cluster in kind, and what keeps it apart from the fake ones.
import type { LiveNode, LivePod } from '../../../api/object.js';
import { DAEMON_SETS, DEPLOYMENTS, NODES, PODS } from '../../../api/resource.js';
import { isReady } from '../../../api/status.js';
import { pollUntil } from '../../../clock.js';
import { ClusterError, unlessError } from '../../../errors.js';
import { HOSTNAME_LABEL } from '../../../fleet/labels.js';
import { type Client, withoutRetries } from '../../../kube/http/client.js';
import type { Connection } from '../../../kube/http/connection.js';
import { listMetadata } from '../../../kube/list.js';
import { get, patch } from '../../../kube/operations.js';
import type { Server } from '../../components/components.js';
import type { KindState } from '../../state.js';
import { Engine } from '../engine.js';
import { REAL_POD_RANGE } from './config.js';

const READY_DEADLINE_MS = 60_000;

function nodeNameOf({ name }: KindState): string {
  return `${name}-control-plane`;
}

/** Keeps kind's own workloads on the node, gives the node a pod network, and waits until it is Ready. */
export async function prepareRealNode(client: Client, kind: KindState): Promise<void> {
  const name = nodeNameOf(kind);
  // kube-proxy tolerates every taint, and CoreDNS would move to a fake node that has none.
  const pinned = { spec: { template: { spec: { nodeSelector: { [HOSTNAME_LABEL]: name } } } } };
  for (const resource of [DAEMON_SETS, DEPLOYMENTS])
    for (const workload of await listMetadata(client, resource))
      await patch(
        client,
        resource,
        { name: workload.name, namespace: workload.namespace },
        { type: 'merge', body: pinned },
      );
  // A fleet whose ranges overlap those of another node is refused.
  await patch(client, NODES, { name }, { type: 'merge', body: { spec: { podCIDR: REAL_POD_RANGE } } });
  await writeNetworkConfig(kind);

  const isNodeReady = async (): Promise<boolean> => {
    const node = await get<LiveNode>(client, NODES, { name });
    return node !== undefined && isReady(node);
  };
  if (
    !(await pollUntil(isNodeReady, { intervalMs: 250, timeoutMs: READY_DEADLINE_MS, signal: client.signal }))
  )
    throw new ClusterError(`kind's node did not become Ready in ${READY_DEADLINE_MS / 1000} s`);
}

/** With one real node there are no routes to keep, so a CNI config needs no agent. kind's images have these plugins. */
async function writeNetworkConfig(kind: KindState): Promise<void> {
  const exec = (...command: string[]): Promise<string[]> =>
    new Engine(kind.engine).run(['exec', nodeNameOf(kind), ...command]);
  const mtu = Number(await exec('cat', '/sys/class/net/eth0/mtu'));
  const ipam = {
    type: 'host-local',
    ranges: [[{ subnet: REAL_POD_RANGE }]],
    routes: [{ dst: '0.0.0.0/0' }],
    // The addresses are forgotten when the node restarts, as its pods are.
    dataDir: '/run/cni-addresses',
  };
  const plugins = [
    { type: 'ptp', ipMasq: true, mtu, ipam },
    { type: 'portmap', capabilities: { portMappings: true } },
  ];
  const script = 'mkdir -p /etc/cni/net.d && printf %s "$0" > /etc/cni/net.d/10-fake-nodes.conflist';
  await exec('sh', '-c', script, JSON.stringify({ cniVersion: '0.3.1', name: 'fake-nodes', plugins }));
}

/** Whether the real kubelet reports this server as ready. */
export async function isStaticPodReady(
  connection: Connection,
  kind: KindState,
  server: Server,
): Promise<boolean> {
  const name = { namespace: 'kube-system', name: `${server}-${nodeNameOf(kind)}` };
  const pod = await unlessError(ClusterError, get<LivePod>(withoutRetries(connection), PODS, name));
  return pod !== undefined && isReady(pod);
}
