import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { execa } from 'execa';
import { findBinary } from '../../src/cluster/binaries/binaries.js';

/** conda-forge's etcd, so that the tests need no other source. Once it is in the cache, it is the default too. */
const OPTIONS = { etcdVersion: '3.4.16' };

/** Fetches the real programs once, into a cache that all test files share. */
export default async function setup() {
  process.env.FAKE_NODES_CACHE_DIR ||= resolve('node_modules/.cache/fake-nodes');
  for (const program of [
    'etcd',
    'kube-apiserver',
    'kube-controller-manager',
    'kube-scheduler',
    'prometheus',
  ] as const)
    await findBinary(program, OPTIONS, { onProgress: console.log });
  // From Node 22 on, this shortens each of the CLI's many starts.
  process.env.NODE_COMPILE_CACHE = resolve('node_modules/.cache/node');
  const kubectl = await findBinary('kubectl', OPTIONS, { onProgress: console.log });
  process.env.PATH = [dirname(kubectl.path), process.env.PATH].join(':');
}

/** Gives the program's folder. */
export async function installFromCondaForge(program, spec) {
  const prefix = join(process.env.FAKE_NODES_CACHE_DIR, program);
  const source = ['--override-channels', '--channel', 'conda-forge', spec];
  if (!existsSync(join(prefix, 'bin', program)))
    await execa('micromamba', ['create', '--yes', '--quiet', '--prefix', prefix, ...source]);
  return join(prefix, 'bin');
}
