import fc from 'fast-check';
import { expect, test, onTestFinished, vi } from 'vitest';
import { systemClock } from '../../src/clock.js';
import { SHARED_ONLY_LABELS } from '../../src/fleet/labels.js';
import { connectTo } from '../../src/kube/http/connection.js';
import { defineFleet, internalsOf } from '../../src/library/fleet.js';
import { omit } from '../../src/maps.js';
import { writeFleet } from '../../src/write/write.js';
import { addRealNode, api, membersOf, names, nodeNames, requestCount, server } from '../support/api.js';
import { fakeNodes, json, kubectl, outcome, output } from '../support/cli.js';
import { useCluster } from '../support/cluster.js';
import { inProject, save, saveFleet } from '../support/files.js';
import { AWKWARD } from '../support/fleets.js';
import { startProxy } from '../support/proxy.js';

useCluster();

test('create makes what is missing, and delete removes it', async () => {
  const { stdout, stderr } = await fakeNodes('create --count 20');
  expect(stdout).toMatch(/^Fleet "fake": 20 created in .*\/s; latency p50/);
  expect(stderr).toContain(`Using context "fake-nodes-default" at ${server()}`);
  expect(stderr).toContain('nothing is keeping these nodes alive');

  expect(await outcome('status')).toMatchObject({
    fleets: [{ keptAlive: false }],
    stderr: expect.stringContaining('nothing acts as the kubelet of fleet "fake"'),
  });

  const number = expect.any(Number);
  expect(await outcome('create --count 30 --cpu 2')).toEqual({
    exitCode: 0,
    stderr: expect.stringContaining('left 20 objects different from the config'),
    ...{
      fleet: 'fake',
      created: 10,
      updated: 0,
      unchanged: 20,
      deleted: 0,
      failed: 0,
      skipped: 0,
      direct: 0,
      retries: 0,
      throttled: 0,
    },
    ...{
      seconds: number,
      perSecond: number,
      latencyMs: { p50: number, p90: number, p99: number, max: number },
      failures: [],
    },
  });
  const nodes = await membersOf('fake');
  expect(names(nodes)).toEqual(nodeNames('fake', 30));
  expect([nodes[0].status.capacity.cpu, nodes[29].status.capacity.cpu]).toEqual(['32', '2']);

  expect(await json('delete')).toMatchObject({ deleted: 30, unlisted: [], podsLeft: 0 });
  expect(await membersOf('fake')).toEqual([]);
  expect(await output('delete')).toContain('nothing to do');
});

test("the lease of a real node whose name starts like the fleet's does not count as its kubelet", async () => {
  const leases = '/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases';
  const renewTime = new Date().toISOString().replace('Z', '000Z');
  await api(leases, 'POST', {
    metadata: { name: 'twin-control-plane' },
    spec: { renewTime, leaseDurationSeconds: 3600 },
  });
  const { stderr } = await outcome('create --name twin --count 1');
  await output('delete --name twin');
  expect(stderr).toContain('nothing is keeping these nodes alive');
});

test('render through kubectl gives what create gives, in each format', async () => {
  const config = ['-f', inProject('test/fixtures/v1/fleet.yaml')];
  const contents = async () =>
    (await Promise.all(['nodes', 'configmaps', 'pods'].map((resource) => membersOf('kept', resource))))
      .flat()
      .map(({ metadata, spec, data, status }) => {
        delete metadata.annotations['kubectl.kubernetes.io/last-applied-configuration'];
        // What depends on the cluster and on the time is for create alone to add.
        const labels = omit(metadata.labels, Object.keys(SHARED_ONLY_LABELS));
        const reported = status?.capacity && [
          omit(status, ['conditions', 'nodeInfo']),
          status.conditions.map(({ type, status }) => type + status),
        ];
        return [metadata.name, labels, metadata.annotations, spec, data, reported];
      });
  await output(['create', ...config]);
  const created = await contents();
  expect(created).toHaveLength(8);
  // Here no controller manager gives these to the nodes that kubectl makes.
  for (const [, labels] of created) {
    for (const key of ['kubernetes.io/arch', 'kubernetes.io/os']) {
      expect(labels[`beta.${key}`]).toBe(labels[key]);
      delete labels[`beta.${key}`];
    }
  }
  for (const format of ['yaml', 'json', 'jsonl']) {
    expect(await json('delete --name kept')).toMatchObject({ deleted: 8 });
    await kubectl('apply -f -', { input: await output(['render', ...config, '-o', format]) });
    expect(await contents()).toEqual(created);
  }
  await output('delete --name kept');
  expect(await contents()).toEqual([]);
  expect((await api('/api/v1/namespaces/kept')).status.phase).toBe('Active');
});

test.each(['yaml', 'json'])('any string survives the trip through kubectl as %s', async (format) => {
  const texts = [
    ...AWKWARD,
    ...fc.sample(fc.oneof(fc.string({ unit: 'binary' }), fc.stringMatching(/^[\d_.eExXoObB+:-]{1,6}$/)), 600),
  ];
  const data = Object.fromEntries([
    ...texts.map((text, n) => [`k${n}`, text]),
    ...['no', 'y', '010', '1e3', '1.10', 'null'].map((key) => [key, key]),
  ]);
  const template = save('map.hbs', 'apiVersion: v1\nkind: ConfigMap\ndata: {{values.data}}');
  const config = saveFleet(format, { objects: [{ name: 'o', template, values: { data } }] });
  await kubectl('create -f -', { input: await output(['render', '-f', config, '-o', format]) });
  expect((await membersOf(format, 'configmaps'))[0].data).toEqual(data);
});

test('a mistake in a late object stops everything before the first write', async () => {
  const before = await requestCount('verb="POST"', 'resource="nodes"');
  const template = save(
    'late.hbs',
    'apiVersion: v1\nkind: Node\nspec:\n  providerID: p{{div 1 (sub index 40)}}',
  );
  expect(await outcome(`create --count 50 --template ${template}`)).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('late.hbs:4'),
  });
  const config = saveFleet('late', {
    nodes: [{ name: 'n' }],
    objects: [{ name: 'o', template: save('kind.hbs', 'apiVersion: v1\nkind: Configmap') }],
  });
  expect(await outcome(`create -f ${config}`)).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('Did you mean "ConfigMap"?'),
  });
  expect(await requestCount('verb="POST"', 'resource="nodes"')).toBe(before);
});

test('failures are grouped by cause, and the same refusal over and over stops the work', async () => {
  const template = save('typo.yaml', 'apiVersion: v1\nkind: Node\nspec: { unschedulabel: true }');
  const result = await outcome(`create --count 1000 --template ${template}`);
  expect(result).toMatchObject({
    exitCode: 1,
    created: 0,
    failures: [{ kind: 'Node', cause: expect.stringContaining('unschedulabel') }],
  });
  expect(result.failed).toBeLessThan(200);
  expect(result.failed + result.skipped).toBe(1000);
});

test('connections are reused and bounded, for deletes too', async () => {
  const proxy = await startProxy(({ pass }) => pass());
  await output('create --name reuse --count 200 --concurrency 4', proxy);
  expect(proxy.connections()).toBeLessThan(20);
  await output('delete --name reuse --concurrency 4', proxy);
  expect(proxy.connections()).toBeLessThan(100);
});

test('a large list comes compressed', async () => {
  await output('create --name zipped --count 200');
  const encodings = new Set();
  const proxy = await startProxy(async ({ response, forward }) => {
    const reply = await forward();
    encodings.add(reply.headers['content-encoding']);
    reply.pipe(response.writeHead(reply.statusCode, reply.headers));
  });
  expect((await json('status --name zipped', proxy)).fleets).toMatchObject([{ nodes: 200 }]);
  expect(encodings).toContain('gzip');
});

test("addresses that another fleet's nodes have are refused", async () => {
  const create = async (name, count, podCIDR) =>
    (await outcome(['create', '-f', saveFleet(name, { nodes: [{ name: 'n', count, podCIDR }] })])).stderr;
  expect(await create('one', 2, '10.9.0.0/16')).not.toContain('overlap');
  expect(await create('apart', 2, '10.9.2.0/23')).not.toContain('overlap');
  expect(await create('two', 5, '10.9.0.0/16')).toMatch(
    /of two-n-000003 with 10.9.3.0\/24 of apart-n-000001. .*--allow address-overlap$/,
  );
  expect(await membersOf('two')).toEqual([]);
  await output('create -f two.json --allow address-overlap');
});

test('a time-out says what is not ready, and why', async () => {
  await output('create --name stuck --count 1');
  await kubectl('cordon stuck-node-000000');
  const result = await outcome('create --name stuck --count 1 --pods 2 --wait --timeout 1s');
  expect(result).toMatchObject({
    exitCode: 1,
    created: 2,
    notReady: [
      { kind: 'Node', cause: 'it is cordoned' },
      { kind: 'Pod', count: 2, cause: 'Pending: not yet seen by a scheduler' },
    ],
  });
});

test("someone else's node with one of our names is a failure, and stays untouched", async () => {
  const theirs = await addRealNode('taken-node-000001');
  for (const command of ['create', 'apply']) {
    expect(await outcome(`${command} --name taken --count 3 --yes`)).toMatchObject({
      exitCode: 1,
      failed: 1,
      failures: [{ first: 'taken-node-000001', cause: expect.stringContaining('left untouched') }],
    });
  }
  expect(await json('delete --name taken')).toMatchObject({ deleted: 2 });
  expect(await api('/api/v1/nodes/taken-node-000001')).toEqual(theirs);
});

test('beside real nodes it names the DaemonSets that will follow, and needs --yes also through a tunnel on loopback', async () => {
  await addRealNode('real');
  for (const [name, tolerations] of [
    ['everywhere', [{ operator: 'Exists' }]],
    ['polite', []],
  ]) {
    const template = {
      metadata: { labels: { name } },
      spec: { tolerations, containers: [{ name, image: 'i' }] },
    };
    await api('/apis/apps/v1/namespaces/default/daemonsets', 'POST', {
      metadata: { name },
      spec: { selector: { matchLabels: { name } }, template },
    });
  }
  const { kubeconfig } = await startProxy(({ pass }) => pass());
  const refused = await outcome(`create --name beside --count 1 --kubeconfig ${kubeconfig}`);
  expect(refused).toMatchObject({
    exitCode: 2,
    stderr: expect.stringMatching(/real node.*: default\/everywhere\n.*--yes/s),
  });
  expect(await membersOf('beside')).toEqual([]);
  expect(await json(`create --name beside --count 1 --kubeconfig ${kubeconfig} --yes`)).toMatchObject({
    created: 1,
  });
});

test('the time that a user takes to answer is in no figure', async () => {
  const { built, config: kubelet } = internalsOf(
    await defineFleet({ name: 'asked', nodes: [{ name: 'n' }] }),
  );
  await addRealNode('real');
  const connect = connectTo({});
  onTestFinished(() => vi.restoreAllMocks());
  const answerAfterAnHour = () =>
    Boolean(vi.spyOn(systemClock, 'monotonic').mockImplementation(() => performance.now() + 3600_000));
  const { seconds, created } = await writeFleet(connect, built, {
    mode: 'create',
    kubelet,
    consent: { confirm: answerAfterAnHour },
  });
  expect([created, Math.floor(seconds / 3600), systemClock.monotonic.mock.calls.length > 0]).toEqual([
    1,
    0,
    true,
  ]);
});

test('a flag that chooses a cluster beats a variable that chooses another', async () => {
  const { kubeconfig } = await startProxy(({ pass }) => pass());
  const contextOf = async (args, env) =>
    /context "(.*?)"/.exec((await fakeNodes(`status ${args}`, { env })).stderr)?.[1];
  expect(await contextOf(`--kubeconfig ${kubeconfig}`, { FAKE_NODES_LOCAL: '1' })).toBe('test');
  expect(
    await contextOf('--cluster default', {
      FAKE_NODES_LOCAL: '0',
      FAKE_NODES_KUBECONFIG: kubeconfig,
      KUBECONFIG: kubeconfig,
    }),
  ).toBe('fake-nodes-default');
});

test('a server that is not Kubernetes is named as such', async () => {
  const proxy = await startProxy(({ response }) => response.end('{}'));
  for (const args of ['create --count 1', 'delete'])
    expect(await outcome(args, proxy)).toMatchObject({
      exitCode: 1,
      stderr: expect.stringMatching(/Is this a Kubernetes API server\?$/),
    });
});
