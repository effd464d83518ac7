import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { cloneCluster } from '../../src/library/clone.js';
import { save } from '../support/files.js';
import { objectsOf } from '../support/fleets.js';

function realNode(n, { labels = {}, taints = [], memory = 16_000_000 + n } = {}) {
  const [name, zone] = [`secret-host-${n}`, `eu-west-1${'ab'[n % 2]}`];
  return {
    kind: 'Node',
    metadata: {
      name,
      uid: 'secret-uid',
      annotations: { note: 'secret' },
      labels: {
        'kubernetes.io/hostname': name,
        'example.com/self': name,
        'topology.kubernetes.io/zone': zone,
        'topology.ebs.csi.aws.com/zone': zone,
        ...labels,
      },
    },
    spec: { providerID: `aws:///secret-${n}`, taints },
    status: {
      capacity: { cpu: '4', memory: `${memory}Ki`, pods: '58' },
      allocatable: { cpu: '3920m', memory: '15000000Ki', pods: '58' },
      addresses: [{ type: 'InternalIP', address: `192.0.2.${n}` }],
    },
  };
}

const clone = (content, options = {}) => cloneCluster({ from: save('nodes', content), ...options });
const list = (items) => ({ kind: 'List', items });
const times = (count, make) => Array.from({ length: count }, (_, n) => make(n));

test('like nodes become one group that renders with their shape and none of their identity', async () => {
  const gpu = { key: 'gpu', effect: 'NoSchedule' };
  const spec = await clone(
    list([
      ...times(4, (n) =>
        realNode(n, {
          labels: { 'eks.amazonaws.com/nodegroup': 'web' },
          taints: n ? [] : [{ key: 'node.kubernetes.io/unschedulable', effect: 'NoSchedule' }],
        }),
      ),
      realNode(8, { labels: { 'eks.amazonaws.com/nodegroup': 'ml' }, taints: [gpu] }),
      realNode(9, { labels: { 'node-role.kubernetes.io/control-plane': '' } }),
    ]),
  );
  expect(spec.nodes).toMatchObject([
    { name: 'web', count: 4, zones: ['eu-west-1a', 'eu-west-1b'] },
    { name: 'ml', count: 1, taints: [gpu] },
  ]);
  const nodes = await objectsOf(spec);
  expect(JSON.stringify(nodes)).not.toMatch(/secret|192\.0\.2|unschedulable/);
  expect(nodes[1].metadata.labels['topology.ebs.csi.aws.com/zone']).toBe('eu-west-1b');
  expect(nodes[1].status.allocatable).toMatchObject(realNode(0).status.allocatable);
});

test('a real difference in memory, or a label that tells teams apart, splits a pool', async () => {
  expect((await clone(list([realNode(0), realNode(2, { memory: 32_000_000 })]))).nodes).toHaveLength(2);
  expect(
    (await clone(list(times(8, (n) => realNode(n, { labels: { team: n < 4 ? 'a' : 'b' } }))))).nodes,
  ).toHaveLength(2);
});

test('a Node, a List and a NodeList, in YAML or JSON, small or large, give the same', async () => {
  const node = realNode(0);
  const large = { ...node, padding: 'x'.repeat(2 ** 20) };
  for (const content of [
    stringify(node),
    `\ufeff${stringify(list([node])).replaceAll('\n', '\r\n')}`,
    { kind: 'NodeList', items: [{ ...node, kind: undefined }] },
    list([large]),
  ])
    expect(await clone(content)).toEqual(await clone(node));
});

test('a control plane alone is cloned only when asked for', async () => {
  const node = realNode(0, { labels: { 'node-role.kubernetes.io/control-plane': '' } });
  await expect(clone(node)).rejects.toThrow('Pass controlPlane');
  expect((await clone(node, { controlPlane: true })).nodes).toMatchObject([{ name: 'control-plane' }]);
});

test('JSON objects in a row are read, and what kubectl prints for people is named as such', async () => {
  for (const [indent, padding] of [
    [0, 0],
    [2, 0],
    [0, 2 ** 20],
  ]) {
    const text = times(2, (n) =>
      JSON.stringify({ ...realNode(n), padding: 'x'.repeat(padding) }, undefined, indent),
    ).join('\n');
    expect((await clone(text)).nodes).toMatchObject([{ count: 2 }]);
  }
  for (const text of [
    'Name:   w1\nRoles:  <none>\nLabels: a=b\n        c=d',
    'NAME   STATUS   ROLES\nw1     Ready    <none>',
  ])
    await expect(clone(text)).rejects.toThrow('kubectl get nodes -o json');
});

test("a label of the user's is kept, or named in a warning", async () => {
  const warnings = [];
  const labels = (n) => ({
    'example.com/cluster': n < 2 ? 'batch' : 'web',
    'alpha.eksctl.io/cluster-name': 'secret',
  });
  const { nodes } = await clone(list(times(4, (n) => realNode(n, { labels: labels(n) }))), {
    onWarning: (text) => warnings.push(text),
  });
  expect(nodes.map(({ count, labels }) => `${count} ${labels['example.com/cluster']}`)).toEqual([
    '2 batch',
    '2 web',
  ]);
  expect(JSON.stringify(nodes)).not.toContain('secret');
  expect(warnings).toEqual([expect.stringMatching(/: example.com\/self$/)]);
});

test.each([
  [1001, 0, '1,001 groups'],
  [900, 20, 'larger than the limit of 1 MiB'],
])(
  '%i unlike nodes with %i labels are refused, since the config would be',
  async (count, labelCount, message) => {
    const many = Object.fromEntries(times(labelCount, (n) => [`label-${n}`, 'v'.repeat(60)]));
    const nodes = times(count, (n) => realNode(n, { labels: { ...many, agentpool: `p${n}` } }));
    await expect(clone({ ...list(nodes), padding: 'x'.repeat(2 ** 20) })).rejects.toThrow(message);
  },
);
