import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { SERVERS } from '../../src/cluster/components/components.js';
import { clusterFolder } from '../../src/cluster/paths.js';
import { containerName } from '../../src/cluster/runtime/addresses.js';
import { withRuntime } from '../../src/cluster/runtime/choice.js';
import { imageOf } from '../../src/cluster/runtime/containers.js';
import { Engine } from '../../src/cluster/runtime/engine.js';
import { kindConfigOf, nodeImageOf } from '../../src/cluster/runtime/kind/config.js';
import { chooseEngine } from '../../src/cluster/runtime/kind/program.js';
import { forTemporaryCluster } from '../../src/cluster/state.js';
import { command } from '../support/cli.js';
import { inHome, save } from '../support/files.js';

afterEach(() => void vi.unstubAllEnvs());

/** Leaves only these shell scripts on PATH. */
function onPath(folder, scripts) {
  for (const [name, script] of Object.entries(scripts))
    save(`${folder}/${name}`, `#!/bin/sh\n${script}`, 0o755);
  vi.stubEnv('PATH', inHome(folder));
}

const config = (options) => save('config.json', { kind: 'KwokctlConfiguration', options });

test('images are named as in kwok: a whole name, else a prefix and a version', () => {
  const images = (options) => SERVERS.map((server) => imageOf(server, options).image);
  expect(images({})).toEqual([
    'registry.k8s.io/etcd:3.5.21-0',
    'registry.k8s.io/kube-apiserver:v1.34.3',
    'registry.k8s.io/kube-controller-manager:v1.34.3',
    'registry.k8s.io/kube-scheduler:v1.34.3',
    'docker.io/prom/prometheus:v2.53.4',
  ]);
  expect(
    images({
      kubeImagePrefix: 'a/',
      kubeVersion: '1.30.1',
      kubeSchedulerImage: 'b',
      prometheusImagePrefix: 'c',
    }),
  ).toEqual([
    'a/etcd:3.5.21-0',
    'a/kube-apiserver:v1.30.1',
    'a/kube-controller-manager:v1.30.1',
    'b',
    'c/prometheus:v2.53.4',
  ]);
  expect(images({ kubeImagePrefix: 'a', etcdImagePrefix: 'b', etcdVersion: '3.6.1-1' })[0]).toBe(
    'b/etcd:3.6.1-1',
  );
});

test("kind's node image is named as in kwok, and is left to kind if nothing is said of it", () => {
  const options = [
    {},
    { kubeVersion: '1.36.1' },
    { kindNodeImagePrefix: 'a/' },
    { kindNodeImage: 'b', kubeVersion: '1.30.0' },
  ];
  expect(options.map(nodeImageOf)).toEqual([
    undefined,
    'docker.io/kindest/node:v1.36.1',
    'a/node:v1.34.3',
    'b',
  ]);
});

test('gates and APIs go to kind, and the real node never gets a grace period that it could miss', () => {
  const kwokctl = { kubeFeatureGates: 'A=true, B=False', kubeRuntimeConfig: 'x/v1beta1,y/v1=false' };
  const settings = { kwok: { nodeLeaseDurationSeconds: 5 }, kwokctl, componentsPatches: [] };
  const { featureGates, runtimeConfig, kubeadmConfigPatches } = kindConfigOf({ settings, ports: {} });
  expect([featureGates, runtimeConfig]).toEqual([
    { A: true, B: false },
    { 'x/v1beta1': 'true', 'y/v1': 'false' },
  ]);
  expect(JSON.parse(kubeadmConfigPatches[0]).controllerManager.extraArgs['node-monitor-grace-period']).toBe(
    '50s',
  );
});

test.each([
  [{ docker: '' }, 'the runtime is kind, which is not on PATH'],
  [{ kind: '' }, 'the runtime kind needs one of docker, nerdctl, podman on PATH'],
])('what kind lacks is named, and no cluster is left: %j', async (scripts, cause) => {
  onPath(`kind-${Object.keys(scripts)}`, scripts);
  expect(await command('cluster up --runtime kind')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining(cause),
  });
  expect(existsSync(clusterFolder('default'))).toBe(false);
});

test.each([
  ['Docker version 28.2.2', 'docker'],
  ['podman version 4.3.1', 'podman'],
])('for kind, a docker that says "%s" is %s', async (version, engine) => {
  onPath(`says-${engine}`, { docker: `echo ${version}`, podman: '' });
  expect(await chooseEngine({ runtime: 'kind' })).toBe(engine);
});

test('a temporary cluster takes no runtime that has a real node', () => {
  const options = [
    { runtime: 'kind-podman', kindNodeImage: 'a', kubeVersion: '1.33.4' },
    { runtime: 'podman' },
  ];
  expect(options.map(forTemporaryCluster)).toEqual([{ kubeVersion: '1.33.4' }, { runtime: 'podman' }]);
});

test.each([
  ['linux', 'x64', ['docker'], undefined],
  ['darwin', 'arm64', ['docker', 'micromamba'], undefined],
  ['darwin', 'arm64', ['podman', 'nerdctl'], 'podman'],
  ['darwin', 'x64', ['docker', 'podman', 'micromamba'], 'docker'],
  ['darwin', 'x64', [], undefined],
])('on %s/%s with %j the engine is %s', async (platform, arch, programs, runtime) => {
  onPath(programs.join('-') || 'none', Object.fromEntries(programs.map((name) => [name, ''])));
  const said = [];
  const options = { platform: { platform, arch }, onProgress: (line) => said.push(line) };
  expect((await withRuntime({ kwokctl: {}, componentsPatches: [] }, options)).kwokctl.runtime).toBe(runtime);
  expect(said).toEqual(runtime ? [expect.stringContaining(`runs in ${runtime}`)] : []);
});

test('on Apple Silicon, a version that conda-forge lacks runs in containers', async () => {
  onPath('newer', { docker: '', micromamba: '' });
  const given = { kwokctl: { kubeVersion: '1.36.1' }, componentsPatches: [] };
  const { kwokctl } = await withRuntime(given, { platform: { platform: 'darwin', arch: 'arm64' } });
  expect(kwokctl.runtime).toBe('docker');
});

test('fields of the other runtime are named', async () => {
  const kwokctl = { etcdImage: 'a', etcdBinary: '/b', kubectlBinary: '/c' };
  const said = [];
  for (const runtime of ['binary', 'docker'])
    await withRuntime(
      { kwokctl: { ...kwokctl, runtime }, componentsPatches: [] },
      { onWarning: (line) => said.push(line) },
    );
  expect(said).toEqual([
    expect.stringMatching(/not use etcdImage$/),
    expect.stringMatching(/not use etcdBinary$/),
  ]);
});

test.each([
  ['{"SecurityOptions":["name=seccomp","name=rootless"]}', '0:0'],
  ['{"host":{"security":{"rootless":true}}}', '0:0'],
  ['{"host":{"security":{"rootless":false}}}', '1234:99'],
])('with the info %s a container runs as %s', async (info, user) => {
  onPath('info', { docker: `echo '${info}'` });
  const spies = [
    vi.spyOn(process, 'getuid').mockReturnValue(1234),
    vi.spyOn(process, 'getgid').mockReturnValue(99),
  ];
  const found = await new Engine('docker').ownUser();
  for (const spy of spies) spy.mockRestore();
  expect(found).toBe(user);
});

test.each([
  [{}, 'the runtime is docker, which is not on PATH'],
  [
    { docker: 'echo "Cannot connect to the daemon" >&2; exit 1' },
    'docker info failed: Cannot connect to the daemon',
  ],
])('an engine that is missing or down is named, and no cluster is left: %j', async (scripts, cause) => {
  onPath(`engines-${Object.keys(scripts).length}`, scripts);
  expect(await command('cluster up --runtime docker')).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining(cause),
  });
  expect(existsSync(clusterFolder('default'))).toBe(false);
});

test.each([
  [{ runtime: 'kind', prometheusPort: 9090 }, /with the runtime kind: its servers listen inside the node/],
  [
    { runtime: 'kind', disableKubeScheduler: false, disableKubeControllerManager: true },
    /need the scheduler and the controller manager/,
  ],
  [{ runtime: 'kind', kubeAuthorization: false }, /needs RBAC/],
  [{ runtime: 'kind', kindNodeImage: '--privileged' }, /kindNodeImage: expected the name of an image/],
  [{ runtime: 'dokcer' }, /docker/],
  [{ securePort: false }, /no port without TLS/],
  [{ runtime: 'docker', etcdImage: '--privileged' }, /etcdImage: expected the name of an image/],
])('%j is refused', async (options, reason) => {
  expect(await command(['cluster', 'up', '-f', config(options)])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringMatching(reason),
  });
  expect(existsSync(clusterFolder('default'))).toBe(false);
});

test("a container's name is a host name, and differs between homes and between long names", () => {
  const nameOf = (cluster) => containerName(cluster, 'kube-controller-manager');
  const names = [nameOf('a'.repeat(63)), nameOf('a'.repeat(62))];
  vi.stubEnv('FAKE_NODES_HOME', dirname(inHome('other/home')));
  names.push(nameOf('a'.repeat(63)));
  expect(new Set(names).size).toBe(3);
  expect(names[0].length).toBeLessThanOrEqual(63);
});
