import { expect, test } from 'vitest';
import { mayRunOn } from '../../src/api/placement.js';
import { demandOf } from '../../src/fit/demand.js';
import { recordNeeds } from '../../src/fleet/cloned-needs.js';
import { defineFleet, internalsOf } from '../../src/library/fleet.js';
import { command } from '../support/cli.js';
import { saveAll, saveFleet } from '../support/files.js';
import { requesting, workload } from '../support/production.js';
import { claim, deployment, mounting } from '../support/workloads.js';

const template = { spec: requesting('1') };
const job = (name, spec) => ({
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: { name },
  spec: { template, ...spec },
});

async function shapesOf(objects, more = {}) {
  const fleet = await defineFleet({
    nodes: [{ name: 'n' }],
    manifests: saveAll('all.yaml', ...objects),
    ...more,
  });
  return demandOf(internalsOf(fleet).built, {
    schedulers: ['default-scheduler'],
    zones: ['a', 'b'],
    onWarning() {},
  }).shapes;
}

test("a fleet's demand is what its controllers would make", async () => {
  const shapes = await shapesOf(
    [
      workload('Deployment', 'unsaid', undefined, requesting('1')),
      workload('Deployment', 'queue', 0, requesting('1')),
      {
        apiVersion: 'keda.sh/v1alpha1',
        kind: 'ScaledObject',
        metadata: { name: 's' },
        spec: { scaleTargetRef: { name: 'queue' }, minReplicaCount: 7 },
      },
      workload('StatefulSet', 'db', 3, requesting('1')),
      job('wide', { parallelism: 9, completions: 4 }),
      job('paused', { suspend: true }),
      {
        apiVersion: 'batch/v1',
        kind: 'CronJob',
        metadata: { name: 'nightly' },
        spec: { jobTemplate: { spec: { template, parallelism: 2 } } },
      },
    ],
    { pods: [{ name: 'p', count: 5, placement: 'spread' }] },
  );
  expect(shapes.map(({ owner, pods, isSpread }) => [owner, pods.length, isSpread])).toEqual([
    ['Deployment default/unsaid', 1, true],
    ['Deployment default/queue', 7, true],
    ['StatefulSet default/db', 3, true],
    ['Job default/wide', 4, false],
    ['Job default/paused', 1, false],
    ['CronJob default/nightly', 2, false],
    ['group "p"', 5, false],
  ]);
  expect(shapes[2].pods[2].labels).toMatchObject({ app: 'db', 'statefulset.kubernetes.io/pod-name': 'db-2' });
});

test("a pod's disks count, but not a shared file system, and a clone's stay in their zones", async () => {
  const volumes = ['disk', 'files'].map((claimName) => ({
    name: claimName,
    persistentVolumeClaim: { claimName },
  }));
  const cloned = workload('StatefulSet', 'cloned', 4, requesting('1'));
  cloned.spec.template.metadata.annotations = recordNeeds({ volumes: 2, zones: { a: 2, b: 1, gone: 1 } });
  const shapes = await shapesOf([
    claim('files', { accessModes: ['ReadWriteMany'] }),
    workload('Deployment', 'web', 1, requesting('1', { volumes })),
    cloned,
  ]);
  expect(
    shapes.map(({ spec }) => spec.containers[0].resources.requests['fake-nodes/attached-volumes']),
  ).toEqual(['1', '2']);
  expect(shapes[1].pods.map(({ zone }) => zone)).toEqual(['a', 'a', 'b', undefined]);
});

test.each([
  ['share the claim "data"', [claim('data'), deployment('web', 3, mounting('data'))]],
  [
    'claims devices',
    [
      deployment('web', 1, {
        containers: [
          {
            name: 'main',
            resources: { limits: { 'deviceclass.resource.kubernetes.io/gpu.example.com': 1 } },
          },
        ],
      }),
    ],
  ],
  [
    'names the scheduler "volcano"',
    [workload('Deployment', 'web', 1, requesting('1', { schedulerName: 'volcano' }))],
  ],
  [
    'cannot tell how many pods Rollout default/web makes',
    [{ ...workload('Rollout', 'web', 1, requesting('1')), apiVersion: 'argoproj.io/v1alpha1' }],
  ],
  [
    'keeps pods to certain nodes',
    [
      deployment('web', 1, mounting('data')),
      { apiVersion: 'v1', kind: 'PersistentVolume', metadata: { name: 'local' }, spec: { nodeAffinity: {} } },
    ],
  ],
])('what could need more nodes is refused: %s', (message, objects) =>
  expect(shapesOf(objects)).rejects.toThrow(message),
);

test.each([
  [{ nodes: [{ name: 'n' }] }, [], 'there are no pods to fit'],
  [{ pods: [{ name: 'p' }] }, [], 'no nodes to scale'],
  [{ nodes: [{ name: 'n', zones: 'a' }], pods: [{ name: 'p' }] }, ['--survive=zone'], 'two zones or more'],
  [
    { nodes: [{ name: 'n' }], pods: [{ name: 'p' }] },
    ['--preset=m5.large,m5.lrage'],
    'Did you mean "m5.large"',
  ],
])('%j with %j is refused before a cluster is started', async (spec, flags, message) => {
  const { exitCode, stderr } = await command(['fit', '-f', saveFleet('refused', spec), ...flags]);
  expect({ exitCode, stderr }).toEqual({
    exitCode: 2,
    stderr: expect.stringMatching(new RegExp(`^error: .*${message}`)),
  });
});

test.each([
  [[{ matchExpressions: [{ key: 'cores', operator: 'Gt', values: ['4'] }] }], true],
  [[{ matchExpressions: [{ key: 'absent', operator: 'Lt', values: ['4'] }] }], false],
  [
    [
      {
        matchExpressions: [
          { key: 'absent', operator: 'NotIn', values: ['x'] },
          { key: 'cores', operator: 'Exists' },
        ],
      },
    ],
    true,
  ],
  [[{}, { matchFields: [{ key: 'metadata.name', operator: 'In', values: ['n'] }] }], true],
  [[{}, { matchExpressions: [{ key: 'cores', operator: 'DoesNotExist' }] }], false],
])('the node affinity %j is met: %s', (nodeSelectorTerms, isMet) => {
  const affinity = {
    nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } },
  };
  const node = { name: 'n', labels: { cores: '8' } };
  expect(mayRunOn({ affinity }, node, [{ key: 'soft', effect: 'PreferNoSchedule' }])).toBe(isMet);
  expect(mayRunOn({ affinity }, node, [{ key: 'hard', effect: 'NoSchedule' }])).toBe(false);
});
