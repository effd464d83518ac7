import type { KubeObject } from '../../src/api/object.js';
import { withBetaLabels } from '../../src/fleet/node/registration.js';
import { formatTable } from '../../src/results/presentation.js';
import { median } from '../../src/stats/numbers.js';
import type { Settings } from '../lineup.js';
import { inTurns } from '../measure.js';
import { CLI, run, saveFleet } from '../testbed.js';
import { type Figures, ROWS, runCourse } from './course.js';
import type { Entrant, Load } from './entrant.js';
import { kubeBurners } from './kube-burner.js';
import { kectlPut, kwokCluster, kwokctlScale } from './kwok.js';
import { fakeNodes } from './own.js';
import { findPeers } from './peers.js';

/** fake-nodes beside kwok and kube-burner, each from nothing to a full cluster and back. */
export async function race({ count, rounds, peers, only }: Settings): Promise<void> {
  const load = await describeLoad(count, 2 * count);
  const entrants = (await findEntrants(load, peers)).filter(({ name }) => only.test(name));
  const results = new Map(entrants.map((entrant) => [entrant, [] as Figures[]]));
  for (const [entrant] of inTurns(entrants, Math.min(rounds, 3))) {
    for (const placement of entrant.isDirect ? (['bound'] as const) : (['bound', 'scheduled'] as const)) {
      const figures = await runCourse(entrant, load, placement);
      results.get(entrant)?.push(figures);
      console.error(
        entrant.name,
        ...Object.entries(figures).map(([row, value]) => `${row}=${format(value)}`),
      );
    }
  }
  const rows = Object.entries(ROWS).map(([row, title]) => [
    title,
    ...[...results.values()].map((all) =>
      cell(all.flatMap((figures) => figures[row as keyof Figures] ?? [])),
    ),
  ]);
  const names = entrants.map(({ name }) => name);
  console.log(
    `\n${load.nodes} Nodes and ${load.pods} Pods: median (range)\n${formatTable({ head: ['', ...names], rows })}`,
  );
}

async function findEntrants(load: Load, folder: string | undefined): Promise<Entrant[]> {
  const [kwok, kwokctl, kectl, burner] = findPeers(['kwok', 'kwokctl', 'kectl', 'kube-burner'], folder);
  const [own, direct] = [fakeNodes(load, false), fakeNodes(load, true)];
  const cluster = kwok && kwokctl ? await kwokCluster({ kwok, kwokctl }) : undefined;
  if (kwokctl) console.log(await run([kwokctl, '--version']));
  if (burner) console.log(`kube-burner ${(await run([burner, 'version'])).split('\n', 1).join()}`);
  return [
    own,
    ...(cluster ? [await kwokctlScale(load, cluster)] : []),
    ...(cluster && burner ? kubeBurners(load, cluster.up, burner) : []),
    direct,
    ...(cluster && kectl ? [await kectlPut(load, cluster, kectl)] : []),
  ];
}

export async function describeLoad(nodes: number, pods: number): Promise<Load> {
  const configs = {
    bound: await saveFleet(nodes, pods, 'spread'),
    scheduled: await saveFleet(nodes, pods, 'scheduler'),
  };
  const sample = async (config: string, kind: string): Promise<KubeObject> => {
    const list = await run([
      ...CLI,
      'render',
      '-f',
      config,
      '--count=1',
      '--pods=1',
      '-n',
      'default',
      '-o',
      'json',
    ]);
    const found = (JSON.parse(list) as { items: KubeObject[] }).items.find((object) => object.kind === kind);
    if (!found) throw new Error(`${config} has no ${kind}`);
    return withBetaLabels(found);
  };
  const samples = {
    node: await sample(configs.bound, 'Node'),
    bound: await sample(configs.bound, 'Pod'),
    scheduled: await sample(configs.scheduled, 'Pod'),
  };
  return { nodes, pods, configs, samples };
}

/** The median, and the range in brackets. */
export function cell(values: number[]): string {
  if (values.length === 0) return '';
  return `${format(median(values))} (${format(Math.min(...values))}-${format(Math.max(...values))})`;
}

function format(value: number): string {
  return value.toFixed(value < 100 ? 1 : 0);
}
