import { expect, test } from 'vitest';
import { defineFleet } from '../../src/index.js';
import { output } from '../support/cli.js';
import { save, saveFleet } from '../support/files.js';
import { objectsOf } from '../support/fleets.js';

const POD_SPEC = '{ containers: [{ name: main, image: app }] }';
const fleetOf = (text) => ({ name: 'shop', nodes: [{ name: 'node' }], manifests: [save('app.yaml', text)] });
const objectsIn = async (text) => (await objectsOf(fleetOf(text))).filter(({ kind }) => kind !== 'Node');

test('objects are owned, ordered, and every pod template is kept to the nodes of the fleet', async () => {
  const objects = await objectsIn(`# Source: chart/templates/empty.yaml
---
{ apiVersion: v1, kind: Pod, metadata: { name: bare, namespace: shop }, spec: ${POD_SPEC} }
---
apiVersion: batch/v1
kind: CronJob
metadata: { name: nightly, namespace: shop }
spec: { jobTemplate: { spec: { template: { spec: ${POD_SPEC} } } } }
---
apiVersion: v1
kind: List
items:
  - { apiVersion: example.com/v1, kind: Gang, metadata: { name: g }, spec: { tasks: [{ template: { spec: ${POD_SPEC} } }] } }
  - { apiVersion: v1, kind: Namespace, metadata: { name: shop, labels: { team: a } } }
  - { apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: { name: high }, value: 9 }
`);
  expect(objects.map(({ kind }) => kind).join()).toBe(
    'Namespace,ServiceAccount,PriorityClass,CronJob,Gang,Pod',
  );
  const [namespace, , priority, cron, gang, pod] = objects;
  expect(namespace.metadata.labels).toEqual({ team: 'a' });
  for (const { metadata } of [priority, cron, gang, pod])
    expect(metadata.labels).toMatchObject({ 'fake-nodes/fleet': 'shop', 'fake-nodes/group': 'manifests' });
  for (const spec of [cron.spec.jobTemplate.spec.template.spec, gang.spec.tasks[0].template.spec, pod.spec])
    expect(spec).toMatchObject({
      nodeSelector: { 'fake-nodes/fleet': 'shop' },
      tolerations: [{ key: 'kwok.x-k8s.io/node' }],
    });
});

test('a file is read as kubectl reads it, and is no template', async () => {
  const [object] = await objectsIn(
    '\ufeffapiVersion: v1\r\nkind: ConfigMap\r\nmetadata:\r\n  name: rules\r\n  namespace:\r\n  labels: { version: 1.10, on: no }\r\nimmutable: yes\r\nmode: 0644\r\ndata: { alert: "{{ $value }} _fnslot0_" }\r\n',
  );
  expect(object).toMatchObject({
    metadata: { labels: { version: '1.10', on: 'no' } },
    immutable: true,
    mode: 420,
    data: { alert: '{{ $value }} _fnslot0_' },
  });
  expect(object.metadata).not.toHaveProperty('namespace');
});

test('a generated name is the same on every run, and a real node is never named', async () => {
  const pod = (nodeName) =>
    JSON.stringify({
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { generateName: 'task-' },
      spec: { nodeName, containers: [] },
    });
  const fleet = await defineFleet(fleetOf(`${pod('prod-17')}\n${pod('shop-node-000000')}\n`));
  const pods = [...fleet.objects()].filter(({ kind }) => kind === 'Pod');
  expect(pods.map(({ metadata, spec }) => [metadata.name, spec.nodeName])).toEqual([
    ['task-000000', undefined],
    ['task-000001', 'shop-node-000000'],
  ]);
  expect(fleet.warnings).toEqual([expect.stringMatching(/app.yaml:1: dropped the nodeName "prod-17"/)]);
});

const SECRET = '{ apiVersion: v1, kind: Secret, metadata: { name: a } }\n';

test.each([
  [`${SECRET}---\n${SECRET}`, 'app.yaml:3: the Secret "a" is given twice'],
  ['{ apiVersion: v1, kind: Node, metadata: { name: a } }', 'belongs in a group under nodes'],
  ['{ apiVersion: v1, kind: Secret }', 'has no metadata.name'],
  ['{ apiVersion: fake-nodes/v1alpha1, kind: Fleet, metadata: { name: a } }', 'not a manifest'],
  ['just words', 'app.yaml:1: expected a Kubernetes object'],
  ['a: [', 'app.yaml:1:'],
  ['', 'holds no document'],
])('%j is refused', async (text, message) => {
  await expect(objectsIn(text)).rejects.toThrow(message);
});

test('deploy carries manifests and rows with it, in a Secret if they hold one', async () => {
  const nodes = [
    { name: 'node', rows: save('nodes.csv', 'rack\nr1\nr2\n'), labels: { rack: '{{row.rack}}' } },
  ];
  const file = saveFleet('carried', { nodes, manifests: [save('secret.yaml', SECRET)] });
  const { parseAllDocuments } = await import('yaml');
  const [{ kind, metadata, stringData }, job] = parseAllDocuments(
    await output(['deploy', 'create', '-f', file]),
  )
    .slice(-2)
    .map((document) => document.toJS());
  expect([kind, job.spec.template.spec.volumes]).toEqual([
    'Secret',
    [{ name: 'config', secret: { secretName: metadata.name } }],
  ]);
  for (const [name, text] of Object.entries(stringData)) save(`mounted/${name}`, text);
  expect(await output('render -f mounted/config.yaml')).toBe(await output(['render', '-f', file]));
});
