// A cluster with the usual admission and no simulator, which the commands do not know for a local one.

import getPort from 'get-port';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { isRunning } from '../../src/cluster/components/daemon.js';
import { addRealNode, api, condition, membersOf } from '../support/api.js';
import { fakeNodes, json, output, said } from '../support/cli.js';
import { restartApiServer, useCluster } from '../support/cluster.js';
import { inHome, save, saveFleet } from '../support/files.js';
import { startProxy } from '../support/proxy.js';

useCluster(['controllers', 'scheduler'], {
  'kube-apiserver': { 'disable-admission-plugins': 'ResourceQuota' },
  'kube-controller-manager': { 'node-monitor-grace-period': '6s', 'node-monitor-period': '1s' },
});

const env = {};
beforeAll(() => {
  env.FAKE_NODES_HOME = inHome('elsewhere');
});

async function startRun(flags, more = {}) {
  const child = fakeNodes(`run --node-lease-duration-seconds 4 ${flags}`, { env: { ...env, ...more } });
  onTestFinished(async () => {
    child.kill('SIGKILL');
    await child;
  });
  await said(child, /Acting as/);
  return { child };
}

const readiness = async (fleet, resource) =>
  (await membersOf(fleet, resource)).map((object) => condition(object));
const podIPs = async (fleet) => (await membersOf(fleet, 'pods')).map(({ status }) => status.podIP);
const boundFleet = (name, nodes, pods, group = {}) =>
  saveFleet(name, {
    nodes: [{ name: 'n', count: nodes, ...group }],
    pods: [{ name: 'p', count: pods, placement: 'spread' }],
  });

test('a script with --keep-alive returns, and its delete leaves no object and no process', async () => {
  const config = save('lease.json', { kind: 'KwokConfiguration', options: { nodeLeaseDurationSeconds: 4 } });
  const { stdout, stderr, exitCode } = await fakeNodes(
    `create --count 20 --pods 60 --keep-alive --wait -f ${config}`,
    { env },
  );
  expect({ exitCode, stdout }, stderr).toEqual({
    exitCode: 0,
    stdout: expect.stringContaining('Ready after'),
  });
  expect((await membersOf('fake', 'pods')).map(({ status }) => status.phase)).toEqual(
    Array(60).fill('Running'),
  );
  const daemon = { pid: Number(/Process (\d+)/.exec(stderr)[1]), args: ['--until-deleted'] };
  expect(isRunning(daemon)).toBe(true);

  expect(await json('delete', { env })).toMatchObject({ deleted: 80 });
  expect(isRunning(daemon)).toBe(false);
  for (const resource of ['nodes', 'pods', 'coordination.k8s.io/v1/leases'])
    expect(await membersOf('fake', resource)).toEqual([]);
});

test('after kill -9 and an outage, fake nodes and pods are revived with their addresses, and a real node is not', async () => {
  await addRealNode('real', { conditions: [{ type: 'Ready', status: 'True' }] });
  const { child } = await startRun('--cidr 10.9.0.0/27');
  await output(['create', '-f', boundFleet('back', 4, 15), '--wait', '--yes'], { env });
  const addresses = await podIPs('back');
  await output('fail --node back-n-000003 --detect 0s', { env });
  await expect
    .poll(async () => (await readiness('back', 'pods')).filter((ready) => ready === 'False'))
    .toHaveLength(3);
  child.kill('SIGKILL');
  await expect.poll(() => readiness('back')).toEqual(Array(4).fill('Unknown'));
  await expect.poll(() => readiness('back', 'pods')).toEqual(Array(15).fill('False'));

  expect(await fakeNodes('run --manage-all-nodes', { env })).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('only for a local cluster that has no real node'),
  });
  await startRun(
    `--cidr 10.9.0.0/27 -f ${save('all.json', { kind: 'KwokConfiguration', options: { manageAllNodes: true } })}`,
  );
  await expect.poll(() => readiness('back')).toEqual(['True', 'True', 'True', 'Unknown']);
  await output('recover', { env });
  await output(['create', '-f', boundFleet('back', 4, 30), '--wait'], { env });
  await expect.poll(() => readiness('back', 'pods')).toEqual(Array(30).fill('True'));
  expect((await podIPs('back')).slice(0, 15)).toEqual(addresses);
  expect(new Set(await podIPs('back')).size).toBe(30);
  expect(condition(await api('/api/v1/nodes/real'))).toBe('Unknown');
  await output('delete --name back', { env });
});

test("a full range is reported, and a deleted pod's address is used again", async () => {
  const { child } = await startRun('--name full');
  const warned = said(child, /range 10.8.0.0\/30 is full: 1 pod/);
  await output(
    ['create', '-f', boundFleet('full', 1, 3, { podCIDR: '10.8.0.0/24', podCIDRPrefix: { ipv4: 30 } })],
    { env },
  );
  await warned;
  const running = (await membersOf('full', 'pods')).find(({ status }) => status.podIP);
  await api(`/api/v1/namespaces/default/pods/${running.metadata.name}`, 'DELETE');
  await expect.poll(async () => (await podIPs('full')).sort()).toEqual(['10.8.0.1', '10.8.0.2']);
});

test("kwok's settings hold: a bare node is filled in, and disregarded or stray pods are left alone", async () => {
  const options = {
    nodeIP: '198.18.0.9',
    manageNodesWithLabelSelector: 'pool=kwok',
    disregardStatusWithLabelSelector: 'status=custom',
  };
  const port = await getPort({ host: '127.0.0.1' });
  const { child } = await startRun(
    `-f ${save('kwok.json', { kind: 'KwokConfiguration', options })} --metrics-port ${port}`,
  );
  const warned = said(child, /1 pod left Pending .* tolerating every taint/);
  await api('/api/v1/nodes', 'POST', {
    metadata: { name: 'bare', labels: { pool: 'kwok' }, annotations: { 'kwok.x-k8s.io/node': 'fake' } },
    spec: { taints: [{ key: 'kwok.x-k8s.io/node', value: 'fake', effect: 'NoSchedule' }] },
  });
  const pods = '/api/v1/namespaces/default/pods';
  for (const [name, labels, tolerations] of [
    ['custom', { status: 'custom' }, []],
    ['stray', {}, [{ operator: 'Exists' }]],
    ['plain', {}, []],
  ])
    await api(pods, 'POST', {
      metadata: { name, labels },
      spec: { nodeName: 'bare', tolerations, containers: [{ name, image: 'i' }] },
    });

  await expect
    .poll(() => api(`${pods}/plain`))
    .toMatchObject({ status: { phase: 'Running', hostIP: '198.18.0.9' } });
  await expect
    .poll(() => api('/api/v1/nodes/bare'))
    .toMatchObject({
      spec: { taints: [{ key: 'kwok.x-k8s.io/node' }] },
      status: { allocatable: { cpu: '32' } },
    });
  await expect
    .poll(
      async () =>
        (await api('/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/bare')).spec
          .leaseDurationSeconds,
    )
    .toBe(4);
  await warned;
  for (const name of ['custom', 'stray']) expect((await api(`${pods}/${name}`)).status.phase).toBe('Pending');
  expect(await (await fetch(`http://127.0.0.1:${port}/metrics`)).text()).toContain('fake_nodes_pods_stray 1');
  child.kill('SIGINT');
  expect((await child).exitCode).toBe(130);
});

test('the watch survives early closes, cut lines, 410s and a restart of the API server', async () => {
  const endings = ['', '{"type":"ADDED","obj', '{"type":"ERROR","object":{"code":410}}\n'];
  const proxy = await startProxy(({ url, response, pass }) =>
    url.includes('watch=true') && endings.length > 0 ? response.end(endings.shift()) : pass(),
  );
  await startRun('--name watched', proxy.env);
  await output(['create', '-f', boundFleet('watched', 1, 1), '--wait'], { env });
  await restartApiServer();
  await output(['create', '-f', boundFleet('watched', 1, 2), '--wait'], { env });
  await expect.poll(() => readiness('watched', 'pods')).toEqual(['True', 'True']);
  expect(endings).toEqual([]);
});

test('a run that lasts as long as its nodes outlives refused watches, and says why it ends', async () => {
  let refusals = 0;
  const proxy = await startProxy(({ url, response, pass }) =>
    url.includes('pods?') && url.includes('watch=true') && refusals++ < 1
      ? response.writeHead(401).end()
      : pass(),
  );
  const { child } = await startRun('--name brief --until-deleted', proxy.env);
  await output(['create', '-f', boundFleet('brief', 1, 1), '--wait'], { env });
  await output('delete --name brief', { env });
  expect(await child).toMatchObject({
    exitCode: 0,
    stderr: expect.stringMatching(/refused the credentials.*Ending, because the nodes are gone\.$/s),
  });
});

test('leases are renewed, which alone keeps nodes Ready past the grace period, until a node is failed', async () => {
  await startRun('--name beat');
  await output('create --name beat --count 3 --wait', { env });
  const leases = () => membersOf('beat', 'coordination.k8s.io/v1/leases');
  const renewals = async () => (await leases()).map(({ spec }) => Date.parse(spec.renewTime));
  await expect.poll(renewals).toHaveLength(3);
  await output('fail --node beat-node-000002', { env });
  const [start, before] = [Date.now(), await membersOf('beat')];

  const [seen, ofFailed] = [new Set(), new Set()];
  const sinceStart = async () => {
    const times = await renewals();
    seen.add(times[1]);
    ofFailed.add(times[2]);
    return Math.min(times[0], times[1]) - start;
  };
  await expect.poll(sinceStart).toBeGreaterThan(8000);
  expect(seen.size).toBeGreaterThan(3);
  // One renewal may have been under way.
  expect(ofFailed.size).toBeLessThanOrEqual(2);
  // Had a node lapsed and been revived, its status would have been written.
  expect((await membersOf('beat')).slice(0, 2)).toEqual(before.slice(0, 2));
  expect((await json('status --name beat', { env })).fleets).toMatchObject([{ keptAlive: true }]);
});
