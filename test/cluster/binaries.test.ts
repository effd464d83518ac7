import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { execa } from 'execa';
import { beforeEach, expect, test, vi } from 'vitest';
import { findBinary } from '../../src/cluster/binaries/binaries.js';
import { sourcesOf } from '../../src/cluster/binaries/sources.js';
import { gateForEtcd } from '../../src/cluster/versions.js';
import { inHome, save } from '../support/files.js';
import { listen } from '../support/proxy.js';

const LINUX = { platform: 'linux', arch: 'x64' };
const PROGRAM = '#!/bin/sh\necho real';

beforeEach(({ task }) => void vi.stubEnv('FAKE_NODES_CACHE_DIR', inHome(task.id)));

async function startMirror(files) {
  const asked = [];
  const port = await listen(
    createServer(({ url }, response) => {
      asked.push(url);
      response.writeHead(url in files ? 200 : 404).end(files[url]);
    }),
  );
  return { url: `http://127.0.0.1:${port}`, asked };
}

test('a download is checked, can be run, and then comes from the cache', async () => {
  const { url, asked } = await startMirror({
    '/kubectl': PROGRAM,
    '/kubectl.sha256': hash('sha256', PROGRAM),
  });
  const { path } = await findBinary('kubectl', { kubeBinaryPrefix: url });
  expect((await execa(path)).stdout).toBe('real');
  expect((await findBinary('kubectl', { kubeBinaryPrefix: url })).path).toBe(path);
  expect(asked).toEqual(['/kubectl.sha256', '/kubectl']);
});

test('a wrong or missing sum is refused, and nothing is kept', async () => {
  const files = { '/kubectl': 'tampered' };
  const { url } = await startMirror(files);
  await expect(findBinary('kubectl', { kubeBinaryPrefix: url })).rejects.toThrow('answered 404');
  files['/kubectl.sha256'] = hash('sha256', PROGRAM);
  await expect(findBinary('kubectl', { kubeBinaryPrefix: url })).rejects.toThrow('is published');
  files['/kubectl'] = PROGRAM;
  expect(readFileSync((await findBinary('kubectl', { kubeBinaryPrefix: url })).path, 'utf8')).toBe(PROGRAM);
});

test("etcd is taken out of its release's archive, however kwok's settings name it", async () => {
  save('release/etcd', PROGRAM, 0o755);
  const { stdout: archive } = await execa('tar', ['-cz', '-C', inHome(), 'release'], {
    encoding: 'buffer',
    stripFinalNewline: false,
  });
  const name = 'etcd-v3.5.0-linux-amd64.tar.gz';
  const { url } = await startMirror({
    [`/${name}`]: archive,
    '/SHA256SUMS': `${'0'.repeat(64)}  other.zip\n${hash('sha256', archive)}  ${name}\n`,
  });
  for (const options of [
    { etcdBinaryPrefix: url, etcdVersion: '3.5.0-0' },
    { etcdBinary: `${url}/${name}#etcd` },
    { etcdBinary: `${save(name, Buffer.from(archive))}#etcd` },
  ]) {
    vi.stubEnv('FAKE_NODES_CACHE_DIR', inHome(hash('sha256', JSON.stringify(options))));
    const { path } = await findBinary('etcd', options, { platform: LINUX });
    expect((await execa(path)).stdout).toBe('real');
  }
});

test("of etcd the newer release comes first, and what conda-forge's lacks is known", () => {
  const versions = sourcesOf('etcd', {}, LINUX).map(({ version }) => version);
  const needsGate = (etcdVersion) => gateForEtcd({ etcdVersion, kubeVersion: '1.34.3' }) !== undefined;
  expect([...versions, '3.4.31', '3.5.12', '3.6.0'].map(needsGate)).toEqual([
    false,
    true,
    false,
    true,
    false,
  ]);
});

test('conda-forge comes before the official release', () => {
  expect(sourcesOf('kube-apiserver', {}, LINUX)).toMatchObject([
    { type: 'conda', package: 'kubernetes-server' },
    { url: 'https://dl.k8s.io/release/v1.34.3/bin/linux/amd64/kube-apiserver' },
  ]);
});

test('a platform with no source is told what to do', async () => {
  await expect(findBinary('etcd', {}, { platform: { platform: 'win32', arch: 'x64' } })).rejects.toThrow(
    /no etcd for win32.*kind/s,
  );
});
