import { setTimeout as sleep } from 'node:timers/promises';
import type { LiveNode } from '../src/api/object.js';
import { NODES } from '../src/api/resource.js';
import { requireState } from '../src/cluster/state.js';
import { connectTo } from '../src/kube/http/connection.js';
import { list } from '../src/kube/list.js';
import { formatTable } from '../src/results/presentation.js';
import { median } from '../src/stats/numbers.js';
import type { Settings } from './lineup.js';
import { inTurns, measure } from './measure.js';
import { isSchedulable, neverFell } from './race/judge.js';
import { kwokCluster, kwokctlScale } from './race/kwok.js';
import { findPeers } from './race/peers.js';
import { cell, describeLoad } from './race/race.js';
import { cpuSecondsOf, total, upkeepOf } from './race/upkeep.js';
import { CLI, CLUSTER, onFreshCluster, run, saveFleet } from './testbed.js';

/** The large cluster has this many times the nodes of the small one. */
const [LARGE, LARGEST] = [20, 26];
const KWOK_MINUTES = 5;
/** The garbage that the start of the controllers leaves is collected within this time. */
const SETTLING_MS = 30_000;

interface Job {
  name: string;
  flags: string[];
  sizes: { nodes: number; pods: number }[];
}

/** Large clusters: the time for each object against that in a small one, an hour at rest, and how far kwok gets. */
export async function large(settings: Settings): Promise<void> {
  const { count, only } = settings;
  const sizes = [count, LARGE * count].map((nodes) => ({ nodes, pods: 0 }));
  const withPods = [
    { nodes: count, pods: 2 * count },
    { nodes: LARGEST * count, pods: LARGEST * count },
  ];
  const jobs = [
    { name: 'direct', flags: ['--direct'], sizes },
    { name: 'direct, zones', flags: ['--direct', '--zones=a,b,c'], sizes },
    { name: 'API', flags: [], sizes },
    { name: 'API, zones', flags: ['--zones=a,b,c'], sizes },
    { name: 'direct, pods', flags: ['--direct'], sizes: withPods },
  ].filter(({ name }) => only.test(name));
  if (jobs.length > 0) await timeLoads(jobs, settings);
  if (only.test('kwok')) await tryKwok(settings);
  if (only.test('hold')) await hold(settings);
}

async function timeLoads(jobs: Job[], { rounds }: Settings): Promise<void> {
  const loads = jobs.flatMap((job) =>
    job.sizes.map((size) => ({ job, ...size, seconds: [] as number[], megabytes: [] as number[] })),
  );
  for (const [load] of inTurns(loads, Math.min(rounds, 3))) {
    const config = await saveFleet(load.nodes, load.pods, 'spread');
    await onFreshCluster(CLI, true, async ({ fakeNodes }) => {
      const { seconds, cpuSeconds } = await measure(
        fakeNodes('create', '--wait', '-f', config, ...load.job.flags),
      );
      load.seconds.push(seconds);
      load.megabytes.push(total(await upkeepOf([...pids().values()], 0.1), 'megabytes'));
      const cpu = [...pids()].map(([name, pid]) => `${name}=${cpuSecondsOf(pid).toFixed(0)}`);
      console.error(
        load.job.name,
        load.nodes,
        `seconds=${seconds.toFixed(1)}`,
        `CPU: create=${cpuSeconds.toFixed(0)}`,
        ...cpu,
      );
    });
  }
  const each = ({ seconds, nodes, pods }: (typeof loads)[number]): number => median(seconds) / (nodes + pods);
  const rows = loads.map((load) => [
    ...[load.job.name, load.nodes, load.pods, cell(load.seconds), (1e6 * each(load)).toFixed(0)],
    (each(load) / each(loads.find(({ job }) => job === load.job) ?? load)).toFixed(2),
    median(load.megabytes).toFixed(0),
  ]);
  const head = ['', 'NODES', 'PODS', 'WALL s', 'µs AN OBJECT', 'AGAINST THE SMALL ×', 'CLUSTER MB'];
  console.log(`\ncreate --wait\n${formatTable({ head, rows })}`);
}

async function hold({ count, holdMinutes }: Settings): Promise<void> {
  await onFreshCluster(CLI, true, async ({ fakeNodes, kubeconfig }) => {
    await run(fakeNodes('create', '--direct', '--wait', `--count=${LARGE * count}`));
    await sleep(SETTLING_MS);
    const components = pids();
    const upkeeps = await upkeepOf([...components.values()], 60 * holdMinutes);
    const all = { percent: total(upkeeps, 'percent'), megabytes: total(upkeeps, 'megabytes') };
    const names = [...components.keys(), 'all'];
    const rows = [...upkeeps, all].map(({ percent, megabytes }, index) => [
      names[index] ?? '',
      percent.toFixed(1),
      megabytes.toFixed(0),
    ]);
    console.log(
      `\n${LARGE * count} Nodes at rest for ${holdMinutes} minutes\n${formatTable({ head: ['', '% OF A CORE', 'MB'], rows })}`,
    );
    console.log(`Nodes that were Ready throughout: ${await countNodes(kubeconfig, neverFell)}`);
  });
}

/** Gives `kwokctl scale` a bounded time for the large cluster, and counts the nodes that are schedulable then. */
async function tryKwok({ count, peers }: Settings): Promise<void> {
  const [kwok, kwokctl] = findPeers(['kwok', 'kwokctl'], peers);
  if (!kwok || !kwokctl) return;
  const entrant = await kwokctlScale(
    await describeLoad(LARGE * count, 1),
    await kwokCluster({ kwok, kwokctl }),
  );
  const cluster = await entrant.up();
  try {
    const started = performance.now();
    const deadline = AbortSignal.timeout(KWOK_MINUTES * 60_000);
    await entrant.createNodes(cluster, deadline).catch((error: unknown) => {
      if (!deadline.aborted) throw error;
    });
    const seconds = (performance.now() - started) / 1000;
    const ready = await countNodes(cluster.kubeconfig, (node) => isSchedulable(node) || undefined);
    console.log(
      `\nkwokctl scale: ${ready} of ${LARGE * count} Nodes schedulable after ${seconds.toFixed(0)} s`,
    );
  } finally {
    await cluster.down();
  }
}

function countNodes(kubeconfig: string, pick: (node: LiveNode) => true | undefined): Promise<number> {
  const connect = connectTo({ kubeconfig, requestTimeoutMs: 120_000 });
  return connect(async (connection) => (await list({ connection }, NODES, {}, pick)).length);
}

function pids(): Map<string, number> {
  return new Map(Object.entries(requireState(CLUSTER).processes).map(([name, { pid }]) => [name, pid]));
}
