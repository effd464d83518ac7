import { setTimeout as sleep } from 'node:timers/promises';
import { NODES, PODS } from '../../src/api/resource.js';
import type { Client } from '../../src/kube/http/client.js';
import { connectTo } from '../../src/kube/http/connection.js';
import type { Cluster, Entrant, Load, Placement } from './entrant.js';
import { allGone, nodesSchedulable, podsRunning } from './judge.js';
import { total, upkeepOf } from './upkeep.js';

/** Both kubelets renew a lease of 200 s this often, so that is one whole round. */
const RENEWAL_SECONDS = 50;
const SETTLING_SECONDS = 20;

export const ROWS = {
  created: 'Nodes created, s',
  schedulable: 'Nodes schedulable, from nothing, s',
  bound: 'Bound pods Running, s',
  backdrop: 'Nodes, then bound pods Running, s',
  scheduled: 'Scheduled pods Running, s',
  deleted: 'Pods and nodes deleted, s',
  kubeletCpu: 'At rest: the kubelet, % of a core',
  kubeletMemory: 'At rest: the kubelet, MB',
  clusterCpu: 'At rest: all processes, % of a core',
  clusterMemory: 'At rest: all processes, MB',
};

export type Figures = Partial<Record<keyof typeof ROWS, number>>;

/** Takes an entrant from nothing to running pods. Bound ones are then held for a while, and deleted. */
export async function runCourse(entrant: Entrant, load: Load, placement: Placement): Promise<Figures> {
  const started = performance.now();
  const cluster = await entrant.up();
  try {
    return await connectTo({ kubeconfig: cluster.kubeconfig, requestTimeoutMs: 120_000 })(
      async (connection) => {
        const client = { connection };
        const nodes = await timed(entrant.createNodes(cluster), () => nodesSchedulable(client, load.nodes));
        const ofNodes = { created: nodes.sent, schedulable: (nodes.at - started) / 1000 };
        if (entrant.isForNodesOnly) return ofNodes;
        const pods = await timed(entrant.createPods(cluster, placement), () =>
          podsRunning(client, load.pods),
        );
        // This throws if a process has died, which would have made the job easier.
        for (const pid of cluster.pids()) process.kill(pid, 0);
        return {
          ...ofNodes,
          [placement]: pods.seconds,
          ...(placement === 'bound' && {
            backdrop: nodes.seconds + pods.seconds,
            ...(await holdAndDelete(entrant, cluster, client)),
          }),
        };
      },
    );
  } finally {
    await cluster.down();
  }
}

async function holdAndDelete(entrant: Entrant, cluster: Cluster, client: Client): Promise<Figures> {
  await sleep(SETTLING_SECONDS * 1000);
  const upkeeps = entrant.ownsCluster ? await upkeepOf(cluster.pids(), RENEWAL_SECONDS) : [];
  const [kubelet] = upkeeps;
  const deleting = entrant.deleteAll(cluster, () => allGone(client, PODS));
  return {
    deleted: (await timed(deleting, () => allGone(client, PODS, NODES))).seconds,
    ...(kubelet && {
      kubeletCpu: kubelet.percent,
      kubeletMemory: kubelet.megabytes,
      clusterCpu: total(upkeeps, 'percent'),
      clusterMemory: total(upkeeps, 'megabytes'),
    }),
  };
}

/** The seconds until a step that has just begun has ended, and until the judge then saw its effect. */
async function timed(
  step: Promise<unknown>,
  verdict: () => Promise<number>,
): Promise<{ sent: number; seconds: number; at: number }> {
  const started = performance.now();
  await step;
  const sent = (performance.now() - started) / 1000;
  const at = await verdict();
  return { sent, seconds: (at - started) / 1000, at };
}
