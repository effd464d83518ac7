// The answer of fit is tried for real: with Kubernetes' own controllers, which make the pods in any order.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { api, condition, membersOf } from '../support/api.js';
import { outcome, output } from '../support/cli.js';
import { useCluster } from '../support/cluster.js';
import { fleetDocument, saveAll } from '../support/files.js';
import { apartFrom, HOST, spreadOver, workload, ZONE } from '../support/production.js';

useCluster(['controllers', 'scheduler', 'run']);

const RULES = {
  none: () => ({}),
  apart: (name) => apartFrom(name),
  apartFromFirst: () => apartFrom('w0'),
  zones: (name) => spreadOver(name, ZONE),
  zonesThatWork: (name) => spreadOver(name, ZONE, { nodeTaintsPolicy: 'Honor' }),
  hosts: (name) => spreadOver(name, HOST, { nodeTaintsPolicy: 'Honor' }),
  pool: () => ({ nodeSelector: { pool: 'p1' } }),
};

const fleets = fc.record({
  cpu: fc.constantFrom(4, 8),
  survives: fc.boolean(),
  workloads: fc.array(
    fc.record({
      kind: fc.constantFrom('Deployment', 'Autoscaled', 'StatefulSet', 'Job'),
      pods: fc.integer({ min: 2, max: 6 }),
      cpu: fc.constantFrom('500m', '1', '2', '3'),
      memory: fc.constantFrom('1Gi', '2Gi', '6Gi'),
      rule: fc.constantFrom('none', ...Object.keys(RULES)),
    }),
    { minLength: 2, maxLength: 4 },
  ),
});

// A Job waits twice as long after each pod that it has lost.
const podsOf = ({ kind, pods }) => (kind === 'Job' ? Math.min(pods, 3) : pods);

function manifestsOf({ kind, cpu, memory, rule, ...rest }, index) {
  const [name, pods] = [`w${index}`, podsOf({ kind, ...rest })];
  const spec = {
    containers: [{ name: 'main', image: 'app', resources: { requests: { cpu, memory } } }],
    tolerations: [
      {
        key: 'node.kubernetes.io/unreachable',
        operator: 'Exists',
        effect: 'NoExecute',
        tolerationSeconds: 0,
      },
    ],
    ...RULES[rule](name),
  };
  const metadata = { name };
  if (kind === 'Job') {
    const template = { metadata: { labels: { app: name } }, spec: { ...spec, restartPolicy: 'Never' } };
    return { apiVersion: 'batch/v1', kind, metadata, spec: { parallelism: pods, template } };
  }
  if (kind !== 'Autoscaled') return workload(kind, name, pods, spec);
  const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name };
  return [
    workload('Deployment', name, undefined, spec),
    {
      apiVersion: 'autoscaling/v2',
      kind: 'HorizontalPodAutoscaler',
      metadata,
      spec: { scaleTargetRef, minReplicas: pods, maxReplicas: 20 },
    },
  ];
}

/** Counts the ready pods on working nodes. It removes those of a StatefulSet from dead nodes, as an operator would have to. */
async function countRunning(fleet) {
  const nodes = await membersOf(fleet);
  const isUp = (name) => nodes.some((node) => node.metadata.name === name && condition(node) === 'True');
  const pods = (await api('/api/v1/namespaces/default/pods')).items;
  for (const { metadata } of pods)
    if (metadata.deletionTimestamp && metadata.ownerReferences[0].kind === 'StatefulSet')
      await api(
        `/api/v1/namespaces/default/pods/${metadata.name}`,
        'DELETE',
        { gracePeriodSeconds: 0, preconditions: { uid: metadata.uid } },
        [404, 409],
      );
  return pods.filter(
    (pod) => !pod.metadata.deletionTimestamp && isUp(pod.spec.nodeName) && condition(pod) === 'True',
  ).length;
}

const samples = fc.sample(fleets, {
  seed: Number(process.env.ORACLE_SEED ?? 1),
  numRuns: Number(process.env.ORACLE_RUNS ?? 5),
});
const answered = new Set();

test.for(samples.map((sample, index) => ({ ...sample, name: `oracle${index}` })))(
  'every pod of $name runs on the nodes that fit gives',
  { timeout: 600_000 },
  async ({ name, cpu, survives, workloads }, { onTestFinished }) => {
    const nodes = ['p0', 'p1'].map((pool) => ({
      name: pool,
      count: 3,
      capacity: { cpu, memory: '16Gi' },
      zones: ['a', 'b', 'c'],
      labels: { pool },
    }));
    const file = saveAll(
      `${name}.yaml`,
      fleetDocument(name, {
        nodes,
        manifests: saveAll(`${name}-pods.yaml`, ...workloads.flatMap(manifestsOf)),
      }),
      {
        apiVersion: 'fake-nodes/v1alpha1',
        kind: 'PodLifecycle',
        spec: { rules: [{ runTime: 'forever' }] },
      },
    );
    const { results, exitCode, stderr } = await outcome([
      'fit',
      '-f',
      file,
      ...(survives ? ['--survive=zone'] : []),
    ]);
    const context = JSON.stringify({ cpu, survives, workloads, stderr });
    if (exitCode !== 0) {
      // Only a spread that counts a dead zone can keep these pods from every number of nodes.
      const blamed = results[0].unplaceable.map(({ owner }) => workloads[owner.at(-1)].rule);
      expect([survives, ...new Set(blamed)], context).toEqual([true, 'zones']);
      return;
    }

    onTestFinished(async () => {
      await output(`delete --name ${name}`);
      await api('/api/v1/namespaces/default/pods', 'DELETE', { gracePeriodSeconds: 0 });
    });
    const sized = Object.entries(results[0].groups).map(([group, count]) => ({ name: group, count }));
    await output([
      'create',
      '-f',
      file,
      '-f',
      saveAll(`${name}-sized.yaml`, fleetDocument(name, { nodes: sized })),
    ]);
    const wanted = workloads.reduce((sum, each) => sum + podsOf(each), 0);
    await expect.poll(() => countRunning(name), { message: context }).toBe(wanted);
    if (survives) {
      await output(`fail --name ${name} --zone ${results[0].lostZone ?? 'a'} --detect 0s --taint-at-once`);
      await expect.poll(() => countRunning(name), { message: context }).toBe(wanted);
    }
    answered.add(survives);
  },
);

test('the samples had answers, both with the loss of a zone and without', () =>
  expect([...answered].sort()).toEqual([false, true]));
