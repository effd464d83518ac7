import assert from 'node:assert/strict';
import { API_VERSION } from '../src/config/fleet/schema.js';
import type { Fit } from '../src/fit/result.js';
import type { Settings } from './lineup.js';
import { compare, measure, type Row } from './measure.js';
import { CLI, onFreshCluster, run, save } from './testbed.js';

/** Replicas, cpu and memory: 2,000 pods in sizes that do not pack evenly. */
const DEPLOYMENTS = [
  [60, '2900m', '9Gi'],
  [140, '1300m', '2Gi'],
  [400, '450m', '3Gi'],
  [600, '230m', '700Mi'],
  [800, '70m', '300Mi'],
] as const;

/** What the whole search costs, beside placing the same pods once on the nodes that it finds. */
export async function fit({ rounds }: Settings): Promise<Row[]> {
  const nodes = [
    { name: 'node', count: 100, preset: 'm6i.2xlarge', provider: 'eks', zones: ['a', 'b', 'c'] },
  ];
  const manifests = await save(
    'workloads.json',
    JSON.stringify({ apiVersion: 'v1', kind: 'List', items: workloads() }),
  );
  const config = await save(
    'fit.json',
    JSON.stringify({ apiVersion: API_VERSION, kind: 'Fleet', spec: { nodes, manifests } }),
  );
  const [answer] = (JSON.parse(await run([...CLI, 'fit', '-f', config, '-o', 'json'])) as Fit).results;
  assert(answer?.nodes);
  console.log(
    `\nfit tried ${answer.trials.map((trial) => trial.nodes).join(', ')} nodes, and answers ${answer.nodes}`,
  );
  // In any order of the pods, which the controllers choose, a tenth more are sure to do.
  const roomy = `--count=${Math.ceil(1.1 * answer.nodes)}`;
  return compare('2000 Pods: placed once, and the fewest Nodes found', Math.min(rounds, 3), [
    {
      name: 'create --wait, on a running cluster',
      run: () =>
        onFreshCluster(CLI, true, ({ fakeNodes }) =>
          measure(fakeNodes('create', '-f', config, roomy, '--wait')),
        ),
    },
    { name: "fit, with its cluster's start", run: () => measure([...CLI, 'fit', '-f', config]) },
  ]);
}

function workloads(): object[] {
  const workload = (
    kind: string,
    app: string,
    requests: object,
    replicas?: number,
    more?: object,
  ): object => ({
    ...{ apiVersion: 'apps/v1', kind, metadata: { name: app } },
    spec: {
      ...{ replicas, selector: { matchLabels: { app } } },
      template: {
        metadata: { labels: { app } },
        spec: { containers: [{ name: 'main', image: 'none', resources: { requests } }], ...more },
      },
    },
  });
  const spread = (app: string): object => ({
    topologySpreadConstraints: [
      {
        maxSkew: 1,
        topologyKey: 'topology.kubernetes.io/zone',
        whenUnsatisfiable: 'DoNotSchedule',
        labelSelector: { matchLabels: { app } },
      },
    ],
  });
  return [
    workload('DaemonSet', 'agent', { cpu: '100m', memory: '200Mi' }),
    ...DEPLOYMENTS.map(([replicas, cpu, memory], n) =>
      workload('Deployment', `app-${n}`, { cpu, memory }, replicas, spread(`app-${n}`)),
    ),
  ];
}
