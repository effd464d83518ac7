import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { requestsOf } from '../../src/api/requests.js';
import { readNeeds } from '../../src/fleet/cloned-needs.js';
import { cloneCluster } from '../../src/library/clone.js';
import { deepMerge } from '../../src/maps.js';
import { command } from '../support/cli.js';
import { inHome, save } from '../support/files.js';
import { objectsOf } from '../support/fleets.js';
import { apartFrom, HOST, realNode, requesting, spreadOver, workload, ZONE } from '../support/production.js';
import { mounting } from '../support/workloads.js';

const NODES = [0, 1].map((n) => realNode(`machine-${n}`, { [ZONE]: 'a' }));
const owned = (kind, name) => ({ ownerReferences: [{ kind, name, controller: true }] });
const pod = (name, metadata, spec, phase = 'Running') => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name, namespace: 'default', ...metadata },
  spec: { nodeName: 'machine-0', ...spec },
  status: { phase },
});

let serial = 0;
async function clone(items, nodes = NODES) {
  const [out, warnings] = [inHome(`out-${serial++}`), []];
  const from = save('dump.json', { kind: 'List', items: [...nodes, ...items] });
  const definition = await cloneCluster({
    from,
    workloads: true,
    out,
    onWarning: (line) => warnings.push(line),
  });
  const objects = await objectsOf(definition);
  const text = readdirSync(out, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), 'utf8'))
    .join('\n');
  const find = (kind, name) =>
    objects.find((object) => object.kind === kind && object.metadata.name === name);
  return { definition, objects, find, text, warnings, out };
}

test('no secret gets out, wherever it was planted', async () => {
  const hidden = {
    annotations: { a: 'SECRET' },
    uid: 'SECRET',
    managedFields: [{ manager: 'SECRET' }],
    future: 'SECRET',
  };
  const container = {
    ...{ name: 'SECRET', image: 'SECRET', command: ['SECRET'], args: ['SECRET'], workingDir: 'SECRET' },
    env: [{ name: 'SECRET', value: 'SECRET' }],
    envFrom: [{ secretRef: { name: 'SECRET' } }],
    livenessProbe: { exec: { command: ['SECRET'] } },
    ports: [{ name: 'SECRET', containerPort: 80, hostPort: 80, hostIP: 'SECRET' }],
    resources: { requests: { cpu: '1' }, claims: [{ name: 'SECRET' }] },
  };
  const spec = {
    ...{ containers: [container], initContainers: [container], ephemeralContainers: [container] },
    ...{
      serviceAccountName: 'SECRET',
      hostname: 'SECRET',
      imagePullSecrets: [{ name: 'SECRET' }],
      future: 'SECRET',
    },
    volumes: [
      { name: 'SECRET', secret: { secretName: 'SECRET' } },
      { name: 'SECRET', persistentVolumeClaim: { claimName: 'SECRET' } },
    ],
    tolerations: [{ key: 'gpu', operator: 'Exists', future: 'SECRET' }],
    schedulerName: 'SECRET',
  };
  const labels = { app: 'db', customer: 'SECRET' };
  const set = workload('StatefulSet', 'db', 2, spec);
  const { text, warnings, objects } = await clone([
    {
      ...set,
      metadata: { ...set.metadata, ...hidden, labels },
      spec: { ...set.spec, serviceName: 'SECRET' },
    },
    workload('Deployment', 'idle', 1, spec),
    pod('db-0', { ...hidden, labels, ...owned('StatefulSet', 'db') }, spec),
    pod('bare', { ...hidden, labels }, spec),
    pod('task-1', { ...hidden, labels, ...owned('Workflow', 'task') }, spec),
    { kind: 'Namespace', metadata: { name: 'default', ...hidden, labels } },
    { kind: 'PriorityClass', metadata: { name: 'high', ...hidden }, value: 1, description: 'SECRET' },
    ...['Secret', 'ConfigMap'].map((kind) => ({
      kind,
      metadata: { name: 'SECRET' },
      data: { SECRET: 'SECRET' },
    })),
  ]);
  expect(objects.filter(({ kind }) => /Set|Deployment|Pod/.test(kind))).toHaveLength(4);
  expect([text, ...warnings].join()).not.toMatch(/secret|machine-\d/i);
});

test('a workload is as its pods are, with what was injected, and its classes follow from them', async () => {
  const live = {
    initContainers: [
      { restartPolicy: 'Always', resources: { requests: { cpu: '100m' } } },
      { resources: { requests: { cpu: '2', memory: '1Gi' } } },
    ],
    containers: [{ resources: { requests: { cpu: '1' }, limits: { cpu: '4', 'nvidia.com/gpu': '1' } } }],
    ...{ overhead: { cpu: '250m' }, runtimeClassName: 'sandbox', priorityClassName: 'high', priority: 1000 },
    ...spreadOver('web', ZONE, {
      matchLabelKeys: ['pod-template-hash'],
      labelSelector: {
        matchLabels: { app: 'web' },
        matchExpressions: [{ key: 'pod-template-hash', operator: 'In', values: ['abc'] }],
      },
    }),
  };
  const metadata = { labels: { app: 'web', 'pod-template-hash': 'abc' }, ...owned('ReplicaSet', 'web-abc') };
  const { find, objects, warnings, text } = await clone([
    workload('Deployment', 'web', 5, requesting('1')),
    pod('web-abc-1', metadata, live),
  ]);
  const { replicas, template } = find('Deployment', 'web').spec;
  expect(replicas).toBe(5);
  const overhead = find('RuntimeClass', 'sandbox').overhead.podFixed;
  expect(requestsOf({ spec: { ...template.spec, overhead } })).toMatchObject({
    cpu: 2.35,
    memory: 2 ** 30,
    gpu: 1,
  });
  expect(find('PriorityClass', 'high').value).toBe(1000);
  expect([text.includes('abc'), warnings, objects.filter(({ kind }) => kind === 'Pod')]).toEqual([
    false,
    [],
    [],
  ]);
});

test('pods of other owners become groups of like pods, static pods a DaemonSet, and finished ones nothing', async () => {
  const { definition, find } = await clone([
    ...['a', 'b', 'c'].map((name) => pod(name, owned('Job', `job-${name}`), requesting('1'))),
    pod('d', owned('SparkApplication', 'Spark.One'), requesting('2', { nodeSelector: { odd: '{{index}}' } })),
    pod('done', owned('Job', 'old'), requesting('3'), 'Succeeded'),
    ...NODES.map(({ metadata: { name } }) =>
      pod(`proxy-${name}`, owned('Node', name), requesting('100m', { nodeName: name })),
    ),
  ]);
  expect(definition.pods).toMatchObject([
    { name: 'job-a', count: 3 },
    { name: 'spark-one', count: 1 },
  ]);
  expect(find('Pod', 'clone-spark-one-000000').spec.nodeSelector.odd).toBe('{{index}}');
  expect(find('DaemonSet', 'proxy').spec.template.spec.containers[0].resources.requests).toEqual({
    cpu: '100m',
  });
});

test('what cannot be carried over is listed, all of it', async () => {
  const master = realNode('master', { 'node-role.kubernetes.io/control-plane': '' });
  const pinned = (n) =>
    workload(
      'Deployment',
      `pinned-${n}`,
      1,
      requesting('1', { nodeSelector: { [HOST]: 'machine-1', disk: 'ssd' } }),
    );
  const db = workload('StatefulSet', 'db', 1, requesting('1'));
  const { warnings, find, out } = await clone(
    [
      ...[1, 2, 3, 4].map(pinned),
      { ...db, spec: { ...db.spec, volumeClaimTemplates: [{}] } },
      pod('etcd-master', owned('Node', 'master'), requesting('1', { nodeName: 'master' })),
      pod('odd-machine-0', owned('Node', 'machine-0'), requesting('1')),
    ],
    [...NODES, master],
  );
  expect(warnings.slice(1)).toEqual([
    expect.stringMatching(/pins to certain nodes: Deployment default\/pinned-1, .* and 2 more/),
    expect.stringMatching(/persistent volumes.*: StatefulSet default\/db$/),
    expect.stringMatching(/only on nodes that are left out: static Pod default\/etcd$/),
  ]);
  expect(readFileSync(join(out, 'left-out.txt'), 'utf8')).toContain('Deployment default/pinned-4');
  expect(find('Deployment', 'pinned-1').spec.template.spec.nodeSelector).toEqual({
    disk: 'ssd',
    'fake-nodes/fleet': 'clone',
  });
});

describe('a clone asks for no less than its cluster', () => {
  const ofWeb = { labels: { app: 'web', 'pod-template-hash': 'abc' }, ...owned('ReplicaSet', 'web-abc') };
  const web = workload('Deployment', 'web', 3, requesting('1'));
  const cpuOf = ({ find }) => requestsOf(find('Deployment', 'web').spec.template).cpu;

  test('a Deployment that only happens to run on a control-plane node is kept', async () => {
    const master = realNode('master', { 'node-role.kubernetes.io/control-plane': '' });
    expect(
      cpuOf(
        await clone(
          [web, pod('web-abc-1', ofWeb, requesting('1', { nodeName: 'master' }))],
          [...NODES, master],
        ),
      ),
    ).toBe(1);
  });

  test('pods that differ are all as large as the largest', async () => {
    const pods = ['1', '1', '2500m'].map((cpu, n) => pod(`web-abc-${n}`, ofWeb, requesting(cpu)));
    expect(cpuOf(await clone([web, ...pods]))).toBe(2.5);
    const initContainers = requesting('2').containers;
    expect(
      cpuOf(await clone([web, ...pods.map((each) => deepMerge(each, { spec: { initContainers } }))])),
    ).toBe(2.5);
  });

  test('a pod whose resize is infeasible keeps the size that it has', async () => {
    const status = {
      conditions: [{ type: 'PodResizePending', reason: 'Infeasible' }],
      containerStatuses: [{ name: 'main', resources: { requests: { cpu: '2' } } }],
    };
    expect(cpuOf(await clone([web, { ...pod('web-abc-1', ofWeb, requesting('1000')), status }]))).toBe(2);
  });

  test('a finished Job is named, and volumes are noted with their zones', async () => {
    const { warnings, find } = await clone([
      pod('train-1', owned('Job', 'train'), requesting('1'), 'Succeeded'),
      web,
      pod('web-abc-1', ofWeb, mounting('data')),
    ]);
    expect(warnings.join()).toMatch(/had finished.*: Job default\/train/);
    expect(readNeeds(find('Deployment', 'web').spec.template.metadata.annotations)).toMatchObject({
      volumes: 1,
      zones: { a: 1 },
    });
  });
});

test('a DaemonSet that is pinned to a host does not spread to all, and a cordon is told of', async () => {
  const pinned = workload(
    'DaemonSet',
    'backup',
    undefined,
    requesting('3', { nodeSelector: { [HOST]: 'machine-0' } }),
  );
  const cordoned = [{ ...NODES[0], spec: { unschedulable: true } }, NODES[1]];
  const { definition, find, warnings } = await clone([pinned], cordoned);
  expect([definition.pods, find('DaemonSet', 'backup')]).toEqual([
    [expect.objectContaining({ name: 'backup', count: 1 })],
    undefined,
  ]);
  expect(warnings.join()).toMatch(/cordon of 1 node.*pins to certain nodes: DaemonSet default\/backup/);
});

test('nodes keep the labels that workloads select by, and as many in each zone as they had', async () => {
  const nodes = ['a', 'a', 'a', 'a', 'b', 'b', 'c'].map((zone, n) =>
    realNode(`machine-${n}`, {
      [ZONE]: zone,
      agentpool: 'p',
      rack: `r${n % 2}`,
      serial: `s${n}`,
      'example.com/self': `machine-${n}`,
    }),
  );
  const spec = requesting('1', { ...spreadOver('web', 'rack'), ...apartFrom('web', 'example.com/self') });
  const { objects } = await clone([workload('Deployment', 'web', 1, spec)], nodes);
  const places = (list) => list.map(({ metadata: { labels } }) => `${labels[ZONE]} ${labels.rack}`).sort();
  const made = objects.filter(({ kind }) => kind === 'Node');
  expect(places(made)).toEqual(places(nodes));
  expect(new Set(made.map(({ metadata }) => metadata.labels['example.com/self'])).size).toBe(7);
});

test('it needs a folder, writes over nothing, and says what a dump lacks', async () => {
  const { out } = await clone([workload('Deployment', 'web', 1, requesting('1'))]);
  const nodesOnly = save('nodes.json', { kind: 'List', items: NODES });
  for (const [flags, message] of [
    [[], 'needs a folder'],
    [['--out', out], 'fleet.yaml exists already'],
    [['--out', inHome('new')], 'holds no workloads. Save them with: kubectl get'],
  ])
    expect(await command(['clone', '--workloads', '--from', nodesOnly, ...flags])).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining(message),
    });
});
