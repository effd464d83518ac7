import { setTimeout as sleep } from 'node:timers/promises';
import { NODES } from '../src/api/resource.js';
import { requireState } from '../src/cluster/state.js';
import { connectTo } from '../src/kube/http/connection.js';
import { list } from '../src/kube/list.js';
import { formatTable } from '../src/results/presentation.js';
import type { Settings } from './lineup.js';
import { measure } from './measure.js';
import { neverFell } from './race/judge.js';
import { total, upkeepOf } from './race/upkeep.js';
import { CLI, CLUSTER, onFreshCluster, run, saveFleet } from './testbed.js';

const HOLD_MINUTES = 10;

/** Loads 3 and then 30 pods a node with --direct. At 5,000 nodes the second is Kubernetes' stated limit. */
export async function envelope({ count }: Settings): Promise<void> {
  const rows = [];
  for (const [pods, minutes] of [
    [3 * count, 1],
    [30 * count, HOLD_MINUTES],
  ] as const) {
    const config = await saveFleet(count, pods, 'spread');
    rows.push(
      await onFreshCluster(CLI, true, async ({ fakeNodes, kubeconfig }) => {
        await run(fakeNodes('create', '--direct', '-f', config, '--pods=0'));
        const { seconds, megabytes } = await measure(fakeNodes('create', '--direct', '-f', config));
        await sleep((minutes - 1) * 60_000);
        const pids = Object.values(requireState(CLUSTER).processes).map(({ pid }) => pid);
        const upkeeps = await upkeepOf(pids, 60);
        const steady = await connectTo({ kubeconfig })((connection) =>
          list({ connection }, NODES, {}, neverFell),
        );
        const figures = [
          seconds,
          (1e6 * seconds) / pods,
          megabytes,
          total(upkeeps, 'megabytes'),
          total(upkeeps, 'percent'),
        ];
        return [pods, ...figures.map((figure) => figure.toFixed(0)), minutes, steady.length];
      }),
    );
  }
  const head = [
    'PODS',
    'WALL s',
    'µs A POD',
    'LOADER MB',
    'CLUSTER MB',
    'CLUSTER CPU %',
    'HELD min',
    'NODES READY THROUGHOUT',
  ];
  console.log(`\nBound Pods on ${count} Nodes, by --direct\n${formatTable({ head, rows })}`);
}
