import { existsSync, readFileSync, rmSync } from 'node:fs';
import { open, writeFile } from 'node:fs/promises';
import { gunzipSync, gzipSync } from 'node:zlib';
import { CoreV1Api } from '@kubernetes/client-node';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { readState } from '../../src/cluster/state.js';
import { startCluster } from '../../src/index.js';
import { api, condition, inCluster, membersOf, names, nodeNames } from '../support/api.js';
import { command, fakeNodes, json, kubectl, output } from '../support/cli.js';
import { kill } from '../support/cluster.js';
import { inHome, inProject, save, saveFleet } from '../support/files.js';

const identities = (objects) => objects.map(({ metadata }) => [metadata.name, metadata.uid]);
const edited = (name, change) =>
  save(
    name,
    gzipSync(`${change(gunzipSync(readFileSync('saved.gz')).toString().trimEnd().split('\n')).join('\n')}\n`),
  );

test('a restore brings back what was saved and nothing else, and tells an old watcher to list again', async () => {
  const options = {
    disableKubeScheduler: true,
    disableKubeControllerManager: true,
    etcdPrefix: '/elsewhere',
  };
  const cluster = await startCluster({
    name: 'default',
    config: save('own.json', { kind: 'KwokctlConfiguration', options }),
  });
  // More than one page of keys.
  const config = saveFleet('kept', {
    nodes: [{ name: 'node', count: 3 }],
    pods: [{ name: 'pod', count: 600, placement: 'spread' }],
  });
  expect(await json(['create', '--local', '--direct', '-f', config])).toMatchObject({ direct: 603 });
  const pods = identities(await membersOf('kept', 'pods'));
  await cluster.save('saved.gz');

  await output('delete --local --direct --name kept');
  await output('create --local --name later --count 2');
  const { resourceVersion } = (await api('/api/v1/nodes')).metadata;
  await cluster.restore('saved.gz');
  expect(identities(await membersOf('kept', 'pods'))).toEqual(pods);
  expect(names((await cluster.kubeConfig.makeApiClient(CoreV1Api).listNode()).items)).toEqual(
    nodeNames('kept', 3),
  );
  expect(await api(`/api/v1/nodes?watch=1&resourceVersion=${resourceVersion}`)).toMatchObject({
    object: { code: 410 },
  });
  expect(existsSync(inCluster('etcd-backup'))).toBe(false);
});

test('a restore that fails, or is killed, leaves the cluster as it was', async () => {
  await output('create --local --name later --count 2');
  const everything = async () => [await membersOf('later'), await membersOf('kept', 'pods')];
  const before = await everything();

  const newer = edited('newer.gz', ([header, ...rest]) => [
    header.replace(/"kubeVersion":".*?"/, '"kubeVersion":"1.99.0"'),
    ...rest,
  ]);
  expect(await command(['cluster', 'restore', newer])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('the older'),
  });

  // The file is whole, but etcd refuses its last entry, when the cluster's own are long gone.
  const tooLarge = JSON.stringify({ key: 'large', value: 'A'.repeat(2.5 * 2 ** 20) });
  const refused = edited('refused.gz', (lines) => lines.with(-2, tooLarge));
  expect(await command(['cluster', 'restore', refused])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('too large'),
  });
  expect(await json('cluster status')).toMatchObject({ running: true });
  expect(await everything()).toEqual(before);
  expect(await command(['cluster', 'restore', refused, '--cluster', 'new'])).toMatchObject({ exitCode: 1 });
  expect(existsSync(inHome('.fake-nodes/clusters/new'))).toBe(false);

  // The file is read once to check it, and again when the cluster's own objects have been cleared.
  await execa('mkfifo', ['pipe.gz']);
  const killed = fakeNodes('cluster restore pipe.gz');
  await writeFile('pipe.gz', readFileSync('saved.gz'));
  await expect.poll(() => existsSync(inCluster('etcd-backup/whole'))).toBe(true);
  const secondReading = await open('pipe.gz', 'w');
  onTestFinished(() => secondReading.close());
  killed.kill('SIGKILL');
  await killed;
  await output('cluster up');
  expect(await everything()).toEqual(before);
});

test('a restore that is killed once the objects are in stays done', async () => {
  const killed = fakeNodes('cluster restore saved.gz');
  await expect
    .poll(
      () =>
        existsSync(inCluster('etcd-backup/retired')) && readState('default').processes['kube-apiserver']?.pid,
      { interval: 20 },
    )
    .toBeTruthy();
  killed.kill('SIGKILL');
  await killed;
  await expect.poll(() => membersOf('later').catch(() => undefined)).toEqual([]);
  expect(await json('create --local --name later --count 2')).toMatchObject({ created: 2 });
  expect(existsSync(inCluster('etcd-backup'))).toBe(false);
});

test('a cluster whose data lies elsewhere is not restored', async () => {
  const componentsPatches = [
    { name: 'etcd', extraArgs: [{ key: 'data-dir', value: inHome('elsewhere') }], extraEnvs: [] },
  ];
  const settings = { kwok: {}, kwokctl: {}, componentsPatches };
  save('.fake-nodes/clusters/moved/cluster.json', {
    version: 1,
    name: 'moved',
    workdir: inHome('moved'),
    settings,
    ports: {},
    processes: {},
  });
  expect(await command('cluster restore saved.gz --cluster moved')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('--data-dir'),
  });
  await output('cluster down --cluster moved');
});

test('a direct load whose etcd dies fails, and has counted only what is there', async () => {
  const loading = fakeNodes('create --local --direct --name doomed --count 5000 --rate 100 -o json');
  await expect.poll(async () => (await membersOf('doomed')).length).toBeGreaterThan(10);
  await kill('etcd');
  const { exitCode, stdout } = await loading;
  const { created, direct, failed, stopped } = JSON.parse(stdout);
  expect([exitCode, direct, stopped]).toEqual([1, created, expect.stringContaining('etcd failed')]);

  await output('cluster stop');
  await output('cluster up');
  const { length } = await membersOf('doomed');
  expect(length).toBeGreaterThanOrEqual(created);
  expect(length).toBeLessThanOrEqual(created + failed);
});

test('a stopped cluster is saved and stays stopped, and the list tells each state', async () => {
  await output('cluster stop');
  expect(await output('cluster save stopped.gz')).toMatch(/^Saved \d+ objects/);
  expect(gunzipSync(readFileSync('stopped.gz')).toString()).toContain('"minions/later-node-000001"');
  expect(await command('cluster save no/such/folder.gz')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('cannot write'),
  });
  const broken = save('.fake-nodes/clusters/broken/cluster.json', '{');
  expect((await json('cluster list')).clusters).toMatchObject([
    { name: 'broken', state: 'unreadable' },
    { name: 'default', state: 'stopped', kubeconfig: inCluster('kubeconfig') },
  ]);
  rmSync(broken);
  await output('cluster down');
});

test('a file from the first release of the format makes a new cluster, whose nodes are Ready however old their leases', async () => {
  await output(['cluster', 'restore', inProject('test/fixtures/saved-cluster-1.gz'), '--cluster', 'old']);
  expect(await output('cluster list')).toMatch(/old +running +1\.34\.3/);
  const env = { KUBECONFIG: await output('cluster kubeconfig --cluster old') };
  const get = async (what) => JSON.parse(await kubectl(`get ${what} -o json`, { env })).items;
  // Its leases last 8 s. Twice that is more than the controller manager needs to give up on a node.
  const started = Date.now();
  const renewals = async () =>
    (await get('leases -n kube-node-lease')).map(({ spec }) => Date.parse(spec.renewTime));
  await expect
    .poll(async () => Math.min(...(await renewals())), { interval: 2000 })
    .toBeGreaterThan(started + 14_000);
  const nodes = await get('nodes');
  expect(nodes.map((node) => condition(node))).toEqual(['True', 'True', 'True']);
  expect(
    nodes.flatMap(({ status }) => status.conditions.flatMap((each) => each.lastTransitionTime ?? [])),
  ).toEqual([]);
  expect((await get('pods')).map((pod) => condition(pod))).toEqual(Array(6).fill('True'));
});
