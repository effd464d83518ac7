import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import getPort from 'get-port';
import type { KubeObject } from '../../src/api/object.js';
import { findBinary } from '../../src/cluster/binaries/binaries.js';
import { gateForEtcd } from '../../src/cluster/versions.js';
import { KWOK_API_VERSION } from '../../src/config/kwok/kwok.js';
import { withBetaLabels } from '../../src/fleet/node/registration.js';
import { CLI, CLUSTER, inScratch, run, save } from '../testbed.js';
import { type Cluster, type Entrant, goTemplate, type Load, NODE_PREFIX, POD_PREFIX } from './entrant.js';

export interface KwokPrograms {
  kwok: string;
  kwokctl: string;
}

export interface KwokCluster {
  up: () => Promise<Cluster>;
  kwokctl: (args: string[], signal?: AbortSignal) => Promise<string>;
  etcdPort: number;
}

/** Its default is 4 of each. This is what `run` has. */
const WORKERS = 64;

/** A cluster by kwokctl, on the programs that ours has, with kwok's documented settings for speed. */
export async function kwokCluster({ kwok, kwokctl: program }: KwokPrograms): Promise<KwokCluster> {
  const [etcd, apiServer, controllers, scheduler, kubectl] = await Promise.all(
    (['etcd', 'kube-apiserver', 'kube-controller-manager', 'kube-scheduler', 'kubectl'] as const).map(
      (name) => findBinary(name, {}),
    ),
  );
  const etcdPort = await getPort({ host: '127.0.0.1' });
  const options = {
    ...{
      runtime: 'binary',
      bindAddress: '127.0.0.1',
      etcdPort,
      disableQPSLimits: true,
      kubeAdmission: false,
    },
    ...{ kubeVersion: `v${String(apiServer?.version)}`, etcdVersion: etcd?.version },
    etcdBinary: etcd?.path,
    kubeApiserverBinary: apiServer?.path,
    kubeControllerManagerBinary: controllers?.path,
    kubeSchedulerBinary: scheduler?.path,
    kubectlBinary: kubectl?.path,
    kwokControllerBinary: kwok,
  };
  const workers = {
    podPlayStageParallelism: WORKERS,
    nodePlayStageParallelism: WORKERS,
    nodeLeaseParallelism: WORKERS / 2,
  };
  // Under load they could lose their election, and exit.
  const componentsPatches = ['kube-controller-manager', 'kube-scheduler'].map((name) => ({
    name,
    extraArgs: [{ key: 'leader-elect', value: 'false' }],
  }));
  // Without it kwok's watches fail, and it learns of changes only by listing all again.
  const gate = gateForEtcd({ etcdVersion: etcd?.version, kubeVersion: apiServer?.version });
  if (gate)
    componentsPatches.push({ name: 'kube-apiserver', extraArgs: [{ key: 'feature-gates', value: gate }] });
  const config = await saveDocuments('kwok.yaml', [
    { kind: 'KwokctlConfiguration', options, componentsPatches },
    { kind: 'KwokConfiguration', options: workers },
  ]);

  const folder = inScratch('.kwok', 'clusters', CLUSTER);
  const kwokctl: KwokCluster['kwokctl'] = (args, signal) =>
    run([program, '--name', CLUSTER, ...args], signal);
  const ownKubeconfig = ['--kubeconfig', inScratch('kwok-kubeconfig')];
  const pids = (): number[] =>
    readdirSync(join(folder, 'pids'))
      .sort((a, b) => Number(b.startsWith('kwok')) - Number(a.startsWith('kwok')))
      .map((file) => Number(readFileSync(join(folder, 'pids', file), 'utf8')));
  return {
    kwokctl,
    etcdPort,
    async up() {
      // Without the wait, load delays the API server's start until the controller manager gives up on it.
      await kwokctl(['create', 'cluster', '--wait=2m', '--config', config, ...ownKubeconfig]);
      const down = (): Promise<string> => kwokctl(['delete', 'cluster', ...ownKubeconfig]);
      return { kubeconfig: join(folder, 'kubeconfig.yaml'), pids, down };
    },
  };
}

export async function kwokctlScale(load: Load, { up, kwokctl }: KwokCluster): Promise<Entrant> {
  const config = await saveDocuments(
    'kwok-resources.yaml',
    Object.entries(load.samples).map(([name, sample]) => ({
      kind: 'KwokctlResource',
      metadata: { name },
      parameters: {},
      template: goTemplate(load, sample, 'Index'),
    })),
  );
  const scale = (resource: string, prefix: string, count: number, signal?: AbortSignal): Promise<string> =>
    kwokctl(['scale', resource, prefix, `--replicas=${count}`, '--config', config], signal);
  return {
    name: 'kwokctl scale',
    ownsCluster: true,
    up,
    createNodes: (_, signal) => scale('node', NODE_PREFIX, load.nodes, signal),
    createPods: (_, placement) => scale(placement, POD_PREFIX, load.pods),
    async deleteAll(_, podsGone) {
      await scale('bound', POD_PREFIX, 0);
      await podsGone();
      await scale('node', NODE_PREFIX, 0);
    },
  };
}

/** kectl is the program behind `kwokctl kectl`, which was `kwokctl hack`. It is given the objects ready-made. */
export async function kectlPut(
  { configs }: Load,
  { up, etcdPort }: KwokCluster,
  program: string,
): Promise<Entrant> {
  const lines = (await run([...CLI, 'render', '-f', configs.bound, '-n', 'default', '-o', 'jsonl'])).split(
    '\n',
  );
  const fileOf = (kind: string): Promise<string> =>
    save(
      `kectl-${kind}.yaml`,
      lines
        .filter((line) => line.includes(`"kind":"${kind}"`))
        .map(asSent)
        .join('\n---\n'),
    );
  const [nodes, pods] = [await fileOf('Node'), await fileOf('Pod')];
  const kectl = (...args: string[]): Promise<string> =>
    run([program, `--endpoints=127.0.0.1:${etcdPort}`, ...args, '--output=none']);
  return {
    name: 'kectl put',
    isDirect: true,
    up,
    createNodes: () => kectl('put', '--path', nodes),
    createPods: () => kectl('put', '--path', pods),
    async deleteAll() {
      await kectl('del', 'pods', '--namespace=default');
      await kectl('del', 'nodes');
    },
  };
}

/** kwok starts only a pod that has the phase which the API server would have given it. */
function asSent(line: string): string {
  const object = withBetaLabels(JSON.parse(line) as KubeObject);
  return JSON.stringify(object.kind === 'Pod' ? { ...object, status: { phase: 'Pending' } } : object);
}

function saveDocuments(name: string, documents: object[]): Promise<string> {
  const texts = documents.map((document) => JSON.stringify({ apiVersion: KWOK_API_VERSION, ...document }));
  return save(name, texts.map((text) => `---\n${text}\n`).join(''));
}
