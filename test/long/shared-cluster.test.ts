// A cluster that others use too, and that the commands do not know for a local one.
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { createFleet, loadFleet } from '../../src/index.js';
import {
  addAccount,
  addRealNode,
  adminUser,
  api,
  condition,
  membersOf,
  names,
  select,
} from '../support/api.js';
import { command, fakeNodes, json, kubectl, outcome, output, said } from '../support/cli.js';
import { useCluster } from '../support/cluster.js';
import { fleetDocument, saveAll, saveFleet, scenarioDocument } from '../support/files.js';
import { apartFrom, HOST, requesting, spreadOver, workload, ZONE } from '../support/production.js';
import { startProxy } from '../support/proxy.js';
import { stageDocument } from '../support/stages.js';
import { claim } from '../support/workloads.js';

useCluster(['controllers', 'scheduler']);

const NODES = [{ name: 'n', count: 1 }];
const LEASES = '/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases';
const object = (apiVersion, kind, name, fields = {}) => ({ apiVersion, kind, metadata: { name }, ...fields });
const service = (name, spec) => object('v1', 'Service', name, { spec: { ports: [{ port: 80 }], ...spec } });
const app = (kind, name, spec = {}) => workload(kind, name, 0, requesting('1m', spec));
const pod = (name, spec = {}) => ({
  ...object('v1', 'Pod', name, { spec: requesting('1m', spec) }),
  metadata: { name, labels: { app: name } },
});
const budget = (name) =>
  object('policy/v1', 'PodDisruptionBudget', name, {
    spec: { minAvailable: 1, selector: { matchLabels: { app: name } } },
  });
const stateful = (name, replicas, spec) => {
  const set = workload('StatefulSet', name, replicas, requesting('1m'));
  return {
    ...set,
    spec: { ...set.spec, podManagementPolicy: 'Parallel', volumeClaimTemplates: [claim('data', spec)] },
  };
};
const withManifests = (...manifests) => ({
  nodes: NODES,
  manifests: [saveAll('manifests.yaml', ...manifests)],
});
const webPods = { nodes: NODES, pods: [{ name: 'p', labels: { app: 'web' } }] };

/** Makes objects as someone else would, for the length of the test. */
async function addTheirs(...objects) {
  const file = saveAll('theirs.yaml', ...objects);
  await kubectl(['create', '-f', file]);
  onTestFinished(() => kubectl(['delete', '--ignore-not-found', '--force', '--wait=false', '-f', file]));
}

beforeAll(() => kubectl('wait --for=create serviceaccount/default'));
const remote = () => startProxy(({ pass }) => pass(), { user: adminUser() });

describe('what a fleet would do to others is refused before the first write, with the flag that allows it', () => {
  const tolerant = { tolerations: [{ operator: 'Exists' }] };
  const cron = object('batch/v1', 'CronJob', 'nightly', {
    spec: {
      schedule: '0 0 1 1 *',
      jobTemplate: {
        spec: { template: { spec: requesting('1m', { ...tolerant, restartPolicy: 'Never' }) } },
      },
    },
  });

  const mounting = { volumes: [{ name: 'v', persistentVolumeClaim: { claimName: 'theirs' } }] };

  test.each([
    ['traffic', 'Service default/web', [service('web', { selector: { app: 'web' } })], () => webPods],
    [
      'traffic',
      'Service default/chart',
      [service('chart', { selector: { app: 'x' } })],
      () => withManifests(app('Deployment', 'x')),
    ],
    [
      'traffic',
      'Service default/ours',
      [pod('web')],
      () => withManifests(service('ours', { selector: { app: 'web' } })),
    ],
    ['adoption', 'PodDisruptionBudget default/web', [budget('web')], () => webPods],
    ['adoption', 'ReplicaSet default/web', [app('ReplicaSet', 'web')], () => webPods],
    [
      'scheduling',
      'Deployment default/anywhere',
      [app('Deployment', 'anywhere', tolerant), app('Deployment', 'polite')],
      () => ({ nodes: NODES }),
    ],
    ['scheduling', 'CronJob default/nightly', [cron], () => ({ nodes: NODES })],
    [
      'scheduling',
      'Deployment default/polite',
      [app('Deployment', 'polite')],
      () => ({ nodes: [{ name: 'n', fakeTaint: false }] }),
    ],
    [
      'scheduling',
      'Deployment default/even',
      [app('Deployment', 'even', spreadOver('even', HOST))],
      () => ({ nodes: NODES }),
    ],
    [
      'scheduling',
      'Deployment default/api',
      [app('Deployment', 'api')],
      () => withManifests(pod('shy', apartFrom('api', ZONE))),
    ],
    [
      'scheduling',
      'Deployment default/shy',
      [app('Deployment', 'shy', apartFrom('web', ZONE))],
      () => webPods,
    ],
    [
      'traffic',
      'Endpoints default/web',
      [service('web')],
      () => withManifests(object('v1', 'Endpoints', 'web')),
    ],
    [
      'traffic',
      'Service default/idle',
      [app('Deployment', 'idle')],
      () => withManifests(service('idle', { selector: { app: 'idle' } })),
    ],
    [
      'adoption',
      'Deployment default/api',
      [app('Deployment', 'api')],
      () => withManifests({ ...app('ReplicaSet', 'set'), metadata: { name: 'set', labels: { app: 'api' } } }),
    ],
    [
      'volumes',
      'StatefulSet default/taker',
      [claim('data-taker-0')],
      () => withManifests(stateful('taker', 0, { storageClassName: 'fake-nodes' })),
    ],
    [
      'volumes',
      'PersistentVolume free',
      [],
      () =>
        withManifests(
          object('v1', 'PersistentVolume', 'free', {
            spec: {
              storageClassName: 'slow',
              accessModes: ['ReadWriteOnce'],
              capacity: { storage: '1Gi' },
              hostPath: { path: '/none' },
            },
          }),
        ),
    ],
    [
      'policies',
      'ClusterRole wider',
      [],
      () =>
        withManifests({
          ...object('rbac.authorization.k8s.io/v1', 'ClusterRole'),
          metadata: { name: 'wider', labels: { 'rbac.authorization.k8s.io/aggregate-to-view': 'true' } },
        }),
    ],

    [
      'load-balancers',
      'Service default/public',
      [],
      () => withManifests(service('public', { type: 'LoadBalancer' })),
    ],
    ['volumes', 'StatefulSet default/db', [], () => withManifests(stateful('db', 0))],
    ['volumes', 'Pod default/reader', [], () => withManifests(pod('reader', mounting))],
    [
      'policies',
      'ValidatingWebhookConfiguration hook',
      [],
      () =>
        withManifests(object('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', 'hook')),
    ],
    [
      'policies',
      'NetworkPolicy default/deny',
      [pod('web')],
      () =>
        withManifests(object('networking.k8s.io/v1', 'NetworkPolicy', 'deny', { spec: { podSelector: {} } })),
    ],
    [
      'dropped-fields',
      'spec.hostnameOverride of Pod new/gated',
      [],
      () =>
        withManifests({
          ...pod('gated', { hostnameOverride: 'h' }),
          metadata: { name: 'gated', namespace: 'new' },
        }),
    ],
  ])('%s: %s', async (effect, named, theirs, spec) => {
    await addRealNode('real');
    if (theirs.length > 0) await addTheirs(...theirs);
    const file = saveAll('fleet.yaml', fleetDocument('guest', spec()), scenarioDocument([{ wait: '1ms' }]));
    const writes = [];
    const proxy = await startProxy(({ method, url, pass }) => {
      if (method !== 'GET' && !url.includes('dryRun=All')) writes.push(url);
      return pass();
    });
    for (const verb of ['create', 'apply', 'bench', 'play']) {
      const { exitCode, stderr } = await command([verb, '-f', file, '--yes'], proxy);
      const name = named.replace('.', '\\.');
      expect([exitCode, stderr]).toEqual([
        2,
        expect.stringMatching(new RegExp(`\nerror: [^\n]*: ${name}. To allow that, pass --allow ${effect}$`)),
      ]);
    }
    const options = { kubeconfig: proxy.kubeconfig, allowRealCluster: true };
    await expect(createFleet(await loadFleet(file), options)).rejects.toThrow(named);
    expect(writes).toEqual([]);
    await output(['create', '-f', file, '--yes', '--allow', effect], proxy);
    await output('delete --name guest');
  });

  test('a cluster with nothing of others asks nothing, and one that has scaled to zero does', async () => {
    const file = saveFleet(
      'easy',
      withManifests(service('public', { type: 'LoadBalancer', selector: { app: 'db' } }), stateful('db', 0)),
    );
    await output(['create', '-f', file], await remote());
    await output('delete --name easy');
    await addTheirs(app('Deployment', 'dns'));
    expect((await command('create --count 1', await remote())).stderr).toMatch(
      /wait for real nodes.*\n.*--yes$/,
    );
    expect((await command(['create', '-f', file], await remote())).stderr).toMatch(
      /--allow load-balancers\n.*--allow volumes$/,
    );
  });

  test('what is meant for fake nodes, or cannot reach them, is no obstacle', async () => {
    await addRealNode('real');
    await addTheirs(
      app('Deployment', 'tester', { tolerations: [{ key: 'kwok.x-k8s.io/node', operator: 'Exists' }] }),
      app('Deployment', 'pinned', { ...tolerant, nodeSelector: { pool: 'real' } }),
      service('other', { selector: { app: 'other' } }),
      app('Deployment', 'aware', spreadOver('aware', HOST, { nodeTaintsPolicy: 'Honor' })),
      app('Deployment', 'zonal', spreadOver('zonal', ZONE)),
    );
    const spec = { ...withManifests(stateful('db', 0, { storageClassName: 'fake-nodes' })), ...webPods };
    await output(['create', '--yes', '-f', saveFleet('polite', spec)], await remote());
    await output('delete --name polite');
  });

  test('taking the taint off nodes that exist is checked too', async () => {
    await addRealNode('real');
    await addTheirs(app('Deployment', 'polite'));
    await output('create --count 2 --yes');
    await output('apply --count 1');
    expect((await command('apply --count 1 --no-taint --yes')).stderr).toContain('--allow scheduling');
    await output('delete');
  });

  test('a user who may not look is refused too', async () => {
    const token = await addAccount('blind', [{ apiGroups: [''], resources: ['pods'], verbs: ['*'] }]);
    const proxy = await startProxy(({ pass }) => pass(), { user: { token } });
    expect((await command('create --pods 1', proxy)).stderr).toMatch(
      /may not list services.*--allow traffic\n/,
    );
  });
});

describe('prerequisites', () => {
  const crd = (plural) =>
    object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', `${plural}.example.com`, {
      spec: {
        group: 'example.com',
        scope: 'Namespaced',
        names: { plural, kind: plural.toUpperCase() },
        versions: [
          { name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } },
        ],
      },
    });
  const inside = (namespace, { metadata, ...rest }) => ({ ...rest, metadata: { ...metadata, namespace } });
  const left = async () => [
    ...names(await select('namespaces', 'fake-nodes/prerequisite-of')),
    ...names(await select('apiextensions.k8s.io/v1/customresourcedefinitions', '')),
  ];

  test('delete removes a namespace or CRD only when nothing else is in it', async () => {
    const web = workload('Deployment', 'web', 2, requesting('1m'), 'alone');
    const ours = [
      crd('ones'),
      crd('twos'),
      web,
      inside('alone', service('web', { selector: { app: 'web' } })),
      inside('joint', object('example.com/v1', 'ONES', 'ours')),
    ];
    await output(['create', '-f', saveFleet('lodger', withManifests(...ours))]);
    await expect.poll(() => select('pods', 'app=web')).toHaveLength(2);
    await addTheirs(
      inside('joint', object('v1', 'Secret', 'theirs')),
      object('example.com/v1', 'TWOS', 'theirs'),
    );
    const { exitCode, stderr } = await command('delete --name lodger --prerequisites');
    expect([exitCode, stderr]).toEqual([
      0,
      expect.stringMatching(
        /kept the Namespace "joint", because it holds the Secret joint\/theirs.*\n.*"twos.example.com".*TWOS default\/theirs/,
      ),
    ]);
    expect((await left()).filter((name) => name !== 'new')).toEqual(['joint', 'twos.example.com']);
    await kubectl('get secret theirs -n joint');
  });

  test("a play's clean-up keeps a namespace in which someone has put a Secret", async () => {
    const steps = [{ run: 'kubectl create secret generic theirs -n played'.split(' ') }];
    const file = saveAll(
      'play.yaml',
      fleetDocument('played', { nodes: NODES, pods: [{ name: 'p', namespace: 'played' }] }),
      scenarioDocument(steps),
    );
    expect(await command(['play', '-f', file])).toMatchObject({
      exitCode: 0,
      stderr: expect.stringContaining('kept the Namespace "played"'),
    });
    expect((await api('/api/v1/namespaces/played')).status.phase).toBe('Active');
  });
});

test("delete takes the claims that were made for the fleet's StatefulSet, and not one that it found there", async () => {
  const found = claim('data-db-0');
  await addTheirs({ ...found, metadata: { ...found.metadata, labels: { owner: 'them' } } });
  await output(['create', '-f', saveFleet('disks', withManifests(stateful('db', 3)))]);
  const claims = async () => names(await select('persistentvolumeclaims', ''));
  await expect.poll(claims).toHaveLength(3);
  expect(await json('delete --name disks')).toMatchObject({ deleted: 4 });
  expect(await claims()).toEqual(['data-db-0']);
});

test('delete also takes what is added to the fleet meanwhile, and names the other fleets for one that is absent', async () => {
  await output('create --name late --count 1');
  let adding;
  const proxy = await startProxy(async ({ method, pass }) => {
    if (method === 'DELETE') await (adding ??= output('create --name late --count 3'));
    return pass();
  });
  expect((await command('delete --name ltae')).stderr).toContain(
    'there is no fleet "ltae". The cluster has: late.',
  );
  expect(await json('delete --name late', proxy)).toMatchObject({ deleted: 3 });
  expect(await membersOf('late')).toEqual([]);
});

test('delete with a namespace takes nothing from another', async () => {
  const file = saveFleet('wide', { pods: [{ name: 'p', count: 2, namespace: ['default', 'kube-public'] }] });
  await output(['create', '-f', file]);
  expect(await command('delete --name wide -n default')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('"kube-public"'),
  });
  expect(await json('delete --name wide')).toMatchObject({ deleted: 2 });
});

test('--yes on a play does not let Stages change the objects of others, and --allow stages does', async () => {
  await addTheirs({
    ...object('v1', 'ConfigMap', 'theirs'),
    metadata: { name: 'theirs', labels: { a: 'b' } },
  });
  const stage = stageDocument('mark', 'ConfigMap', {
    selector: { matchLabels: { a: 'b' } },
    next: { patches: [{ type: 'merge', template: 'data: { staged: "yes" }' }] },
  });
  const play = async (step, ...flags) =>
    command(
      [
        'play',
        '-f',
        saveAll('staged.yaml', fleetDocument('staged', { nodes: NODES }), scenarioDocument([step]), stage),
        ...flags,
      ],
      await remote(),
    );
  expect((await play({ wait: '500ms' }, '--yes')).stderr).toContain('act only on the objects of fleets');
  expect((await api('/api/v1/namespaces/default/configmaps/theirs')).data).toBeUndefined();
  const staged = { run: ['kubectl', 'wait', 'configmap/theirs', '--for=jsonpath={.data.staged}=yes'] };
  expect((await play(staged, '--allow', 'stages')).exitCode).toBe(0);
});

describe('the one fleet that is meant', () => {
  const down = async () =>
    names((await select('nodes', '')).filter(({ metadata }) => metadata.annotations?.['fake-nodes/failed']));

  /** Gives the function that reads what it has said. */
  async function startRun() {
    const child = fakeNodes(['run', '--node-lease-duration-seconds=4'], await remote());
    onTestFinished(async () => {
      child.kill('SIGKILL');
      await child;
    });
    let log = '';
    child.stderr.on('data', (chunk) => (log += chunk));
    await said(child, /Acting as/);
    return () => log;
  }

  async function addFleets(...fleets) {
    for (const name of fleets) await output(`create --name ${name} --count 2`);
    onTestFinished(async () => {
      for (const name of fleets) await output(`delete --name ${name}`);
    });
  }

  test("fail, recover and run leave other fleets' nodes, and kwok's, alone", async () => {
    await api('/api/v1/nodes', 'POST', {
      metadata: { name: 'kwoks', annotations: { 'kwok.x-k8s.io/node': 'fake' } },
    });
    onTestFinished(() => api('/api/v1/nodes/kwoks', 'DELETE'));
    expect((await command('fail --percent 100')).stderr).toContain('made by kwok, and belong to no fleet');
    await addFleets('one');
    expect((await json('fail --percent 100')).nodes).toEqual(['one-node-000000', 'one-node-000001']);
    await addFleets('two');
    for (const verb of ['fail --percent 100', 'recover', 'run'])
      expect(await command(verb)).toMatchObject({
        exitCode: 2,
        stderr: expect.stringContaining('several fleets: one, two'),
      });
    await addFleets('fake');
    expect((await json('fail --percent 100')).nodes).toEqual(['fake-node-000000', 'fake-node-000001']);
    await output('recover');
    expect(await down()).toEqual(['one-node-000000', 'one-node-000001']);
    expect((await startRun())()).toContain('kubelet of 2 nodes');
    expect((await json('fail --all-fleets --percent 100')).updated).toBe(5);
  });

  test('a choice of nothing is no success', async () => {
    await addFleets('few');
    await output('fail --count 1 --name few');
    for (const args of [
      'fail --percent 10',
      'fail --count 0',
      'recover --name fwe',
      'recover -l a=b',
      'status --name fwe',
    ])
      expect([args, (await command(args)).exitCode]).toEqual([args, 2]);
    await output('recover');
    expect((await command('recover')).stderr).toContain('are up already');
  });

  test('a run that starts before any fleet takes the first that comes', async () => {
    await startRun();
    await addFleets('first', 'second');
    await expect
      .poll(
        async () => (await api(LEASES)).items.filter(({ spec }) => spec.leaseDurationSeconds === 4).length,
      )
      .toBe(2);
    expect(names((await api(LEASES)).items)).toEqual(['first-node-000000', 'first-node-000001']);
  });

  test.each(['kwok', 'held-n-000001'])(
    'run leaves a node alone while %s renews its lease, and then takes it over',
    async (holderIdentity) => {
      const lease = () => ({
        metadata: { name: 'held-n-000001' },
        spec: {
          holderIdentity,
          leaseDurationSeconds: 4,
          renewTime: new Date().toISOString().replace('Z', '000Z'),
        },
      });
      await output([
        'create',
        '-f',
        saveFleet('held', {
          nodes: [{ name: 'n', count: 2 }],
          pods: [{ name: 'p', count: 2, placement: 'spread' }],
        }),
      ]);
      onTestFinished(() => output('delete --name held'));
      await api(LEASES, 'POST', {
        ...lease(),
        metadata: {
          name: 'held-n-000001',
          labels: { 'app.kubernetes.io/managed-by': 'fake-nodes', 'fake-nodes/fleet': 'held' },
        },
      });
      const renewing = setInterval(() => api(`${LEASES}/held-n-000001`, 'PATCH', lease()), 300);
      onTestFinished(() => clearInterval(renewing));
      await expect.poll(await startRun()).toContain('ignoring 1 node that another kubelet');
      const readiness = async () => (await membersOf('held', 'pods')).map((each) => condition(each));
      await expect.poll(readiness).toEqual(['True', undefined]);
      clearInterval(renewing);
      await expect.poll(readiness).toEqual(['True', 'True']);
    },
  );

  test('a second run gives way to the first', async () => {
    await addFleets('twice');
    await startRun();
    await expect.poll(async () => (await api(LEASES)).items).toHaveLength(2);
    await expect.poll(await startRun()).toMatch(/ignoring \d nodes? that another kubelet/);
  });
});

describe('a recording that measured nothing meets no expectation', () => {
  const record = (flags, ...more) => outcome(['record', '--for', '100ms', ...flags.split(' '), ...more]);

  test('where no pod matches', async () => {
    expect(await record('-n absent --expect', 'pods.pending == 0')).toMatchObject({
      exitCode: 3,
      unmeasured: 'no-pods',
      expectations: [{ found: null }],
    });
    expect(await record('-l app=absent')).toMatchObject({
      exitCode: 1,
      stopped: expect.stringContaining('no pod matched'),
    });
    expect((await record('-n absent --expect', 'nodes.end >= 0')).exitCode).toBe(0);
  });

  test('where no scheduler is at work, also when it is judged anew', async () => {
    await addTheirs(pod('waiting', { schedulerName: 'dead' }));
    expect(await record('-l app=waiting --out dead.json --expect', 'pods.preempted == 0')).toMatchObject({
      exitCode: 3,
      unmeasured: 'no-scheduler',
    });
    expect((await command(['report', 'dead.json', '--expect', 'pods.pending <= 5'])).exitCode).toBe(3);
  });

  test('and a play that waits for Jobs which never were fails', async () => {
    const file = saveAll('jobless.yaml', scenarioDocument([{ wait: 'finished' }]));
    expect(await outcome(['play', '-f', file])).toMatchObject({
      exitCode: 1,
      stopped: expect.stringContaining('there has been none'),
    });
  });
});
