import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { findBinary } from '../src/cluster/binaries.js';
import { clusterDown, clusterUp } from '../src/cluster/cluster.js';
import { stopDaemon } from '../src/cluster/daemon.js';
import { inWorkdir, serverOf } from '../src/cluster/state.js';
import { emptyConfig } from '../src/config/load.js';
import { packageFile } from '../src/package-files.js';

export const CLI = [process.execPath, packageFile('dist', 'bin', 'fake-nodes.js')];

export function peer(name: string): string[] {
  return [process.execPath, join(import.meta.dirname, 'peers', `${name}.js`)];
}

export async function run([command = '', ...args]: string[]): Promise<string> {
  return (await execa(command, args, { maxBuffer: 2 ** 30 })).stdout;
}

const scratch = await mkdtemp(join(tmpdir(), 'fake-nodes-bench-'));

export async function save(name: string, text: string): Promise<string> {
  await writeFile(join(scratch, name), text);
  return join(scratch, name);
}

export async function renderNodes(count: number, format: string): Promise<string> {
  return save(`nodes.${format}`, await run([...CLI, 'render', `--count=${count}`, `--output=${format}`]));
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

const NAME = 'npm-run-bench';

/** Gives `work` a fresh cluster: etcd and the API server alone, or with `whole` all that `cluster up` starts. */
export async function onFreshCluster<T>(work: (testbed: Testbed) => Promise<T>, whole = false): Promise<T> {
  await clusterDown(NAME);
  const kwokctl = { disableKubeControllerManager: !whole, disableKubeScheduler: !whole };
  const state = await clusterUp(NAME, { ...emptyConfig(), kwokctl });
  try {
    if (!whole) await stopDaemon(state.processes.run, 0);
    const kubeconfig = inWorkdir(state, 'kubeconfig');
    const kubectl = await findBinary('kubectl', {});
    return await work({
      kubeconfig,
      fakeNodes: (...args) => [...CLI, ...args, '--kubeconfig', kubeconfig],
      kubectl: (...args) => [
        kubectl.path,
        ...args,
        '--kubeconfig',
        kubeconfig,
        '--cache-dir',
        join(scratch, 'kubectl'),
      ],
      bare: (path, file) => [...peer('bare'), serverOf(state), inWorkdir(state, 'pki'), path, file],
    });
  } finally {
    await clusterDown(NAME);
  }
}
