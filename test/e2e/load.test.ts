// Templates of several documents, and the steps that keep changing them.
import { readFileSync } from 'node:fs';

import { expect, test } from 'vitest';
import { applyFleet, createFleet, defineFleet, deleteFleet, play } from '../../src/index.js';
import { membersOf, names, requestCount, select } from '../support/api.js';
import { json } from '../support/cli.js';
import { useCluster } from '../support/cluster.js';
import { WIDGET_CRD } from '../support/controllers.js';
import { inProject, save } from '../support/files.js';
import { startProxy } from '../support/proxy.js';
import { look, seen } from '../support/steps.js';
import { configMapText, deploymentText, saveDocuments, tenants } from '../support/tenants.js';
import { deployment } from '../support/workloads.js';

useCluster(['controllers', 'scheduler', 'run']);

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const namespacesOf = (fleet) => select('namespaces', `fake-nodes/prerequisite-of=${fleet}`);
const settings = (count) => ({ name: 'tenant', count, template: saveDocuments(configMapText('{{name}}')) });

test('create, apply and delete count every object of a copy', async () => {
  const fleetOf = (count, options, documents) =>
    defineFleet({ name: 'many', nodes: [{ name: 'node' }], objects: [tenants(count, documents)] }, options);
  const shards = [
    await createFleet(await fleetOf(3, { shard: '0/2' })),
    await createFleet(await fleetOf(3, { shard: '1/2' })),
  ];
  expect(sum(shards.map(({ created }) => created))).toBe(1 + 3 * 2);
  expect(await applyFleet(await fleetOf(3), { wait: true })).toMatchObject({ unchanged: 7, created: 0 });
  expect((await select('pods', 'app=web')).map(({ status }) => status.phase)).toEqual(
    Array(3).fill('Running'),
  );

  const changed = [configMapText('settings', 'a: "{{index}}"'), configMapText('more')];
  expect(await applyFleet(await fleetOf(2, {}, changed))).toMatchObject({
    unchanged: 1,
    updated: 2,
    created: 2,
    deleted: 1 + 3,
  });
  expect([
    await membersOf('many', 'apps/v1/deployments'),
    (await membersOf('many', 'configmaps')).length,
  ]).toEqual([[], 4]);
  expect(await deleteFleet('many')).toMatchObject({ deleted: 5 });
});

test('the example on tenants, at a small size, does to the cluster what it reports', async () => {
  const read = (file) => readFileSync(inProject('examples/tenants', file), 'utf8');
  save('tenant.yaml.hbs', read('tenant.yaml.hbs'));
  const small = read('scenario.yaml')
    .replace('count: 200, rate: 5', 'count: 20, rate: 20')
    .replace('every: 5s', 'every: 1s')
    .replaceAll('for: 10m', 'for: 3s')
    .replace('<= 2s', '<= 1m');
  const patches = () => requestCount('resource="configmaps"', 'verb="PATCH"');
  const before = await patches();
  const { metrics, steps } = await json(['play', '-f', save('small.yaml', small), '--keep', '--count=5']);

  const [maps, services, workloads] = await Promise.all(
    ['configmaps', 'services', 'apps/v1/deployments'].map((resource) => membersOf('tenants', resource)),
  );
  const namespaces = names(await namespacesOf('tenants'));
  expect(namespaces).toHaveLength(20);
  for (const objects of [maps, services, workloads])
    expect(objects.map(({ metadata }) => metadata.namespace)).toEqual(namespaces);
  expect(steps.find(({ what }) => what.startsWith('scale')).changes).toBe(20);

  // One tenant in each of 15 rounds. The server counts the patches, and each change of a Deployment.
  expect([metrics.steps.settings.changes, (await patches()) - before]).toEqual([15, 15]);
  expect(Math.max(...maps.map(({ data }) => Number(data.revision)))).toBe(15);
  expect(metrics.steps.resizing.changes).toBe(sum(workloads.map(({ metadata }) => metadata.generation - 1)));
  const replicas = workloads.map(({ spec }) => spec.replicas);
  expect(Math.max(...replicas)).toBeGreaterThan(4 * Math.min(...replicas));
  const running = (await select('pods', 'app=web')).filter(
    ({ metadata, status }) =>
      namespaces.includes(metadata.namespace) && !metadata.deletionTimestamp && status.phase === 'Running',
  );
  expect(running).toHaveLength(sum(replicas));
  expect(await deleteFleet('tenants')).toMatchObject({ deleted: 5 + 3 * 20 });
});

test('copies come, change, churn and go as a whole', async () => {
  const all = 'namespaces,configmaps,deployments -A -l app.kubernetes.io/managed-by=fake-nodes';
  const group = 'tenant';
  const { metrics } = await play({
    fleet: { name: 'whole', nodes: [{ name: 'node' }], objects: [tenants(1)] },
    steps: [
      { name: 'come', scale: { group, count: 3, rate: 0.9 } },
      {
        together: [
          {
            name: 'text',
            update: { group, set: { revision: 'r{{revision}}-{{index}}' }, every: '200ms', for: '600ms' },
          },
          { name: 'size', update: { group, set: { replicas: 2 }, every: '200ms', for: '400ms' } },
        ],
      },
      look('updated.json', all),
      { churn: { group, percent: 100, every: '1ms', for: '1ms' } },
      look('churned.json', all),
      { scale: { group, count: 1 } },
      look('shrunk.json', all),
      { scale: { group, count: 2 } },
      look('again.json', all),
    ],
  });

  const own = (file) =>
    seen(file).filter(({ metadata }) => (metadata.namespace ?? metadata.name).startsWith('whole-'));
  const stateOf = (file) =>
    own(file).map(
      ({ metadata, data, spec }) => data?.revision ?? spec.replicas ?? Number(metadata.name.at(-1)),
    );
  expect(stateOf('updated.json')).toEqual([0, 1, 2, 'r3-0', 'r3-1', 'r3-2', 2, 2, 2]);
  expect(stateOf('churned.json')).toEqual(stateOf('updated.json'));
  expect(
    own('churned.json').map(({ metadata }, n) => metadata.uid === own('updated.json')[n].metadata.uid),
  ).toEqual([...Array(3).fill(true), ...Array(6).fill(false)]);
  expect(stateOf('shrunk.json')).toEqual([0, 'r3-0', 2]);
  expect(stateOf('again.json')).toEqual([0, 1, 'r3-0', '0', 2, 1]);
  // Each Namespace came with its tenant, more than a second after the one before.
  expect(
    new Set(
      own('updated.json')
        .slice(0, 3)
        .map(({ metadata }) => metadata.creationTimestamp),
    ).size,
  ).toBe(3);
  // The second round of `size` had nothing to change.
  expect(metrics.steps).toMatchObject({ come: { changes: 2 }, text: { changes: 9 }, size: { changes: 3 } });
  expect(await namespacesOf('whole')).toEqual([]);
}, 120_000);

test("steps that run together keep each other's changes, and skip the copies that are not there", async () => {
  const template = saveDocuments(
    configMapText('{{name}}', 'both: "{{default values.a 0}}{{default values.b 0}}{{default values.c 0}}"'),
  );
  const group = 'map';
  const often = { group, every: '50ms', for: '500ms' };
  const all = 'configmaps -l fake-nodes/fleet=both';
  const { metrics } = await play({
    fleet: { name: 'both', objects: [{ name: group, count: 60, template }] },
    steps: [
      { together: [{ update: { group, set: { a: 1 } } }, { update: { group, set: { b: 1 } } }] },
      look('both.json', all),
      { scale: { group, count: 6 } },
      {
        together: [
          { update: { ...often, set: { c: '{{revision}}' } } },
          { churn: { ...often, percent: 100 } },
          { scale: { group, count: 2 } },
        ],
      },
      look('fewer.json', all),
      {
        together: [
          { name: 'come', scale: { group, count: 5, rate: 5 } },
          { churn: { ...often, percent: 100 } },
        ],
      },
    ],
  });
  expect(seen('both.json').map(({ data }) => data.both)).toEqual(Array(60).fill('110'));
  expect(seen('fewer.json').map(({ data }) => data.both)).toEqual(['1112', '1112']);
  expect(metrics.steps.come.changes).toBe(3);
});

test('scaling down leaves a Namespace that is older than the play', async () => {
  const fleet = { name: 'older', objects: [tenants(1, [configMapText()])] };
  await createFleet(await defineFleet(fleet));
  await deleteFleet('older');
  await play({ fleet, steps: [{ scale: { group: 'tenant', count: 0 } }] });
  expect((await namespacesOf('older')).map(({ status }) => status.phase)).toEqual(['Active']);
});

test('copies of a custom kind that has no namespace need names of their own', async () => {
  const crd = { ...WIDGET_CRD, spec: { ...WIDGET_CRD.spec, scope: 'Cluster' } };
  const group = tenants(2, [
    JSON.stringify(crd, undefined, 1),
    'apiVersion: example.com/v1\nkind: Widget\nmetadata: { name: same }',
  ]);
  await expect(createFleet(await defineFleet({ name: 'same', objects: [group] }))).rejects.toThrow(
    'used twice for a Widget',
  );
  expect(await namespacesOf('same')).toEqual([]);
});

test('a cluster that stalls shows as lag, and the arrivals after the stall are made up for', async () => {
  // Nothing is answered until all 20 have been asked for, which a sender that waits for answers would never do.
  const [asked, held] = [[], []];
  const { kubeconfig } = await startProxy(async ({ method, url, pass }) => {
    if (method === 'POST' && url.includes('/configmaps') && !url.includes('dryRun')) {
      if (asked.push(performance.now()) < 20) await new Promise((resolve) => held.push(resolve));
      for (const release of held.splice(0)) release();
    }
    await pass();
  });
  const { metrics } = await play(
    {
      fleet: { name: 'slow', objects: [settings(0)] },
      steps: [{ name: 'come', scale: { group: 'tenant', count: 20, rate: 20 } }],
    },
    { kubeconfig },
  );
  const { changes, lagSeconds } = metrics.steps.come;
  expect([changes, asked.length]).toEqual([20, 20]);
  // The first was due 19 gaps before the last, and the tenth 10 gaps.
  expect(lagSeconds.max).toBeGreaterThanOrEqual(0.94);
  expect(lagSeconds.p50).toBeGreaterThanOrEqual(0.44);
});

test('a write that the server refuses ends the play, and names the object of the copy', async () => {
  const fleet = {
    name: 'bad',
    objects: [
      {
        name: 'g',
        template: saveDocuments(configMapText('bad'), deploymentText(undefined, 'bad')),
        values: { replicas: 0 },
      },
    ],
  };
  await expect(play({ fleet, steps: [{ update: { group: 'g', set: { replicas: -1 } } }] })).rejects.toThrow(
    /copy bad-g-000000 failed: its Deployment default\/bad: .*spec.replicas/,
  );
  expect(await membersOf('bad', 'configmaps')).toEqual([]);
});

test('a named step in a repeat has its figures for each round, and for all', async () => {
  const burst = { name: 'burst', together: [{ scale: { group: 'pod', count: 4 } }, { wait: 'ready' }] };
  const { metrics } = await play({
    fleet: {
      name: 'again',
      nodes: [{ name: 'node', count: 2 }],
      pods: [{ name: 'pod', count: 0 }],
      objects: [settings(2)],
    },
    steps: [
      {
        repeat: {
          times: 3,
          steps: [
            burst,
            { name: 'touch', update: { group: 'tenant', set: { revision: '{{revision}}' } } },
            { scale: { group: 'pod', count: 0 } },
            { wait: '300ms' },
          ],
        },
      },
      look('revisions.json', 'configmaps -l fake-nodes/fleet=again'),
    ],
    expect: ['steps.burst.pods.created == 12', 'steps.burst/2.scheduleSeconds.count == 4'],
  });
  const rounds = (name) => [1, 2, 3].map((round) => metrics.steps[`${name}/${round}`]);
  const { burst: bursts, touch } = metrics.steps;
  expect(bursts.seconds).toBeCloseTo(sum(rounds('burst').map(({ seconds }) => seconds)), 2);
  expect(bursts.startSeconds.max).toBe(
    Math.max(...rounds('burst').map(({ startSeconds }) => startSeconds.max)),
  );
  expect(bursts.api.create.count).toBe(sum(rounds('burst').map(({ api: { create } }) => create.count)));
  const etcdOf = ({ processes }) => processes.etcd;
  expect(etcdOf(bursts).cpuSeconds).toBeCloseTo(
    sum(rounds('burst').map((round) => etcdOf(round).cpuSeconds)),
    1,
  );
  expect(etcdOf(bursts).memoryBytes.start).toBe(etcdOf(rounds('burst')[0]).memoryBytes.start);
  expect([touch.changes, touch.lagSeconds.max]).toEqual([
    6,
    Math.max(...rounds('touch').map(({ lagSeconds }) => lagSeconds.max)),
  ]);
  expect(seen('revisions.json').map(({ data }) => data.revision)).toEqual(['3', '3']);
});

test('nodes are uncordoned, updated, and rolled with no spare one', async () => {
  const query = 'nodes -l fake-nodes/fleet=rolled';
  const nodes = [{ name: 'node', count: 5, labels: { tier: '{{values.tier}}' }, values: { tier: 'old' } }];
  const { metrics } = await play({
    fleet: { name: 'rolled', nodes },
    steps: [
      { drain: { count: 3 } },
      { uncordon: { count: 2 } },
      { update: { group: 'node', percent: 40, set: { tier: 'new' } } },
      { fail: { selector: 'tier=new' } },
      look('cordoned.json', query),
      { recover: {} },
      { name: 'tight', roll: { surge: 0, unavailable: 2 } },
      { name: 'mixed', roll: { surge: 1, unavailable: 1 } },
      look('rolled.json', query),
    ],
  });
  expect(seen('cordoned.json').filter(({ spec }) => spec.unschedulable)).toHaveLength(1);
  expect(
    seen('cordoned.json')
      .map(({ metadata }) => `${metadata.labels.tier} ${'fake-nodes/failed' in metadata.annotations}`)
      .sort(),
  ).toEqual([...Array(2).fill('new true'), ...Array(3).fill('old false')]);
  expect(metrics.steps.tight.nodes).toMatchObject({ start: 5, peak: 5, end: 5 });
  expect(metrics.steps.mixed.nodes).toMatchObject({ peak: 6, end: 5 });
  expect(names(seen('rolled.json')).map((name) => Number(name.slice(-6)))).toEqual([10, 11, 12, 13, 14]);
});

test('a wait for named workloads passes while others are stuck, and fails for one that is stuck or absent', async () => {
  const stuck = deployment('stuck', 1, {
    containers: [{ name: 'a', image: 'a', resources: { requests: { cpu: 999 } } }],
  });
  const fleet = { name: 'some', nodes: [{ name: 'node' }] };
  const file = save('two.json', { apiVersion: 'v1', kind: 'List', items: [deployment('fine', 2), stuck] });
  const steps = [
    { apply: file },
    { wait: { ready: ['default/fine'] } },
    look('fine.json', 'pods -l app=fine'),
    { wait: { ready: ['default/fine', 'default/stuck', 'shop/typo'] }, timeout: '1s' },
  ];
  await expect(play({ fleet, steps, lifecycle: { rules: [{ startDelay: '500ms' }] } })).rejects.toThrow(
    /timed out after 1s: (?=.*Deployment stuck held)(?=.*shop\/typo held it up: there is no Deployment)(?!.*fine)/,
  );
  expect(seen('fine.json').map(({ status }) => status.phase)).toEqual(['Running', 'Running']);
});
