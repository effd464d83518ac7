// Files as kubectl and spreadsheets really save them.
import { expect, test } from 'vitest';
import { readRows } from '../../src/config/fleet/rows.js';
import { cloneCluster, defineFleet, loadFleet, play } from '../../src/index.js';
import { scheduleOf } from '../../src/scenario/steps/replay.js';
import { command } from '../support/cli.js';
import { fleetDocument, inHome, save, saveAll } from '../support/files.js';
import { objectsOf } from '../support/fleets.js';
import { realNode } from '../support/production.js';
import { podSpec, deployment } from '../support/workloads.js';

const appsIn = async (csv) =>
  (await objectsOf({ pods: [{ name: 'p', rows: save('apps.csv', csv), labels: { app: '{{row.app}}' } }] }))
    .filter(({ kind }) => kind === 'Pod')
    .map(({ metadata }) => metadata.labels.app);

test.each([
  'sep=;\nPods by team;\napp;cpu\nweb;2\ndb;4\nTotal;6\n',
  '"sep=|"\r\napp|cpu\r\nweb|2\r\ndb|4\r\n',
  'Pods, by team\n\nAPP;CPU\nweb;0,5\ndb;1,5\n;2\n;\n',
  'Report\t\nof today\t\nApp\tcpu\nweb\t2\ndb\t4\nSumme:\t6',
  'app\nweb\ndb\n',
])('the rows of %j are web and db', async (csv) => expect(await appsIn(csv)).toEqual(['web', 'db']));

test('a last row called total that is no sum is refused, and one that is a sum by chance is kept', async () => {
  for (const rest of ['total,5', 'Subtotal,2\ndb,1', 'Total pods,2\nAverage,2', ',1500m'])
    await expect(appsIn(`app,cpu\nweb,2\n${rest}\n`)).rejects.toThrow(
      'apps.csv:3  this row looks like one of totals',
    );
  expect(await appsIn('team,app,cpu,op\na,web,1,avg\nb,db,1,max\n,cache,2,sum')).toEqual([
    'web',
    'db',
    'cache',
  ]);
  expect(await appsIn('app,cpu\nweb,2\ndb,4\ncache,6\n')).toEqual(['web', 'db', 'cache']);
});

const timesIn = async (...rows) =>
  scheduleOf(await readRows(save('times.csv', ['Name;Start;End', ...rows].join('\n'))), {
    at: 'start',
    until: 'end',
  }).map(({ action, index, dueMs }) => `${action} ${index} ${dueMs / 1000}`);

test.each([
  ['10', '70,5', '130'],
  ['2026-01-31T23:59:00Z', '2026-02-01T01:00:00.5+01:00', '2026-01-31 19:01:00 -0500'],
  ['31.01.2026 23:59', '01.02.2026 00:00:00,5', '01.02.2026 00:01'],
  ['1/31/2026 11:59:00 PM', '2/1/2026 12:00:00.5 AM', '2/1/26 0:01'],
  ['9:59', '10:00:00.5', '10:01:00'],
])(
  'a replay reads the times %s, %s and %s, and an empty start as the beginning',
  async (first, second, third) => {
    expect(await timesIn(`a;${first};${third}`, `b;${second};`, 'c;;')).toEqual([
      'apply 0 0',
      'apply 2 0',
      'apply 1 60.5',
      'delete 0 120',
    ]);
  },
);

test.each([
  [['a;1/2/2026;3/2/2026'], 'may have its day or its month first'],
  [['a;10;2026-01-01'], 'Write all times in the same form'],
  [['a;2026-02-30;'], 'expected seconds such as 90'],
])('a replay refuses %j', (rows, message) => expect(timesIn(...rows)).rejects.toThrow(message));

const nodeList = (...names) => ({
  apiVersion: 'v1',
  kind: 'NodeList',
  items: names.map((name) => ({ ...realNode(name, {}), kind: undefined })),
});
const countIn = async (from) => (await cloneCluster({ from })).nodes.map(({ count }) => count);

test('clone reads a cluster-info dump with its logs', async () => {
  const logs =
    '==== START logs for container app of pod a/b ====\nlistening on {port\n==== END logs for container app of pod a/b ====';
  const lists = [nodeList('one'), { apiVersion: 'v1', kind: 'PodList', items: [] }].map((list) =>
    JSON.stringify(list, undefined, 4),
  );
  expect(await countIn(save('dump.txt', [lists[0], logs, lists[1], logs].join('\n')))).toEqual([1]);
});

test('clone reads a folder of dumps, in which a node may be twice', async () => {
  save('bundle/resources/nodes.json', nodeList('one', 'two'));
  save('bundle/nodes/two.yaml', realNode('two', {}));
  save('bundle/version.json', ['no', 'objects']);
  expect(await countIn(inHome('bundle'))).toEqual([2]);
});

test("clone reads the node templates in cluster-autoscaler's ConfigMap, and allocatable above capacity", async () => {
  const node = realNode('template', {});
  node.status.allocatable = { ...node.status.capacity, cpu: '32' };
  const data = { templates: JSON.stringify({ apiVersion: 'v1', kind: 'List', items: [node] }) };
  const clone = await cloneCluster({
    from: save('templates.json', { apiVersion: 'v1', kind: 'ConfigMap', data }),
  });
  expect((await objectsOf(clone))[0].status.allocatable.cpu).toBe('32');
});

test.each([
  'aws-node-termination-handler/spot-itn',
  'cloud.google.com/impending-node-termination',
  'weave.works/kured-node-reboot',
])('clone leaves out the passing taint %s', async (key) => {
  const items = [
    realNode('one', {}),
    realNode('two', {}, { taints: [{ key, value: 'x', effect: 'NoSchedule' }] }),
  ];
  const { nodes } = await cloneCluster({ from: save('spot.json', { kind: 'List', items }) });
  expect(nodes.map(({ count, taints }) => [count, taints])).toEqual([[2, undefined]]);
});

test('-f and manifests take a folder, and say which of its files are not used', async () => {
  save('shop/fleet.yaml', fleetDocument('shop', { nodes: [{ name: 'n' }], manifests: ['web.yaml', 'more'] }));
  for (const name of ['web', 'stray', 'more/a', 'more/b'])
    save(`shop/${name}.yaml`, deployment(name.replace('/', '-'), 1));
  const fleet = await loadFleet(inHome('shop'));
  expect([...fleet.objects()].map(({ metadata }) => metadata.name)).toEqual([
    'shop-n-000000',
    'web',
    'more-a',
    'more-b',
  ]);
  expect(fleet.warnings).toEqual([expect.stringMatching(/not used: \S+stray.yaml$/)]);
  await expect(loadFleet(inHome('shop/more'))).rejects.toThrow('name the folder under manifests');
});

test('a folder that describes two fleets is refused', async () => {
  for (const name of ['prod', 'staging']) save(`two/${name}.yaml`, fleetDocument(name, {}));
  await expect(loadFleet(inHome('two'))).rejects.toThrow('describes one fleet');
});

test('of saved objects, those that a built-in controller makes again are left out, and those of an operator are kept', async () => {
  const ownedBy = (kind, name, object) => ({
    ...object,
    metadata: { ...object.metadata, uid: 'u', ownerReferences: [{ kind, name, controller: true }] },
  });
  const core = (kind, name, spec) => ({ apiVersion: 'v1', kind, metadata: { name }, spec });
  const web = deployment('web', 1);
  web.metadata.annotations = { 'deployment.kubernetes.io/revision': '3' };
  const manifests = saveAll(
    'saved.yaml',
    { apiVersion: 'example.com/v1', kind: 'Database', metadata: { name: 'db' } },
    ownedBy('Database', 'db', deployment('db', 1)),
    ...[web, ownedBy('ReplicaSet', 'web-abc', core('Pod', 'web-abc-1', podSpec()))],
    ...[core('Service', 'web', { selector: { app: 'web' } }), core('Endpoints', 'web')],
  );
  const objects = await objectsOf({ manifests });
  expect(objects.map(({ kind, metadata }) => `${kind} ${metadata.name}`)).toEqual([
    'Database db',
    'Service web',
    'Deployment db',
    'Deployment web',
  ]);
  expect(JSON.stringify(objects)).not.toContain('revision');
});

test("the objects that install kwok may stand beside kwok's documents, but not beside a Fleet", async () => {
  const kwok = {
    apiVersion: 'config.kwok.x-k8s.io/v1alpha1',
    kind: 'KwokConfiguration',
    options: { nodeIP: '10.0.0.1' },
  };
  const view = (...documents) => command(['config', 'view', '-f', saveAll('kwok.yaml', ...documents)]);
  expect(await view(deployment('kwok-controller', 1), kwok)).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining('10.0.0.1'),
    stderr: expect.stringContaining('Deployment documents'),
  });
  expect((await view(deployment('web', 1), kwok, fleetDocument('shop', {}))).exitCode).toBe(2);
});

test('the copies of a plain manifest get names of their own, unless each has a namespace', async () => {
  const template = save('plain.yaml', 'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: settings\n');
  const namesOf = async (group) =>
    [...(await defineFleet({ objects: [{ name: 'c', template, ...group }] })).objects()].flatMap(
      ({ kind, metadata }) => (kind === 'ConfigMap' ? metadata.name : []),
    );
  expect(await namesOf({ count: 2 })).toEqual(['fake-c-000000', 'fake-c-000001']);
  expect(await namesOf({ count: 2, namespace: ['a', 'b'] })).toEqual(['settings', 'settings']);
});

test('a document that is given in a list of files is told where it belongs', () =>
  expect(play([{ steps: [] }])).rejects.toMatchObject({
    name: 'InputError',
    message: expect.stringContaining('path of a config file'),
  }));
