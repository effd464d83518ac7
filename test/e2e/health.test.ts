import { expect, onTestFinished, test } from 'vitest';
import { readState } from '../../src/cluster/state.js';
import { backlogNote } from '../../src/fleet/node/backlog.js';
import { createFleet, defineFleet } from '../../src/index.js';
import { adminUser, api, kubeconfigOf, membersOf, server } from '../support/api.js';
import { command, fakeNodes, json, outcome, output, said } from '../support/cli.js';
import { kill, useCluster } from '../support/cluster.js';
import { fleetDocument, save, saveAll, saveFleet, scenarioDocument } from '../support/files.js';
import { deployment } from '../support/workloads.js';

useCluster(['controllers', 'scheduler', 'run']);

/** Freezes a component until the test ends, which is how one that is far behind looks from outside. */
function freeze(component) {
  const { pid } = readState('default').processes[component];
  process.kill(pid, 'SIGSTOP');
  onTestFinished(() => process.kill(pid, 'SIGCONT'));
}

const silent = (component) => ({ component, cause: 'did not answer within 3 s' });

test('a cluster that keeps up is not said to be behind', async () => {
  await output('create --count 3 --wait');
  expect(await outcome('cluster status')).toMatchObject({ behind: [], large: false, exitCode: 0 });
  expect(await json('status')).not.toHaveProperty('behind');
  expect(await json('record --for 100ms')).not.toHaveProperty('behind');
});

test('status, cluster status and a recording name the components that do not answer, and --wait does not say Ready', async () => {
  for (const component of ['kube-scheduler', 'run']) freeze(component);
  const behind = [silent('kube-scheduler'), silent('run')];
  const [status, cluster, table, recording, waited] = await Promise.all([
    outcome('status'),
    outcome('cluster status'),
    command('cluster status'),
    outcome('record --for 100ms'),
    outcome('create --count 3 --wait --timeout 2s'),
  ]);
  expect(status).toMatchObject({ behind, stderr: expect.stringContaining('warning: run did not answer') });
  expect(cluster).toMatchObject({ behind, running: true, exitCode: 1 });
  expect(table.stdout).toMatch(/kube-controller-manager +running.*\nkube-scheduler +behind/);
  expect(recording).toMatchObject({ behind });
  expect(await output(['report', save('behind.json', { ...recording, exitCode: undefined })])).toContain(
    'kube-scheduler and run fell behind, so times may be too long.',
  );
  expect(waited).toMatchObject({
    exitCode: 1,
    stopped: 'the cluster does not keep up with the fleet: run did not answer within 3 s',
  });
  expect(waited).not.toHaveProperty('readySeconds');
});

test('the note of a kubelet that is behind is found on any cluster, until it is old', async () => {
  const elsewhere = save(
    'elsewhere',
    kubeconfigOf(adminUser(), { server: server().replace('127.0.0.1', 'localhost') }),
  );
  const [{ metadata }] = await membersOf('fake', 'coordination.k8s.io/v1/leases');
  const note = (at) =>
    api(`/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/${metadata.name}`, 'PATCH', {
      metadata: backlogNote('is 12 s behind', at),
    });
  const behind = async () => (await json(['status', '--kubeconfig', elsewhere])).behind;
  await note(Date.now());
  await expect.poll(behind).toEqual([{ component: 'run', cause: 'is 12 s behind' }]);
  expect((await outcome('create --count 3 --wait --timeout 1s')).stopped).toContain('run is 12 s behind');
  await note(Date.now() - 60_000);
  await expect.poll(behind).toBeUndefined();
});

test('--wait and play say how far they are', async () => {
  const slow = fleetDocument('slow', {
    nodes: [{ name: 'node', count: 2 }],
    pods: [{ name: 'pod', count: 1, requests: { cpu: 1000 } }],
  });
  const commands = [
    fakeNodes(['create', '--wait', '-f', saveAll('slow.yaml', slow)]),
    fakeNodes([
      'play',
      '--name',
      'played',
      '-f',
      saveAll('played.yaml', slow, scenarioDocument([{ wait: '1s' }])),
    ]),
  ];
  const heard = await Promise.all(commands.map((child) => said(child, /Waiting: \d+ of/)));
  for (const child of commands) child.kill('SIGINT');
  await Promise.all(commands);
  for (const text of heard) expect(text).toContain('Waiting: 2 of 3 ready');
});

test('a kubelet that dies while the fleet is written fails the wait at once', async () => {
  const fleet = await defineFleet({ name: 'orphaned', nodes: [{ name: 'node', count: 2 }] });
  const { pid } = readState('default').processes.run;
  const onProgress = ({ done }) => done === 1 && process.kill(pid, 'SIGKILL');
  await expect(createFleet(fleet, { wait: true, rate: 4, onProgress })).rejects.toThrow(
    'the cluster does not keep up with the fleet: run is not running',
  );
});

test('a server that dies during a recording is named, and one that was stopped before is not', async () => {
  await kill('kube-controller-manager');
  const { pid } = readState('default').processes['kube-scheduler'];
  const recording = JSON.parse(
    await output(['record', '-o', 'json', '--', 'sh', '-c', `kill -9 ${pid}; sleep 0.5`]),
  );
  expect(recording.behind).toMatchObject([{ component: 'kube-scheduler', cause: 'is not running' }]);
});

test('more replicas of a workload that exists are refused if memory cannot hold them', async () => {
  const fleetOf = (replicas) =>
    saveFleet('scaled', { manifests: save('web.json', deployment('web', replicas)) });
  await output(['apply', '-f', fleetOf(0)]);
  expect(await command(['apply', '-f', fleetOf(2_000_000_000)])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('2,000,000,000 Pods'),
  });
});
