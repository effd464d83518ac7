import { existsSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, describe, expect, test } from 'vitest';
import { isRunning } from '../../src/cluster/components/daemon.js';
import { readState } from '../../src/cluster/state.js';
import { record, RecordingError } from '../../src/index.js';
import { omit } from '../../src/maps.js';
import { addAccount, adminUser, api, kubeconfigOf, select } from '../support/api.js';
import { command, fakeNodes, json, outcome, output, said } from '../support/cli.js';
import { useCluster } from '../support/cluster.js';
import { inHome, save, saveAll, saveFleet } from '../support/files.js';
import { startProxy } from '../support/proxy.js';
import { deployment, podSpec, schedulerConfig } from '../support/workloads.js';

useCluster(['controllers', 'scheduler', 'run']);
beforeAll(() => output('create --count 2 --cpu 4 --no-taint --wait'));

const PODS = '/api/v1/namespaces/default/pods';
const addPod = (name, spec, labels = { test: name }) =>
  api(PODS, 'POST', { metadata: { name, labels }, spec });
const stateOf = async (name) => (await api(`${PODS}/${name}`)).status;
const clear = () => api(`${PODS}?gracePeriodSeconds=0`, 'DELETE');

test('the figures of a command are those that the server has, and nothing is written', async () => {
  const methods = new Set();
  const { kubeconfig } = await startProxy(({ method, pass }) => methods.add(method) && pass());
  const file = saveAll('app.yaml', deployment('web', 3, podSpec('2')), {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: 'huge' },
    spec: podSpec('5'),
  });
  const script = `export KUBECONFIG=${process.env.KUBECONFIG}; kubectl apply -f ${file}; kubectl rollout status deploy/web; kubectl wait --for=condition=PodScheduled=false pod/huge`;
  const flags = ['--by', 'app', '-o', 'json', '--out', 'saved.json', '--expect', 'pods.pending == 0'];
  const { exitCode, stdout, stderr } = await command(['record', ...flags, '--', 'sh', '-ec', script], {
    kubeconfig,
  });

  const { metrics, pending, gaps } = JSON.parse(stdout);
  const hosts = new Set((await select('pods', 'app=web')).map(({ spec }) => spec.nodeName));
  expect(metrics).toMatchObject({
    pods: { created: 4, scheduled: 3, ready: 3, pending: 1 },
    scheduleSeconds: { count: 3, never: 1 },
    allocation: { cpu: { end: 6 / 8 } },
    nodes: { start: 2, end: 2, used: hosts.size },
    workloads: { 'default/web': { wanted: 3, minReady: 3, secondsBelow: 0 } },
    by: { app: { web: { pods: { created: 3, pending: 0 } } } },
  });
  expect([pending, gaps]).toEqual([[{ reason: 'Insufficient cpu', count: 1, first: 'default/huge' }], []]);
  expect([exitCode, [...methods]]).toEqual([3, ['GET']]);
  expect(stderr).toMatch(/deployment.apps\/web created.*Missed: pods.pending == 0 \(found 1\)/s);
  expect(readFileSync(inHome('saved.json'), 'utf8')).toBe(`${stdout}\n`);
  await api('/apis/apps/v1/namespaces/default/deployments/web', 'DELETE', {
    propagationPolicy: 'Background',
  });
  await expect.poll(async () => (await clear()).items).toEqual([]);
});

test('a wait is as long as it was made to be', async () => {
  let outside;
  const { metrics } = await record({
    selector: 'test=late',
    async during() {
      const began = performance.now();
      await addPod('late', podSpec('1', { schedulerName: 'nobody' }));
      await addPod('other', podSpec());
      await sleep(1000);
      await api(`${PODS}/late/binding`, 'POST', {
        metadata: { name: 'late' },
        target: { name: 'fake-node-000000' },
      });
      outside = (performance.now() - began) / 1000;
    },
  });
  expect(metrics.pods).toMatchObject({ created: 1, scheduled: 1 });
  // Either event may reach the watch a little late.
  expect(metrics.scheduleSeconds.max).toBeGreaterThan(0.5);
  expect(metrics.scheduleSeconds.max).toBeLessThan(outside + 0.5);
  await clear();
});

test('a watch that lags is waited for, and one that breaks is reported', async () => {
  let [isBroken, breakWatch] = [false, () => {}];
  const { kubeconfig } = await startProxy(async ({ url, response, pass, forward }) => {
    if (!/pods\?.*watch=true/.test(url)) return pass();
    if (isBroken) return void response.writeHead(503).end();
    const reply = await forward();
    response.writeHead(200).flushHeaders();
    breakWatch = () => response.destroy();
    response.on('close', () => reply.destroy());
    reply.on('data', (chunk) => setTimeout(() => response.write(chunk), 700)).on('error', () => {});
  });
  const lagging = await record({ kubeconfig, during: () => addPod('last', podSpec()) });
  expect([lagging.metrics.pods.created, lagging.gaps]).toEqual([1, []]);

  const broken = await record({
    kubeconfig,
    async during() {
      isBroken = true;
      breakWatch();
      await addPod('unseen', podSpec());
      await sleep(1200);
      isBroken = false;
    },
  });
  expect([broken.metrics.pods.created, broken.gaps[0].kind]).toEqual([1, 'Pod']);
  expect(broken.gaps[0].to - broken.gaps[0].from).toBeGreaterThan(1);
  await clear();
});

describe('the command', () => {
  test('that fails gives exit code 1, and the result all the same', async () => {
    const { exitCode, stdout } = await command([
      'record',
      '-o',
      'json',
      '--',
      'sh',
      '-c',
      'echo noise; exit 7',
      '--for',
    ]);
    expect([exitCode, JSON.parse(stdout).stopped]).toEqual([1, 'sh failed with exit code 7']);
    await expect(record({ command: ['false'] })).rejects.toSatisfy(
      (error) => error instanceof RecordingError && error.recordings.length === 1,
    );
  });

  test('reaches the context that was chosen, by a file that is then removed', async () => {
    const chosen = kubeconfigOf(adminUser());
    const kubeconfig = save('two.json', { ...chosen, 'current-context': 'elsewhere' });
    const lines = [];
    await record({
      kubeconfig,
      context: 'test',
      command: ['sh', '-c', 'kubectl get nodes -o name && echo $KUBECONFIG'],
      onOutput: (line) => lines.push(line),
    });
    expect([lines[0], existsSync(lines[2])]).toEqual(['node/fake-node-000000', false]);
  });

  test('ends with its children on Ctrl-C, which is also how a recording with no other end ends well', async () => {
    const [bounded, open] = [['--', 'sh', '-c', 'sleep 987 & echo child $!; wait'], []].map((rest) =>
      fakeNodes(['record', '-o', 'json', ...rest]),
    );
    const [heard] = await Promise.all([said(bounded, /child \d+/), said(open, /Recording/)]);
    for (const child of [bounded, open]) child.kill('SIGINT');
    const ends = (await Promise.all([bounded, open])).map(({ exitCode, stdout }) => [
      exitCode,
      JSON.parse(stdout).stopped,
    ]);
    expect(ends).toEqual([
      [130, 'interrupted'],
      [0, undefined],
    ]);
    expect(isRunning({ pid: Number(/child (\d+)/.exec(heard)[1]), args: ['987'] })).toBe(false);
  });
});

test('a user who may only see pods gets their figures, and no others', async () => {
  const token = await addAccount('viewer', [
    { apiGroups: [''], resources: ['pods'], verbs: ['list', 'watch'] },
  ]);
  const kubeconfig = save('viewer.json', kubeconfigOf({ token }));
  await api('/api/v1/namespaces/default/pods', 'POST', {
    metadata: { name: 'seen' },
    spec: { nodeName: 'none', containers: [{ name: 'c', image: 'i' }] },
  });
  await expect
    .poll(() => outcome('record --for 100ms -n default', { kubeconfig }))
    .toMatchObject({
      exitCode: 0,
      metrics: { pods: { pending: 0 }, nodes: { end: null }, allocation: {} },
      stderr: expect.stringContaining('may not list nodes'),
    });
});

describe('--scheduler-config', () => {
  const profile = (more) => schedulerConfig({ profiles: [{ schedulerName: 'mine', ...more }] });

  test.each([
    [profile({ plugins: { score: { enabled: [{ name: 'Imagined' }] } } }), '"Imagined" does not exist'],
    [schedulerConfig({ parallelsm: 2 }), 'unknown field "parallelsm"'],
  ])('that the scheduler rejects gives its message, and changes nothing', async (config, message) => {
    const before = readState('default');
    const { exitCode, stderr } = await command([
      'create',
      '--count',
      '9',
      '--scheduler-config',
      save('bad.json', config),
    ]);
    expect([exitCode, stderr]).toEqual([2, expect.stringContaining(message)]);
    expect([readState('default'), isRunning(before.processes['kube-scheduler'])]).toEqual([before, true]);
    expect((await api('/api/v1/nodes')).items).toHaveLength(2);
  });

  test('is refused on any other cluster', async () => {
    const { kubeconfig } = await startProxy(({ pass }) => pass());
    const { exitCode, stderr } = await command(
      ['record', '--scheduler-config', save('good.json', profile())],
      { kubeconfig },
    );
    expect([exitCode, stderr]).toEqual([2, expect.stringContaining('only the scheduler of a local cluster')]);
  });

  test("is taken from kwok's option too, with our connection, and restarts only the scheduler", async () => {
    save('theirs.json', { ...profile(), clientConnection: { kubeconfig: '/etc/kubernetes/scheduler.conf' } });
    const others = omit(readState('default').processes, ['kube-scheduler']);
    await output([
      'cluster',
      'up',
      '-f',
      save('kwok.json', { kind: 'KwokctlConfiguration', options: { kubeSchedulerConfig: 'theirs.json' } }),
    ]);
    await addPod('ordinary', podSpec());
    await json([
      'create',
      '--wait',
      '-f',
      saveFleet('picky', { pods: [{ name: 'pod', schedulerName: 'mine' }] }),
    ]);
    expect((await stateOf('ordinary')).conditions).toBeUndefined();
    expect(readState('default').processes).toMatchObject(others);
  });
});
