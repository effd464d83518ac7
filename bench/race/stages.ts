import { readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { parseAllDocuments } from 'yaml';
import { connectTo } from '../../src/kube/http/connection.js';
import type { Settings } from '../lineup.js';
import { compare, type Sample } from '../measure.js';
import { CLI, onFreshCluster, run, save, saveFleet } from '../testbed.js';
import { podsRunning } from './judge.js';
import { kwokCluster, type KwokPrograms } from './kwok.js';
import { findPeers } from './peers.js';
import { cpuSecondsOf, megabytesOf, total, upkeepOf } from './upkeep.js';

const IDLE_PERCENT = 10;

/** The kubelets alone: each plays the Stages that kwokctl gives a cluster, beside the same server and client. */
export async function stages({ count, rounds, peers }: Settings): Promise<void> {
  const [kwok, kwokctl] = findPeers(['kwok', 'kwokctl'], peers);
  if (!kwok || !kwokctl) return;
  const pods = 2 * count;
  const fleet = await saveFleet(count, pods, 'spread');
  const config = await saveKubeletConfig({ kwok, kwokctl });
  const lease = '--node-lease-duration-seconds=200';
  const kubelets = {
    'fake-nodes run': [...CLI, 'run', '-f', config, lease],
    kwok: [kwok, '--config', config, lease],
  };
  await compare(
    `${pods} bound Pods created and Running on ${count} Nodes, under kwok's fast Stages. CPU and MB are the kubelet's`,
    Math.min(rounds, 3),
    Object.entries(kubelets).map(([name, command]) => ({ name, run: () => runPods(command, fleet, pods) })),
  );
}

/** The Stages and the settings of kwok's controller, as kwokctl stores them. */
async function saveKubeletConfig(programs: KwokPrograms): Promise<string> {
  const cluster = await (await kwokCluster(programs)).up();
  const stored = await readFile(join(dirname(cluster.kubeconfig), 'kwok.yaml'), 'utf8').finally(cluster.down);
  const wanted = parseAllDocuments(stored).filter((document) =>
    ['Stage', 'KwokConfiguration'].includes(String(document.get('kind'))),
  );
  return save('stages.yaml', wanted.map((document) => document.toString({ directives: true })).join(''));
}

function runPods([program = '', ...args]: string[], fleet: string, pods: number): Promise<Sample> {
  return onFreshCluster(CLI, false, async ({ kubeconfig, fakeNodes }) => {
    const flags = ['--kubeconfig', kubeconfig, '--manage-all-nodes'];
    const kubelet = execa(program, [...args, ...flags], { stdio: 'ignore', reject: false });
    const pid = kubelet.pid ?? 0;
    try {
      await run(fakeNodes('create', '-f', fleet, '--pods=0', '--wait'));
      await untilIdle(pid);
      const [started, cpuBefore] = [performance.now(), cpuSecondsOf(pid)];
      await run(fakeNodes('create', '-f', fleet));
      const connect = connectTo({ kubeconfig, requestTimeoutMs: 120_000 });
      const ended = await connect((connection) => podsRunning({ connection }, pods));
      const cpuSeconds = cpuSecondsOf(pid) - cpuBefore;
      return { seconds: (ended - started) / 1000, cpuSeconds, megabytes: megabytesOf(pid, 'VmHWM') };
    } finally {
      kubelet.kill('SIGKILL');
      await kubelet;
    }
  });
}

/** The first leases of the nodes are no part of the job. */
async function untilIdle(pid: number): Promise<void> {
  while (total(await upkeepOf([pid], 2), 'percent') > IDLE_PERCENT);
}
