import { readFileSync } from 'node:fs';
import { KubeConfig } from '@kubernetes/client-node';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import {
  record,
  applyFleet,
  benchmark,
  cloneCluster,
  ClusterError,
  createFleet,
  defineFleet,
  deleteFleet,
  failNodes,
  fleetStatus,
  IncompleteError,
  loadFleet,
  recoverNodes,
  simulate,
} from '../../src/index.js';
import { addAccount, api, kubeconfigOf, membersOf } from '../support/api.js';
import { json, kubectl, outcome } from '../support/cli.js';
import { useCluster } from '../support/cluster.js';
import { inHome, inProject, save, saveFleet } from '../support/files.js';

useCluster();

test('a fleet is created, simulated, resized, measured and deleted', async () => {
  const definition = {
    name: 'lib',
    nodes: [{ name: 'n', count: 5 }],
    pods: [{ name: 'p', count: 5, placement: 'spread' }],
  };
  const fleet = await defineFleet(definition);
  const stopper = new AbortController();
  const simulation = simulate({ signal: stopper.signal });
  const progress = [];
  expect(
    await createFleet(fleet, {
      wait: true,
      onProgress: ({ done, total }) => progress.push(`${done}/${total}`),
    }),
  ).toMatchObject({ created: 10, readySeconds: expect.any(Number) });
  expect([progress.length, progress.at(-1)]).toEqual([fleet.size, '10/10']);
  stopper.abort();
  await simulation;

  expect(await applyFleet(await defineFleet(definition, { pods: 1 }))).toMatchObject({ deleted: 4 });
  expect((await benchmark(fleet, { concurrency: [1, 2], repeat: 1, warmUp: 0 })).points).toHaveLength(2);
  expect(await deleteFleet('lib')).toMatchObject({ deleted: 6 });
});

test('an abort rejects, with what did happen', async () => {
  const stopper = new AbortController();
  const options = {
    concurrency: 2,
    signal: stopper.signal,
    onProgress: ({ done }) => done === 10 && stopper.abort(),
  };
  const error = await createFleet(await defineFleet({ name: 'cut' }, { count: 500 }), options).catch(
    (thrown) => thrown,
  );
  expect(error).toBeInstanceOf(IncompleteError);
  expect(error).toBeInstanceOf(ClusterError);
  expect(error.summary).toMatchObject({ created: (await membersOf('cut')).length, stopped: 'interrupted' });
});

const bound = (pods = 1) => ({
  nodes: [{ name: 'n', count: 2 }],
  pods: [{ name: 'p', count: pods, placement: 'spread' }],
});
const phases = async (fleet) => (await membersOf(fleet, 'pods')).map(({ status }) => status.phase);

function simulateUntilFinished(options) {
  const stopper = new AbortController();
  const simulation = simulate({ ...options, signal: stopper.signal });
  onTestFinished(() => {
    stopper.abort();
    return simulation;
  });
}

test("simulate keeps to its config's fleet, and takes rules inline", async () => {
  const config = saveFleet('mine', bound());
  await createFleet(await defineFleet({ name: 'other', ...bound() }));
  simulateUntilFinished({ config, lifecycle: { rules: [{ failure: { share: '100%' }, runTime: '0s' }] } });
  await createFleet(await loadFleet(config));
  await expect.poll(() => phases('mine')).toEqual(['Failed']);
  expect(await phases('other')).toEqual(['Pending']);
});

test('finished pods give their addresses back', async () => {
  simulateUntilFinished({ fleet: 'small', lifecycle: { rules: [{ runTime: '0s' }] } });
  const nodes = [{ name: 'n', podCIDR: '10.8.0.0/24', podCIDRPrefix: { ipv4: 30 } }];
  await createFleet(await defineFleet({ name: 'small', ...bound(7), nodes }));
  await expect.poll(() => phases('small')).toEqual(Array(7).fill('Succeeded'));
});

test('lifecycle rules that came with a fleet, and that nothing takes, are warned of', async () => {
  const rules = { apiVersion: 'fake-nodes/v1alpha1', kind: 'PodLifecycle', spec: { rules: [] } };
  const warnings = [];
  const fleet = await loadFleet([saveFleet('ruled', bound()), save('rules.json', rules)]);
  await createFleet(fleet, { onWarning: (message) => warnings.push(message) });
  expect(warnings).toEqual([
    expect.stringContaining('nothing is keeping'),
    expect.stringContaining('PodLifecycle'),
  ]);
});

test('a user who may only list in one namespace can wait for a fleet there, and delete it', async () => {
  await createFleet(await defineFleet({ name: 'host', nodes: [{ name: 'n' }] }));
  simulateUntilFinished({ fleet: 'host', lifecycle: { rules: [{ startDelay: '1s' }] } });
  const template = save(
    'pod.hbs',
    'apiVersion: v1\nkind: Pod\nspec: { nodeName: {{values.node}}, containers: [{ name: c, image: i }] }',
  );
  const fleet = await defineFleet({
    name: 'tenant',
    pods: [
      {
        name: 'p',
        count: 2,
        template,
        namespace: '{{values.team}}',
        values: { team: 'team', node: 'host-n-000000' },
      },
    ],
  });
  await kubectl('create namespace team');
  await kubectl('create serviceaccount default -n team');
  await kubectl('create role pods -n team --verb=get,list,create,delete --resource=pods');
  await kubectl('create rolebinding pods -n team --role=pods --user=eve');
  await createFleet(fleet, { as: 'eve', wait: true });
  expect(await phases('tenant')).toEqual(['Running', 'Running']);
  expect(await deleteFleet(fleet, { as: 'eve' })).toMatchObject({ deleted: 2 });
  expect(await phases('tenant')).toEqual([]);
  expect(await deleteFleet(fleet, { as: 'eve' })).toMatchObject({ deleted: 0 });
});

test("deleteFleet rejects when it may not look for the fleet's own pods", async () => {
  const fleet = await defineFleet({ name: 'hidden', ...bound() });
  await createFleet(fleet);
  const token = await addAccount('nodes-only', [{ apiGroups: [''], resources: ['nodes'], verbs: ['*'] }]);
  await expect(
    deleteFleet(fleet, { kubeconfig: save('nodes-only.json', kubeconfigOf({ token })) }),
  ).rejects.toMatchObject({
    message: expect.stringContaining('may not list pods'),
    summary: { deleted: 2 },
  });
});

test('the twins of status, fail, recover and clone give what the commands give', async () => {
  await createFleet(
    await defineFleet({ name: 'twin', nodes: [{ name: 'twin', count: 10, zones: ['a', 'b'] }] }),
  );
  const { nodes } = await failNodes({ fleet: 'twin', zone: 'a', percent: 40, seed: 3 });
  expect(await fleetStatus({ fleet: 'twin' })).toEqual(await json('status --name twin'));
  expect(await recoverNodes({ node: nodes })).toMatchObject({ updated: 2 });
  expect((await json('fail --name twin --zone a --percent 40 --seed 3')).nodes).toEqual(nodes);
  const copy = await defineFleet(await cloneCluster());
  expect([copy.name, copy.size]).toEqual(['clone', (await api('/api/v1/nodes')).items.length]);
});

test('a wait for replacements that never come rejects, with what did happen', async () => {
  await createFleet(await defineFleet({ name: 'lost', nodes: [{ name: 'n' }] }));
  const ownerReferences = [
    { apiVersion: 'apps/v1', kind: 'ReplicaSet', name: 'r', uid: 'u', controller: true },
  ];
  await api('/api/v1/namespaces/default/pods', 'POST', {
    metadata: { name: 'owned', ownerReferences },
    spec: { nodeName: 'lost-n-000000', containers: [{ name: 'c', image: 'i' }] },
  });
  await expect(failNodes({ node: 'lost-n-000000', wait: true, timeoutMs: 200 })).rejects.toMatchObject({
    name: 'IncompleteError',
    summary: { updated: 1, pods: { displaced: 1, replaced: 0, waiting: 1 } },
  });
});

test('a program that uses it prints nothing, and ends by itself', async () => {
  const script = `import { createFleet, defineFleet, deleteFleet, simulate } from 'fake-nodes';
    const stopper = new AbortController(), simulation = simulate({ fleet: 'quiet', signal: stopper.signal });
    const fleet = await defineFleet({ name: 'quiet', nodes: [{ name: 'n' }], pods: [{ name: 'p', placement: 'spread' }] });
    await createFleet(fleet, { wait: true });
    stopper.abort();
    await simulation;
    await deleteFleet(fleet);
    setTimeout(() => process.exit(9), 2000).unref();`;
  expect(
    (await execa(process.execPath, ['--input-type=module', '-e', script], { cwd: inProject(), all: true }))
      .all,
  ).toBe('');
});

test('the load-test example runs', async () => {
  const { stdout } = await execa(process.execPath, [inProject('examples/load-test.js'), '5', '15']);
  expect(stdout).toMatch(/^5 nodes: 15 objects added.*\n15 nodes: 30 objects added/);
});

test('fail says when nothing will end the outage, when it changes nothing, and how to undo just itself', async () => {
  expect((await outcome('fail --name lost --percent 100')).stderr).toContain('down already');
  await createFleet(await defineFleet({ name: 'alone', nodes: [{ name: 'n' }] }));
  expect((await outcome('fail --name alone --count 1 --for 1s')).stderr).toContain(
    'only once "fake-nodes run" is started',
  );
  await recoverNodes({ fleet: 'lost' });
  expect((await outcome('fail --name lost --count 1 --wait --timeout 100ms')).stderr).toMatch(
    /fake-nodes recover --name lost$/,
  );
});

test('a KubeConfig of client-node stands for a kubeconfig, for a command of the user too', async () => {
  const kubeconfig = new KubeConfig();
  kubeconfig.loadFromString(
    JSON.stringify(kubeconfigOf({ token: await addAccount('object') }, {}, 'in-memory')),
  );
  await createFleet(await defineFleet({ name: 'object', nodes: [{ name: 'n' }] }), { kubeconfig });
  const lines = [];
  await record({
    kubeconfig,
    command: ['kubectl', 'config', 'current-context'],
    onOutput: (line) => lines.push(line),
  });
  expect([lines, (await deleteFleet('object', { kubeconfig })).deleted]).toEqual([['in-memory'], 1]);
  await expect(deleteFleet('object', { kubeconfig: new KubeConfig() })).rejects.toMatchObject({
    code: 'no-cluster',
  });
});

test('a second kubelet leaves the pods to the first at once, before any lease could tell', async () => {
  const start = (lifecycle, onWarning) =>
    new Promise((onStarted) => simulateUntilFinished({ fleet: 'twice', lifecycle, onStarted, onWarning }));
  const warnings = [];
  await start({ rules: [{ startDelay: '1s' }] });
  await start({ rules: [{ failure: { share: '100%' }, runTime: '0s' }] }, (warning) =>
    warnings.push(warning),
  );
  await createFleet(await defineFleet({ name: 'twice', ...bound(4) }), { wait: true });
  expect(await phases('twice')).toEqual(Array(4).fill('Running'));
  await expect.poll(() => warnings).toEqual([expect.stringContaining('that another kubelet keeps alive')]);
});

test('a benchmark that misses an expectation throws, after it has written its verdict', async () => {
  const fleet = await defineFleet({ name: 'gated' }, { count: 3 });
  const options = { repeat: 1, warmUp: 0, junit: inHome('bench.xml') };
  const baseline = await benchmark(fleet, { ...options, expect: 'createSeconds.p99 < 1h' });
  await expect(
    benchmark(fleet, { ...options, baseline, expect: 'createdPerSecond > baseline + 1M' }),
  ).rejects.toMatchObject({
    code: 'expectation-missed',
    result: { expectations: [{ met: false, baseline: baseline.points[0].summary[0].perSecond.median }] },
  });
  expect(readFileSync(options.junit, 'utf8')).toContain('failures="1"');
});
