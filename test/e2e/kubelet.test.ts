// A cluster that is not ours, whose kubelet has only the permissions that `deploy run` asks for.
import { beforeAll, describe, expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import {
  addAccount,
  addRealNode,
  api,
  condition,
  kubeconfigOf,
  membersOf,
  requestCount,
} from '../support/api.js';
import { command, fakeNodes, kubectl, outcome, output, said } from '../support/cli.js';
import { useCluster } from '../support/cluster.js';
import { inHome, save, saveFleet } from '../support/files.js';
import { claim, mounting, podSpec } from '../support/workloads.js';

useCluster(['controllers', 'scheduler']);

const IN = '/api/v1/namespaces/default';
const env = {};
const pod = (name) => api(`${IN}/pods/${name}`);
const statusOf = async (name) => (await pod(name)).status;
const addPod = (name, spec, node = 0) =>
  api(`${IN}/pods`, 'POST', {
    metadata: { name, labels: { test: name } },
    spec: { nodeName: `base-node-00000${node}`, ...spec },
  });
const reasonsOf = async (name) =>
  (await api(`${IN}/events?fieldSelector=involvedObject.name=${name}`)).items.map(({ reason }) => reason);
const overfull = (name) =>
  saveFleet(name, {
    nodes: [{ name: 'small', capacity: { cpu: 2, pods: 3 } }],
    pods: [{ name: 'web', count: 6, placement: 'spread', requests: { cpu: 1 } }],
  });

async function run(name, spec, node) {
  await addPod(name, spec, node);
  await expect.poll(() => statusOf(name)).toMatchObject({ phase: 'Running' });
  return statusOf(name);
}

beforeAll(async () => {
  env.FAKE_NODES_HOME = inHome('elsewhere');
  const rules = [
    { selector: 'test=needy', requireMounts: true },
    { selector: 'test=probed', readyDelay: 'probes' },
  ];
  const devices = [{ driver: 'example.com' }];
  const fleet = saveFleet('base', { nodes: [{ name: 'node', count: 2, capacity: { cpu: 4 }, devices }] });
  const settings = [
    '--with',
    'all',
    '-f',
    save('rules.json', { apiVersion: 'fake-nodes/v1alpha1', kind: 'PodLifecycle', spec: { rules } }),
  ];
  const roles = parseAllDocuments(await output(['deploy', 'run', '-f', fleet, ...settings])).flatMap(
    (document) => document.toJS().rules ?? [],
  );
  const kubeconfig = save('kubelet.json', kubeconfigOf({ token: await addAccount('kubelet', roles) }));
  const child = fakeNodes(
    [
      'run',
      '--kubeconfig',
      kubeconfig,
      '--manage-nodes-with-label-selector',
      'fake-nodes/fleet!=lax',
      ...settings,
    ],
    { env },
  );
  await said(child, /Acting as/);
  await output(['create', '--wait', '-f', fleet]);
  return async () => {
    child.kill();
    expect((await child).stderr).not.toContain('warning');
  };
});

test('a plain pod costs one status write, and one more when it is deleted', async () => {
  const writes = () => requestCount('resource="pods"', 'subresource="status"');
  const before = await writes();
  await run('plain', podSpec('0'));
  await expect.poll(() => reasonsOf('plain')).toEqual(['Pulling', 'Pulled', 'Created', 'Started']);
  expect(await writes()).toBe(before + 1);
  await api(`${IN}/pods/plain`, 'PATCH', { metadata: { finalizers: ['example.com/look'] } });
  await api(`${IN}/pods/plain`, 'DELETE');
  await expect
    .poll(() => pod('plain'))
    .toMatchObject({
      metadata: { deletionGracePeriodSeconds: 0 },
      status: { phase: 'Succeeded', observedGeneration: 2 },
    });
  expect(await writes()).toBe(before + 2);
});

describe('a pod', () => {
  test('fails at its deadline', async () => {
    await run('late', podSpec('0', { activeDeadlineSeconds: 2 }));
    await expect.poll(() => statusOf('late')).toMatchObject({ phase: 'Failed', reason: 'DeadlineExceeded' });
    const { startedAt, finishedAt } = (await statusOf('late')).containerStatuses[0].state.terminated;
    expect(Date.parse(finishedAt) - Date.parse(startedAt)).toBeGreaterThanOrEqual(2000);
  });

  test('restarts for a new image, and takes an ephemeral container', async () => {
    const [old] = (await run('changed', podSpec('0'))).containerStatuses;
    await kubectl('set image pod/changed main=app:2');
    await expect
      .poll(async () => (await statusOf('changed')).containerStatuses)
      .toMatchObject([{ restartCount: 1, image: 'app:2' }]);
    await kubectl('debug changed --image busybox --profile general');
    await expect
      .poll(() => statusOf('changed'))
      .toMatchObject({ observedGeneration: 3, ephemeralContainerStatuses: [{ state: { running: {} } }] });
    const [fresh] = (await statusOf('changed')).containerStatuses;
    expect(new Set([old.containerID, old.imageID, fresh.containerID, fresh.imageID, '']).size).toBe(5);
  });

  test('is resized in place, once its node has room', async () => {
    await run('neighbour', podSpec('2'), 1);
    await run('growing', podSpec('1'), 1);
    const resize = (cpu) =>
      kubectl([
        'patch',
        'pod',
        'growing',
        '--subresource=resize',
        '-p',
        JSON.stringify({ spec: { containers: [{ name: 'main', resources: { requests: { cpu } } }] } }),
      ]);
    const size = async () => {
      const { conditions, containerStatuses } = await statusOf('growing');
      return [
        containerStatuses[0].resources.requests.cpu,
        conditions.find(({ type }) => type === 'PodResizePending')?.reason,
      ];
    };
    for (const [cpu, expected] of [
      ['2', ['2', undefined]],
      ['5', ['2', 'Infeasible']],
      ['3', ['2', 'Deferred']],
    ]) {
      await resize(cpu);
      await expect.poll(size).toEqual(expected);
    }
    expect((await outcome('status')).fleets[0].resources.cpu.requested).toBe(4);
    await api(`${IN}/pods/neighbour`, 'DELETE');
    await expect.poll(size).toEqual(['3', undefined]);
  });

  test('waits for its volumes, and then for its environment', async () => {
    const containers = [{ name: 'main', image: 'app', envFrom: [{ configMapRef: { name: 'settings' } }] }];
    await addPod('needy', { containers, volumes: [{ name: 'tls', secret: { secretName: 'tls' } }] });
    await expect.poll(() => reasonsOf('needy')).toEqual(['FailedMount']);
    await api(`${IN}/secrets`, 'POST', { metadata: { name: 'tls' } });
    await expect.poll(() => kubectl('get pod needy')).toContain('CreateContainerConfigError');
    await api(`${IN}/configmaps`, 'POST', { metadata: { name: 'settings' } });
    await expect.poll(() => statusOf('needy')).toMatchObject({ phase: 'Running' });
  });

  test('is Ready after the delay of its probe', async () => {
    await run('probed', {
      containers: [
        { name: 'main', image: 'app', readinessProbe: { initialDelaySeconds: 2, tcpSocket: { port: 80 } } },
      ],
    });
    await expect.poll(async () => condition(await pod('probed'))).toBe('True');
    const { startTime, conditions } = await statusOf('probed');
    expect(
      Date.parse(conditions.find(({ type }) => type === 'Ready').lastTransitionTime) - Date.parse(startTime),
    ).toBeGreaterThanOrEqual(2000);
  });
});

test('a fleet that overfills its node is warned about and fails, unless all is admitted', async () => {
  expect(await outcome(['create', '--wait', '-f', overfull('strict')])).toMatchObject({
    exitCode: 1,
    notReady: [{ kind: 'Pod', count: 4, cause: expect.stringContaining('OutOfcpu') }],
    stderr: expect.stringMatching(/^warning: .*spread puts 6 pods/),
  });
  const reasons = async (fleet) =>
    (await membersOf(fleet, 'pods')).map(({ status }) => status.reason ?? status.phase).sort();
  expect(await reasons('strict')).toEqual([...Array(4).fill('OutOfcpu'), 'Running', 'Running']);
  await output(['create', '--wait', '--keep-alive', '--admit-all', '-f', overfull('lax')], { env });
  const admitted = await reasons('lax');
  await output('delete --name lax', { env });
  expect(admitted).toEqual(Array(6).fill('Running'));
});

test('volumes are made only for our own class, and only on our own nodes', async () => {
  const classes = '/apis/storage.k8s.io/v1/storageclasses';
  const theirs = {
    real: claim('real', { storageClassName: 'real' }),
    unknown: claim('unknown', { storageClassName: 'unknown' }),
    classless: claim('classless'),
    elsewhere: {
      ...claim('', { storageClassName: 'fake-nodes' }),
      metadata: { name: 'elsewhere', annotations: { 'volume.kubernetes.io/selected-node': 'real' } },
    },
  };
  await addRealNode('real');
  await api(classes, 'POST', { metadata: { name: 'real' }, provisioner: 'ebs.csi.aws.com' });
  for (const each of Object.values(theirs)) await api(`${IN}/persistentvolumeclaims`, 'POST', each);

  await api(`${IN}/persistentvolumeclaims`, 'POST', claim('ours', { storageClassName: 'fake-nodes' }));
  await run(
    'stateful',
    mounting('ours', {
      nodeName: undefined,
      tolerations: [{ key: 'kwok.x-k8s.io/node', operator: 'Exists' }],
    }),
  );
  expect((await api('/api/v1/persistentvolumes')).items.map(({ spec }) => spec.claimRef.name)).toEqual([
    'ours',
  ]);
  expect((await api(`${classes}/fake-nodes`)).metadata.annotations).toBeUndefined();
});

test.each([
  'run --with metrics',
  'run --with load-balancer',
  'create --count 1 --keep-alive --with logs',
  'create --count 1 --with events',
])('%s is refused here', async (args) => {
  expect(await command(args, { env })).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('--local'),
  });
  expect(await membersOf('fake')).toEqual([]);
});
