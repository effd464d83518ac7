import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { execa } from 'execa';
import getPort from 'get-port';
import { expect, onTestFinished, test } from 'vitest';
import { isRunning, stopDaemon } from '../../src/cluster/components/daemon.js';
import { readState } from '../../src/cluster/state.js';
import { fakeNodes, json, kubectl, outcome, output } from '../support/cli.js';
import { inHome, save } from '../support/files.js';

const kwokctl = (options, more = {}) =>
  save('kwokctl.json', { kind: 'KwokctlConfiguration', options, ...more });
const SMALL = { disableKubeScheduler: true, disableKubeControllerManager: true };
const processesOfThisHome = async () =>
  (await execa('ps', ['-eww', '-o', 'args'])).stdout.split('\n').filter((line) => line.includes(inHome()));

test("a cluster follows kwok's settings, keeps its objects over a stop, and leaves nothing behind", async () => {
  const own = save('.kube/config', '# mine');
  const [kubeApiserverPort, prometheusPort] = [
    await getPort({ port: 14_443 }),
    await getPort({ port: 14_090 }),
  ];
  save('work/notes.txt', 'mine');
  const config = kwokctl({
    ...{ kubeApiserverPort, prometheusPort, workdir: 'work', mode: 'StableFeatureGateAndAPI' },
    kubeFeatureGates: 'InPlacePodVerticalScaling=true',
    kubeRuntimeConfig: 'autoscaling/v2=false',
    kubeAuditPolicy: save('audit.json', {
      apiVersion: 'audit.k8s.io/v1',
      kind: 'Policy',
      rules: [{ level: 'Metadata', verbs: ['create'] }],
    }),
  });
  expect(await output(['cluster', 'up', '-f', config, '--no-scheduler'])).toContain(
    `127.0.0.1:${kubeApiserverPort}`,
  );
  const env = { KUBECONFIG: await output('cluster kubeconfig') };
  await output('create --local --count 3 --wait');

  expect(await kubectl('api-versions', { env })).not.toContain('autoscaling/v2');
  expect(await kubectl('get --raw /metrics', { env })).toMatch(
    /feature_enabled\{name="InPlacePodVerticalScaling".*\} 1/,
  );
  expect(await output('cluster logs audit')).toContain('fake-node-000000');
  for (const file of ['kubeconfig', ...readdirSync(inHome('work/pki')).map((name) => `pki/${name}`)])
    expect(statSync(inHome('work', file)).mode & 0o077, file).toBe(0);
  const scraped = async () => {
    const { data } = await (
      await fetch(`http://127.0.0.1:${prometheusPort}/api/v1/query?query=up==1`)
    ).json();
    return data.result.map(({ metric }) => metric.job).sort();
  };
  await expect
    .poll(scraped)
    .toEqual(['etcd', 'fake-nodes', 'kube-apiserver', 'kube-controller-manager', 'prometheus']);

  await output(['cluster', 'up', '--cluster', 'second', '-f', kwokctl(SMALL)]);
  expect((await json('status --cluster second')).fleets).toEqual([]);
  await output('cluster down --cluster second');

  await output('cluster stop');
  expect(await outcome('cluster status')).toMatchObject({ exitCode: 1, running: false });
  expect(await processesOfThisHome()).toEqual([]);
  expect((await json('status --local')).fleets).toMatchObject([{ nodes: 3, ready: 3 }]);

  await output('cluster down');
  expect(await processesOfThisHome()).toEqual([]);
  expect(readdirSync(inHome('work'))).toEqual(['notes.txt']);
  expect(readFileSync(own, 'utf8')).toBe('# mine');
});

test('a component that fails to start shows its log, and leaves no process', async () => {
  const config = kwokctl(SMALL, {
    componentsPatches: [{ name: 'kube-apiserver', extraArgs: [{ key: 'no-such-flag', value: '1' }] }],
  });
  expect(await fakeNodes(['cluster', 'up', '-f', config])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(/kube-apiserver failed to start.*unknown flag: --no-such-flag/s),
  });
  expect(await processesOfThisHome()).toEqual([]);
  expect(existsSync(inHome('.fake-nodes/clusters/default'))).toBe(false);
});

test('down does not signal a process that only has the id of one of its own', async () => {
  const bystander = execa('sleep', ['600'], { reject: false });
  onTestFinished(() => void bystander.kill());
  const processes = { etcd: { pid: bystander.pid, args: ['--data-dir=gone'] } };
  save('.fake-nodes/clusters/stale/cluster.json', {
    version: 1,
    name: 'stale',
    workdir: inHome('gone'),
    settings: { kwok: {}, kwokctl: {}, componentsPatches: [] },
    ports: {},
    processes,
  });
  expect(await output('cluster down --cluster stale')).toContain('is gone');
  expect(isRunning({ pid: bystander.pid, args: ['600'] })).toBe(true);
});

test('a cluster outlives a start that was killed, a stranger on the port of run, the loss of its API server, and the damaged files of others', async () => {
  const settings = { kwok: {}, kwokctl: SMALL, componentsPatches: [] };
  const workdir = inHome('.fake-nodes/clusters/cut');
  save('.fake-nodes/clusters/cut/cluster.json', {
    version: 1,
    name: 'cut',
    workdir,
    settings,
    ports: {},
    processes: {},
  });
  save('.fake-nodes/clusters/cut/pki/ca.key', '');
  await output('cluster up --cluster cut');

  const run = async () =>
    (await outcome('cluster status --cluster cut')).components.find(({ name }) => name === 'run');
  const { pid, port } = await run();
  await stopDaemon({ pid, args: ['run'] }, 0);
  const stranger = createServer((_, response) => response.end()).listen(port, '127.0.0.1');
  onTestFinished(() => void stranger.close());
  await once(stranger, 'listening');
  await output('cluster up --cluster cut');
  expect(await run()).toMatchObject({ running: true, port: expect.not.toBeOneOf([port]) });

  const before = await run();
  await stopDaemon(readState('cut').processes['kube-apiserver'], 0);
  await output('cluster up --cluster cut');
  expect(await run()).toMatchObject({ running: true, pid: expect.not.toBeOneOf([before.pid]) });

  onTestFinished(() => rmSync(inHome('.fake-nodes/clusters/a-broken'), { recursive: true }));
  for (const damage of ['null', '{"version":1}', '{"vers']) {
    save('.fake-nodes/clusters/a-broken/cluster.json', damage);
    await output('create --cluster cut --count 1 --wait');
    expect(await outcome('cluster status --cluster a-broken')).toMatchObject({
      exitCode: 2,
      stderr: expect.stringMatching(/^error: .* is damaged.*$/),
    });
  }
});

test("a stranger on the API server's port is named as the cause", async () => {
  const { processes, ports } = readState('cut');
  await stopDaemon(processes['kube-apiserver'], 0);
  const stranger = createServer().listen(ports['kube-apiserver'], '127.0.0.1');
  onTestFinished(() => void stranger.close());
  await once(stranger, 'listening');
  expect(await fakeNodes('cluster up --cluster cut')).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('another program has taken port'),
  });
});
