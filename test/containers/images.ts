// Gives the tests a Podman with a store of its own, and images that need no registry.
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import which from 'which';
import { findBinary } from '../../src/cluster/binaries/binaries.js';

export const ENGINE = process.env.TEST_ENGINE ?? 'podman';
export const BASE_IMAGE = 'localhost/test/node:base';

/** A KwokctlConfiguration's options for these images, in each of the ways to name one. */
export const IMAGES = {
  runtime: ENGINE,
  kubeImagePrefix: 'localhost/test',
  etcdVersion: '3.4.16-0',
  kubeSchedulerImage: 'localhost/own/scheduler:latest',
  prometheusImagePrefix: 'localhost/watch',
  prometheusVersion: 'v2.34.0',
};

export default async function setup() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'fake-nodes-podman-')));
  const save = (name, text) => (writeFileSync(join(folder, name), text), join(folder, name));
  process.env.CONTAINERS_CONF = save(
    'containers.conf',
    `[containers]\ndefault_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]
[engine]\nruntime = "runc"\ntmp_dir = "${folder}/tmp"
[network]\nnetwork_config_dir = "${folder}/networks"\n`,
  );
  process.env.CONTAINERS_STORAGE_CONF = save(
    'storage.conf',
    `[storage]\ndriver = "overlay"\ngraphroot = "${folder}/images"\nrunroot = "${folder}/run"\n`,
  );

  const root = join(folder, 'root');
  for (const [program, path, image] of [
    ['etcd', 'usr/local/bin', 'test/etcd:3.4.16-0'],
    ['kube-apiserver', 'usr/local/bin', 'test/kube-apiserver:v1.34.3'],
    ['kube-controller-manager', 'usr/local/bin', 'test/kube-controller-manager:v1.34.3'],
    ['kube-scheduler', 'usr/local/bin', 'own/scheduler:latest'],
    ['prometheus', 'bin', 'watch/prometheus:v2.34.0'],
  ]) {
    await addProgram((await findBinary(program, { etcdVersion: '3.4.16' })).path, root, `${path}/${program}`);
    await importImage(root, `localhost/${image}`);
  }
  await importBase(root);

  return async () => {
    await execa('podman', ['rm', '--all', '--force', '--time=0']);
    await execa('podman', ['rmi', '--all', '--force']);
    rmSync(folder, { recursive: true, force: true });
  };
}

/** This machine's Node and npm, which reach the registry as they do here. */
async function importBase(root) {
  await addProgram(process.execPath, root, 'usr/local/bin/node');
  // Part of any C library. The build's native code needs it, though Node does not.
  const libc = (await librariesOf(process.execPath)).find((library) => library.endsWith('/libc.so.6'));
  const librt = join(dirname(libc), 'librt.so.1');
  await addProgram(librt, root, librt);
  for (const tool of ['sh', 'mv', 'rm']) await addProgram(which.sync(tool), root, `bin/${tool}`);
  await addProgram(which.sync('env'), root, 'usr/bin/env');
  cpSync(join(realpathSync(which.sync('npm')), '../..'), join(root, 'usr/local/lib/node_modules/npm'), {
    recursive: true,
  });
  symlinkSync('../lib/node_modules/npm/bin/npm-cli.js', join(root, 'usr/local/bin/npm'));
  mkdirSync(join(root, 'tmp'));
  const authorities = process.env.NODE_EXTRA_CA_CERTS;
  if (authorities) cpSync(authorities, join(root, 'authorities.pem'), { dereference: true });
  await importImage(root, BASE_IMAGE, [
    'PATH=/usr/local/bin:/usr/bin:/bin',
    `npm_config_registry=${(await execa('npm', ['config', 'get', 'registry'])).stdout}`,
    ...(authorities ? ['NODE_EXTRA_CA_CERTS=/authorities.pem'] : []),
  ]);
}

/** Those that it links to, and their loader, which `ldd` names only for a program that has some. */
async function librariesOf(program) {
  return (await execa('ldd', [program, '/bin/sh'], { reject: false })).stdout.match(/\/\S+(?= \()/g) ?? [];
}

export async function addProgram(source, root, path) {
  const libraries = await librariesOf(source);
  for (const [from, to] of [[source, path], ...libraries.map((library) => [library, library])]) {
    mkdirSync(dirname(join(root, to)), { recursive: true });
    if (!existsSync(join(root, to))) cpSync(from, join(root, to), { dereference: true });
  }
}

export async function importImage(root, image, variables = [], entrypoint = undefined) {
  await execa('tar', ['-cf', `${root}.tar`, '-C', root, '.']);
  await execa(ENGINE, [
    'import',
    ...variables.map((variable) => `--change=ENV ${variable}`),
    ...(entrypoint ? [`--change=ENTRYPOINT ["${entrypoint}"]`] : []),
    `${root}.tar`,
    image,
  ]);
  for (const path of [root, `${root}.tar`]) rmSync(path, { recursive: true });
}
