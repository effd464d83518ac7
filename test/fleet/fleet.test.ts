import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { defineFleet } from '../../src/library/fleet.js';
import { save } from '../support/files.js';
import { objectsOf } from '../support/fleets.js';

const ofKind = (objects, kind) => objects.filter((object) => object.kind === kind);
const configMap = () => save('map.hbs', 'apiVersion: v1\nkind: ConfigMap\ndata: { n: "{{index}}" }');
const few = { numRuns: 10 };

test('the default node is Ready, fenced off, marked, and has no made-up address', async () => {
  const [node] = await objectsOf({}, { count: 1 });
  expect(node.metadata).toMatchObject({
    name: 'fake-node-000000',
    labels: {
      'app.kubernetes.io/managed-by': 'fake-nodes',
      'fake-nodes/fleet': 'fake',
      'fake-nodes/group': 'node',
      'kubernetes.io/hostname': 'fake-node-000000',
      'node.kubernetes.io/exclude-disruption': 'true',
      'node.kubernetes.io/exclude-from-external-load-balancers': 'true',
      type: 'kwok',
    },
    annotations: { 'kwok.x-k8s.io/node': 'fake' },
  });
  expect(node.spec).toEqual({ taints: [{ key: 'kwok.x-k8s.io/node', value: 'fake', effect: 'NoSchedule' }] });
  expect(node.status.allocatable).toEqual({
    cpu: '32',
    memory: '256Gi',
    'ephemeral-storage': '100Gi',
    pods: '110',
  });
  expect(node.status.conditions[0]).toMatchObject({ type: 'Ready', status: 'True' });
  expect(node.status.addresses).toBeUndefined();
});

test('a group gives zones, regions, presets, expressions and ranges of both families', async () => {
  const nodes = await objectsOf({
    nodes: [
      {
        name: 'n',
        count: 3,
        preset: 'm7g.2xlarge',
        zones: ['eu-west-1a', 'us-central1-b'],
        labels: { rack: 'r{{div index 2}}' },
        podCIDR: ['10.128.0.0/14', 'fd00::/48'],
        internalIP: ['198.18.0.0/16', 'fd01::/64'],
        allocatable: { cpu: 7 },
      },
    ],
  });
  expect(nodes.map(({ metadata }) => metadata.labels['topology.kubernetes.io/region'])).toEqual([
    'eu-west-1',
    'us-central1',
    'eu-west-1',
  ]);
  expect(nodes[2]).toMatchObject({
    metadata: {
      labels: {
        rack: 'r1',
        'kubernetes.io/arch': 'arm64',
        'node.kubernetes.io/instance-type': 'm7g.2xlarge',
      },
    },
    spec: { podCIDR: '10.128.2.0/24', podCIDRs: ['10.128.2.0/24', 'fd00:0:0:2::/64'] },
    status: {
      capacity: { cpu: '8' },
      allocatable: { cpu: '7' },
      nodeInfo: { architecture: 'arm64' },
      addresses: [{ address: '198.18.0.3' }, { address: 'fd01::3' }, { type: 'Hostname' }],
    },
  });
});

test('prerequisites come first and unlabelled, then nodes, objects and pods', async () => {
  const objects = await objectsOf({
    pods: [{ name: 'p', namespace: 'shop' }],
    objects: [{ name: 'o', namespace: 'shop', template: configMap() }],
    nodes: [{ name: 'n' }],
  });
  expect(objects.map(({ kind }) => kind)).toEqual([
    'Namespace',
    'ServiceAccount',
    'Node',
    'ConfigMap',
    'Pod',
  ]);
  expect(objects[0].metadata).toEqual({ name: 'shop' });
});

test('pods are held to fake nodes, and spread evenly when asked', async () => {
  const pods = ofKind(
    await objectsOf({
      nodes: [
        { name: 'a', count: 5 },
        { name: 'b', count: 2 },
      ],
      pods: [
        {
          name: 'p',
          count: 3,
          placement: 'spread',
          nodeGroups: 'b',
          namespace: ['x', 'y'],
          requests: { 'nvidia.com/gpu': 1 },
        },
      ],
    }),
    'Pod',
  );
  expect(pods.map(({ metadata, spec }) => `${metadata.namespace} ${spec.nodeName}`)).toEqual([
    'x fake-b-000000',
    'y fake-b-000001',
    'x fake-b-000000',
  ]);
  expect(pods[0].spec).toMatchObject({
    nodeSelector: { 'fake-nodes/fleet': 'fake' },
    tolerations: [{ key: 'kwok.x-k8s.io/node' }],
    containers: [{ resources: { limits: { 'nvidia.com/gpu': '1' } } }],
  });
  expect((await objectsOf({}, { pods: 1 }))[0].spec.nodeSelector).toEqual({
    'app.kubernetes.io/managed-by': 'fake-nodes',
  });
});

test('a Node saved from a cluster gives distinct copies with nothing of the original', async () => {
  const template = save(
    'saved.yaml',
    `apiVersion: v1
kind: Node
metadata:
  name: original-$i
  uid: original
  resourceVersion: "7"
  finalizers: [original]
  labels: { kubernetes.io/hostname: original, fake-nodes/fleet: original, disk: ssd }
spec: { providerID: "aws:///original" }
status:
  capacity: { cpu: 2, memory: 4Gi }
  addresses: [{ type: Hostname, address: original }]`,
  );
  const fleet = await defineFleet({ nodes: [{ name: 'n', count: 2, template }] });
  const nodes = [...fleet.objects()];
  expect(JSON.stringify(nodes)).not.toMatch(/original|resourceVersion/);
  expect(nodes[1]).toMatchObject({
    metadata: { name: 'fake-n-000001', labels: { 'kubernetes.io/hostname': 'fake-n-000001', disk: 'ssd' } },
    status: { allocatable: { cpu: '2' } },
  });
  expect(fleet.warnings).toEqual([
    expect.stringContaining('$i looks like a shell variable'),
    expect.stringContaining('spec.providerID'),
  ]);
});

test('a template with a BOM and CRLF gives what a clean one gives', async () => {
  const clean =
    'apiVersion: v1\nkind: ConfigMap\ndata:\n{{#if name}}\n  a: |\n    {{index}}\n    b\n{{/if}}\n';
  for (const text of [clean, `\ufeff${clean.replaceAll('\n', '\r\n')}`])
    expect((await objectsOf({ objects: [{ name: 'o', template: save('t.hbs', text) }] }))[0].data).toEqual({
      a: '0\nb\n',
    });
});

test("an object's hash follows its body alone, whatever was rendered before it", async () => {
  const hashes = async (group) =>
    (await objectsOf({ nodes: [{ name: 'n', count: 2, ...group }] })).map(
      ({ metadata }) => metadata.annotations['fake-nodes/hash'],
    );
  const [plain, larger, addressed] = [
    await hashes({}),
    await hashes({ capacity: { cpu: 33 } }),
    await hashes({ podCIDR: '10.0.0.0/16' }),
  ];
  expect(new Set([...plain, ...larger, ...addressed]).size).toBe(4);
  expect(await hashes({ labels: { a: 'b' } })).toEqual(plain);
});

describe('properties', () => {
  const build = (a, b, options = {}) =>
    objectsOf(
      {
        nodes: [
          {
            name: 'a',
            count: a,
            podCIDR: '10.0.0.0/14',
            internalIP: '10.8.0.0/22',
            labels: { id: '{{uuid}}' },
          },
          { name: 'a-1', count: b, podCIDR: '10.4.0.0/14', internalIP: '10.8.4.0/22' },
        ],
        objects: [{ name: 'o', count: 9, template: configMap() }],
        pods: [{ name: 'p', count: 9 }],
      },
      options,
    );

  test('names, ranges and addresses are unique', () =>
    fc.assert(
      fc.asyncProperty(fc.nat(300), fc.nat(300), async (a, b) => {
        const ids = ofKind(await build(a, b), 'Node').flatMap(({ metadata, spec, status }) => [
          metadata.name,
          spec.podCIDR,
          status.addresses[0].address,
        ]);
        expect(new Set(ids).size).toBe(3 * (a + b));
      }),
      few,
    ));

  test('resizing a group changes no object that stays', () =>
    fc.assert(
      fc.asyncProperty(fc.nat(30), fc.nat(30), async (a, more) => {
        expect(await build(a + more, 5)).toEqual(expect.arrayContaining(await build(a, 5)));
      }),
      few,
    ));

  test('shards together are the whole, with no object twice', () =>
    fc.assert(
      fc.asyncProperty(fc.nat(60), fc.constantFrom(4, 1, 3, 7), async (a, count) => {
        const lines = (objects) => objects.map((object) => JSON.stringify(object)).sort();
        const shards = [];
        for (let index = 0; index < count; index++)
          shards.push(...(await build(a, 5, { shard: `${index}/${count}` })));
        expect(lines(shards)).toEqual(lines(await build(a, 5)));
      }),
      few,
    ));
});

describe('what the cluster would refuse is found first', () => {
  const objects = (text, count = 2) => ({
    objects: [{ name: 'o', count, template: save('o.hbs', `apiVersion: v1\nkind: ConfigMap\n${text}`) }],
  });
  test.each([
    [
      () => ({ nodes: [{ name: 'n', count: 5000, podCIDR: '10.0.0.0/16' }] }),
      'holds 256 nodes at /24, but the group has 5,000. Use a /11 or wider.',
    ],
    [
      () => ({
        nodes: [
          { name: 'a', podCIDR: '10.0.0.0/8' },
          { name: 'b', internalIP: '10.1.0.0/16' },
        ],
      }),
      'overlaps 10.0.0.0/8',
    ],
    [() => ({ nodes: [{ name: 'n', preset: 'm5.larg' }] }), 'Did you mean "m5.large"?'],
    [() => ({ nodes: [{ name: 'n'.repeat(60) }] }), 'longer than 63'],
    [() => ({ nodes: [{ name: 'n', allocatable: { cpu: 33 } }] }), 'more than the capacity'],
    [
      () => ({ nodes: [{ name: 'n', count: 99, labels: { a: '{{#if (eq index 50)}}no good{{/if}}' } }] }),
      'object 50',
    ],
    [() => ({ nodes: [{ name: 'gpu' }], pods: [{ name: 'p', nodeGroups: 'gpus' }] }), 'Did you mean "gpu"?'],
    [() => ({ pods: [{ name: 'p', placement: 'spread' }] }), 'no nodes to spread'],
    [() => ({ pods: [{ name: 'p', requests: { cpu: 2 }, limits: { cpu: 1 } }] }), 'below the request'],
    [() => objects('metadata: { name: same }\ndata: { a: "{{index}}" }'), 'used twice'],
    [
      () => ({
        objects: ['a', 'b'].map((name) => ({ ...objects('metadata: { name: same }', 1).objects[0], name })),
      }),
      'used twice',
    ],
    [() => objects('metadata: { name: ../nodes/x }', 1), 'not a valid name'],
    [() => objects('metadata: { namespace: "a/../b" }'), 'not a valid name'],
    [() => objects('data: { a: "{{#each (range 20)}}{{pad 1 100000}}{{/each}}" }'), 'limit of 1.5 MiB'],
  ])('%#', (definition, message) => expect(defineFleet(definition())).rejects.toThrow(message));
});
