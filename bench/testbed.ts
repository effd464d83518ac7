import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { execa } from 'execa';
import { findBinary } from '../src/cluster/binaries/binaries.js';
import { clusterDown } from '../src/cluster/cluster.js';
import { stopDaemon } from '../src/cluster/components/daemon.js';
import { inWorkdir } from '../src/cluster/paths.js';
import { requireState, serverOf } from '../src/cluster/state.js';
import { API_VERSION } from '../src/config/fleet/schema.js';
import { packageFile } from '../src/package-files.js';
import { stateFolder } from '../src/state-folder.js';

export function cliOf(checkout: string): string[] {
  return [process.execPath, resolve(checkout, 'dist', 'bin', 'fake-nodes.js')];
}

export const CLI = cliOf(packageFile());

export function peer(name: string): string[] {
  return [process.execPath, join(import.meta.dirname, 'peers', `${name}.js`)];
}

export async function run([command = '', ...args]: string[], cancelSignal?: AbortSignal): Promise<string> {
  return (await execa(command, args, { maxBuffer: 2 ** 30, cancelSignal })).stdout;
}

const scratch = await mkdtemp(join(tmpdir(), 'fake-nodes-bench-'));
// kwok's files in the user's home would change what is measured. The cache of programs stays where it is.
process.env.FAKE_NODES_HOME = stateFolder();
process.env.HOME = scratch;

export function inScratch(...path: string[]): string {
  return join(scratch, ...path);
}

export async function save(name: string, text: string): Promise<string> {
  await writeFile(inScratch(name), text);
  return inScratch(name);
}

export function saveFleet(nodes: number, pods: number, placement: 'spread' | 'scheduler'): Promise<string> {
  const spec = { nodes: [{ name: 'node', count: nodes }], pods: [{ name: 'pod', count: pods, placement }] };
  return save(`${placement}.json`, JSON.stringify({ apiVersion: API_VERSION, kind: 'Fleet', spec }));
}

export async function renderNodes(count: number, format: string): Promise<string> {
  return save(`nodes.${format}`, await run([...CLI, 'render', `--count=${count}`, `--output=${format}`]));
}

/** Gives `work` the address of a peer that is a server, and a kubeconfig for it. */
export async function onPeerServer<T>(
  name: string,
  work: (url: string, kubeconfig: string) => Promise<T>,
): Promise<T> {
  const [command = '', ...args] = peer(name);
  const server = execa(command, args, { reject: false });
  try {
    const url = `http://127.0.0.1:${String(await once(server.stdout, 'data')).trim()}`;
    const clusters = [{ name, cluster: { server: url } }];
    const contexts = [{ name, context: { cluster: name } }];
    return await work(
      url,
      await save(`${name}.json`, JSON.stringify({ 'current-context': name, clusters, contexts })),
    );
  } finally {
    server.kill();
  }
}

export function cleanUp(): Promise<void> {
  return rm(scratch, { recursive: true });
}

/** Commands aimed at one cluster. */
export interface Testbed {
  kubeconfig: string;
  fakeNodes: (...args: string[]) => string[];
  kubectl: (...args: string[]) => string[];
  bare: (path: string, file: string) => string[];
}

export const CLUSTER = 'npm-run-bench';

/** Gives `work` a fresh cluster of this build's: etcd and the API server alone, or with `whole` all that `cluster up` starts. */
export async function onFreshCluster<T>(
  cli: string[],
  whole: boolean,
  work: (testbed: Testbed) => Promise<T>,
): Promise<T> {
  await clusterDown(CLUSTER);
  const options = { disableKubeControllerManager: !whole, disableKubeScheduler: !whole };
  const config = await save('cluster.json', JSON.stringify({ kind: 'KwokctlConfiguration', options }));
  await run([...cli, 'cluster', 'up', '--cluster', CLUSTER, '-f', config]);
  try {
    const state = requireState(CLUSTER);
    if (!whole) await stopDaemon(state.processes.run, 0);
    const kubeconfig = inWorkdir(state, 'kubeconfig');
    const kubectl = await findBinary('kubectl', {});
    return await work({
      kubeconfig,
      fakeNodes: (...args) => [...cli, ...args, '--kubeconfig', kubeconfig],
      kubectl: (...args) => [
        kubectl.path,
        ...args,
        '--kubeconfig',
        kubeconfig,
        '--cache-dir',
        inScratch('kubectl'),
      ],
      bare: (path, file) => [...peer('bare'), serverOf(state), inWorkdir(state, 'pki'), path, file],
    });
  } finally {
    await clusterDown(CLUSTER);
  }
}
