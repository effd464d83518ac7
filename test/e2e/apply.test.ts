import getPort from 'get-port';
import { expect, onTestFinished, test } from 'vitest';
import {
  addAccount,
  addRealNode,
  api,
  kubeconfigOf,
  membersOf,
  names,
  nodeNames,
  requestCount,
} from '../support/api.js';
import { json, kubectl, outcome, output } from '../support/cli.js';
import { useCluster } from '../support/cluster.js';
import { inProject, save, saveFleet } from '../support/files.js';
import { startProxy } from '../support/proxy.js';

useCluster();

const uids = (objects) => objects.map(({ metadata }) => metadata.uid);
const writes = () =>
  requestCount(/verb="(POST|PUT|PATCH|APPLY|DELETE)"/, /resource="(nodes|pods|databases)"/);
const bind = (name, node) =>
  api(`/api/v1/namespaces/default/pods/${name}/binding`, 'POST', {
    metadata: { name },
    target: { name: node },
  });
const apply = (name, spec, ...flags) => json(['apply', '-f', saveFleet(name, spec), ...flags]);

test('apply resizes in place, and writes nothing when nothing changed', async () => {
  await output('apply --count 100');
  const first = uids(await membersOf('fake')).slice(0, 50);
  expect(await json('apply --count 50')).toMatchObject({ deleted: 50, unchanged: 50 });
  expect(await json('apply --count 150')).toMatchObject({ created: 100, unchanged: 50 });
  const nodes = await membersOf('fake');
  expect(names(nodes)).toEqual(nodeNames('fake', 150));
  expect(uids(nodes).slice(0, 50)).toEqual(first);

  const before = await writes();
  expect(await json('apply --count 150')).toMatchObject({ unchanged: 150, updated: 0 });
  expect(await output('apply --count 149 --dry-run')).toContain('delete 1 Node: fake-node-000149');
  expect(await json('apply --count 151 --cpu 1 --dry-run')).toMatchObject({
    dryRun: true,
    plan: [
      { action: 'updated', count: 150 },
      { action: 'created', first: 'fake-node-000150' },
    ],
  });
  expect(await writes()).toBe(before);
});

test("an update drops our old keys, and keeps other people's labels, taints and cordons", async () => {
  await apply('mix', {
    nodes: [
      {
        name: 'n',
        labels: { old: '1' },
        taints: [{ key: 'old', effect: 'NoSchedule' }],
        capacity: { 'a.io/old': 1 },
      },
    ],
  });
  await kubectl('cordon mix-n-000000');
  await kubectl('label node mix-n-000000 theirs=1');
  await kubectl('taint node mix-n-000000 theirs:NoSchedule');
  const [before] = await membersOf('mix');
  expect(
    await apply('mix', { nodes: [{ name: 'n', labels: { new: '1' }, capacity: { cpu: 4 } }] }),
  ).toMatchObject({ updated: 1 });

  const [{ metadata, spec, status }] = await membersOf('mix');
  expect(metadata).toMatchObject({ uid: before.metadata.uid, labels: { new: '1', theirs: '1' } });
  expect(metadata.labels).not.toHaveProperty('old');
  expect(spec).toMatchObject({
    unschedulable: true,
    taints: [{ key: 'theirs' }, { key: 'kwok.x-k8s.io/node' }],
  });
  expect([status.capacity, status.allocatable]).toEqual(
    Array(2).fill({ cpu: '4', memory: '256Gi', 'ephemeral-storage': '100Gi', pods: '110' }),
  );
});

test('a changed immutable field replaces a Node or Pod, and fails any other kind', async () => {
  const template = save(
    'frozen.hbs',
    'apiVersion: v1\nkind: ConfigMap\nimmutable: true\ndata: { v: "{{values.v}}" }',
  );
  const spec = (count, v) => ({
    nodes: [{ name: 'n', count, podCIDR: `10.${v}.0.0/16` }],
    pods: [{ name: 'p', count: 2, placement: 'spread' }],
    objects: [{ name: 'o', template, values: { v } }],
  });
  await apply('fixed', spec(1, 1));
  expect(await outcome(['apply', '-f', saveFleet('fixed', spec(2, 2))])).toMatchObject({
    exitCode: 1,
    created: 1,
    updated: 2,
    unchanged: 1,
    failures: [{ kind: 'ConfigMap', cause: expect.stringContaining('immutable') }],
  });
  expect((await membersOf('fixed')).map(({ spec }) => spec.podCIDR)).toEqual(['10.2.0.0/24', '10.2.1.0/24']);
  expect((await membersOf('fixed', 'pods')).map(({ spec }) => spec.nodeName)).toEqual([
    'fixed-n-000000',
    'fixed-n-000001',
  ]);
});

test('a group that is not given goes only with --prune', async () => {
  await apply('two', { nodes: [{ name: 'a' }, { name: 'b' }] });
  expect(await outcome(['apply', '-f', saveFleet('two', { nodes: [{ name: 'a' }] })])).toMatchObject({
    deleted: 0,
    stderr: expect.stringContaining('--prune'),
  });
  expect(await apply('two', { nodes: [{ name: 'a' }] }, '--prune')).toMatchObject({ deleted: 1 });
  expect(names(await membersOf('two'))).toEqual(['two-a-000000']);
});

test('a shard prunes only its own names', async () => {
  await output('apply --name parts --count 40');
  const { deleted } = await json('apply --name parts --count 10 --shard 0/2');
  expect(await membersOf('parts')).toHaveLength(40 - deleted);
  expect(deleted).toBeLessThan(30);
  await output('apply --name parts --count 10 --shard 1/2');
  expect(names(await membersOf('parts'))).toEqual(nodeNames('parts', 10));
});

test('the operator example: custom resources are created, updated, and deleted by name alone', async () => {
  const config = ['-f', inProject('examples/operator/fleet.yaml')];
  const databases = () => membersOf('operator', 'example.com/v1/databases');
  expect(await json(['apply', ...config])).toMatchObject({ created: 100 });
  expect(await json(['apply', ...config, '--set', 'version=2'])).toMatchObject({ updated: 100 });
  expect(
    new Set((await databases()).map(({ metadata, spec }) => `${metadata.namespace} ${spec.version}`)).size,
  ).toBe(5);
  expect(await json('delete --name operator')).toMatchObject({ deleted: 100 });
  expect(await databases()).toEqual([]);
});

test("delete leaves controllers' children, and counts other people's pods on its nodes", async () => {
  await output('create --name hosts --count 1 --pods 1');
  const labels = { 'app.kubernetes.io/managed-by': 'fake-nodes', 'fake-nodes/fleet': 'hosts' };
  const spec = { nodeName: 'hosts-node-000000', containers: [{ name: 'c', image: 'i' }] };
  await api('/api/v1/namespaces/default/pods', 'POST', { metadata: { name: 'child', labels }, spec });
  expect(await json('delete --name hosts')).toMatchObject({ deleted: 2, podsLeft: 1 });
  expect(names(await membersOf('hosts', 'pods'))).toEqual(['child']);
});

test('what a finalizer holds, or a real node runs, is not reported as deleted', async () => {
  await addRealNode('real');
  await output('create --name held --count 1 --pods 1 --yes');
  await api('/api/v1/nodes/held-node-000000', 'PATCH', { metadata: { finalizers: ['example.com/hold'] } });
  await bind('held-pod-000000', 'real');
  expect(await outcome('delete --name held --timeout 200ms')).toMatchObject({
    exitCode: 1,
    deleted: 0,
    failures: [
      { cause: expect.stringContaining('still terminating') },
      { cause: expect.stringContaining('example.com/hold') },
    ],
  });
  expect((await membersOf('held', 'pods'))[0].metadata.deletionGracePeriodSeconds).toBe(30);
});

test('delete does not wait for the kubelet of a node that is gone, whatever that node was named', async () => {
  await output('create --name orphan --count 1 --pods 1 --yes');
  await bind('orphan-pod-000000', 'made-by-an-autoscaler');
  expect(await outcome('delete --name orphan --timeout 200ms')).toMatchObject({ exitCode: 0, deleted: 2 });
});

test('delete fails for the kinds that it may not list, unless the config shows that the fleet has none', async () => {
  await output('create --name narrow --count 2');
  const token = await addAccount('narrow', [
    { apiGroups: [''], resources: ['nodes'], verbs: ['list', 'delete'] },
  ]);
  const kubeconfig = save('narrow-user.json', kubeconfigOf({ token }));
  expect(await outcome('delete --name narrow', { kubeconfig })).toMatchObject({
    exitCode: 1,
    deleted: 2,
    unlisted: expect.arrayContaining(['pods', 'deployments.apps']),
    stopped: expect.stringContaining('may remain'),
  });
  await output(['delete', '-f', saveFleet('narrow', { nodes: [{ name: 'node' }] })], { kubeconfig });
});

test('pods on nodes that a shrink removes are made again', async () => {
  await output('apply --name fewer --count 2 --pods 2');
  for (const n of [0, 1]) await bind(`fewer-pod-00000${n}`, `fewer-node-00000${n}`);
  expect(await json('apply --name fewer --count 1 --pods 2')).toMatchObject({
    deleted: 1,
    updated: 1,
    unchanged: 2,
  });
  expect((await membersOf('fewer', 'pods')).map(({ spec }) => spec.nodeName)).toEqual([
    'fewer-node-000000',
    undefined,
  ]);
});

test("a controller's copy of our labels and annotations on another kind is not ours", async () => {
  const spec = { objects: [{ name: 'o', template: save('map.yaml', 'apiVersion: v1\nkind: ConfigMap') }] };
  await apply('copied', spec);
  const [
    {
      metadata: { labels, annotations },
    },
  ] = await membersOf('copied', 'configmaps');
  await api('/api/v1/namespaces/default/secrets', 'POST', {
    metadata: { name: 'copy', labels, annotations },
  });
  expect(await apply('copied', spec, '--prune')).toMatchObject({ unchanged: 1, deleted: 0 });
});

test('for a user with one namespace, apply needs to list, and delete looks where it may', async () => {
  const config = saveFleet('team', { pods: [{ name: 'p', count: 2, namespace: 'team' }] });
  await output(['create', '-f', config]);
  await kubectl('create role pods -n team --verb=get,create,patch,delete --resource=pods');
  await kubectl('create rolebinding pods -n team --role=pods --user=eve');
  expect(await outcome(`apply -f ${config} --pods 1 --as eve`)).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('may not list pods in namespace "team"'),
  });
  await api('/apis/rbac.authorization.k8s.io/v1/namespaces/team/roles/pods', 'PATCH', {
    rules: [{ apiGroups: [''], resources: ['pods'], verbs: ['*'] }],
  });
  expect(await json(`delete -f ${config} --as eve`)).toMatchObject({ deleted: 2 });
});

test("apply updates the fleet's own kinds although their discovery fails, and one that it did not find in the list", async () => {
  const template = save(
    'class.hbs',
    'apiVersion: scheduling.k8s.io/v1\nkind: PriorityClass\nvalue: 1\ndescription: v{{values.v}}',
  );
  const config = (v) => [
    'apply',
    '-f',
    saveFleet('classes', { objects: [{ name: 'o', count: 3, template, values: { v } }] }),
  ];
  const descriptions = async () =>
    (await membersOf('classes', 'scheduling.k8s.io/v1/priorityclasses')).map(
      ({ description }) => description,
    );
  await output(config(1));
  let asked = 0;
  const failing = await startProxy(({ url, response, pass }) =>
    url === '/apis/scheduling.k8s.io/v1' && asked++ > 0 ? response.writeHead(503).end() : pass(),
  );
  expect(await json(config(2), failing)).toMatchObject({ updated: 3, unchanged: 0 });
  const stale = await startProxy(({ url, response, pass }) =>
    url.includes('priorityclasses?labelSelector') ? response.end('{"metadata":{},"items":[]}') : pass(),
  );
  expect(await json(config(3), stale)).toMatchObject({ updated: 3, unchanged: 0 });
  expect(await descriptions()).toEqual(['v3', 'v3', 'v3']);
});

test('a CRD whose conversion webhook is dead stops neither apply nor delete', async () => {
  const crds = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
  const version = (name, storage) => ({
    name,
    storage,
    served: true,
    schema: { openAPIV3Schema: { type: 'object' } },
  });
  await api(crds, 'POST', {
    metadata: { name: 'deads.dead.example.com' },
    spec: {
      group: 'dead.example.com',
      scope: 'Cluster',
      names: { kind: 'Dead', plural: 'deads' },
      versions: [version('v1', true), version('v2', false)],
    },
  });
  await expect
    .poll(() =>
      api('/apis/dead.example.com/v1/deads', 'POST', {
        apiVersion: 'dead.example.com/v1',
        kind: 'Dead',
        metadata: { name: 'd' },
      }),
    )
    .toBeTruthy();
  const webhook = {
    conversionReviewVersions: ['v1'],
    clientConfig: { url: `https://127.0.0.1:${await getPort({ host: '127.0.0.1' })}` },
  };
  await api(`${crds}/deads.dead.example.com`, 'PATCH', {
    spec: { conversion: { strategy: 'Webhook', webhook } },
  });
  onTestFinished(() =>
    api(`${crds}/deads.dead.example.com`, 'PATCH', {
      spec: { conversion: { strategy: 'None', webhook: null } },
    }),
  );

  await output('create --name beside --count 2');
  const [applied, deleted] = await Promise.all([
    json('apply --name next --count 2'),
    json(['delete', '-f', saveFleet('beside', { nodes: [{ name: 'node' }] })]),
  ]);
  expect([applied, deleted]).toMatchObject([
    { created: 2 },
    { deleted: 2, unlisted: ['deads.dead.example.com'] },
  ]);
});
