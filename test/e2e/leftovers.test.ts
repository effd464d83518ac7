// What a process owns ends with it, or with the next command, however it is killed.
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { expect, test } from 'vitest';
import { clusterFolder } from '../../src/cluster/paths.js';
import { readState } from '../../src/cluster/state.js';
import { adminUser, inCluster, kubeconfigOf } from '../support/api.js';
import { command, fakeNodes, json, output, said } from '../support/cli.js';
import { kill } from '../support/cluster.js';
import { inHome, save } from '../support/files.js';
import { guardsOf, processesWith } from '../support/processes.js';
import { startProxy } from '../support/proxy.js';

const [CLUSTERS, RUNS] = [inHome('.fake-nodes/clusters'), inHome('.fake-nodes/runs')];

test.each(['its guard', 'the next command'])(
  'the servers of a fit that is killed are ended by %s',
  async (whom) => {
    const fit = fakeNodes('fit --preset m6i.large --pods 5000');
    await expect.poll(() => processesWith(CLUSTERS).join(), { interval: 20 }).toContain('kube-apiserver');
    if (whom === 'the next command') for (const guard of guardsOf(fit.pid)) process.kill(guard, 'SIGKILL');
    fit.kill('SIGKILL');
    await fit;
    if (whom === 'the next command') expect(await json('cluster list')).toEqual({ clusters: [] });
    await expect
      .poll(() => [processesWith(CLUSTERS), readdirSync(CLUSTERS)], { timeout: 15_000 })
      .toEqual([[], []]);
  },
);

test('a record that is killed leaves neither its copy of the credentials nor its command', async () => {
  await output('cluster up');
  const env = { TMPDIR: inHome('tmp') };
  mkdirSync(env.TMPDIR);
  const script = `echo started; sleep 600; : ${env.TMPDIR}`;
  const record = fakeNodes(
    [...'record --local --as me --as-group system:masters -- sh -c'.split(' '), script],
    { env },
  );
  await said(record, /started/);
  expect(readdirSync(env.TMPDIR)).toHaveLength(1);
  record.kill('SIGKILL');
  await expect
    .poll(() => [readdirSync(env.TMPDIR), processesWith(script)], { timeout: 15_000 })
    .toEqual([[], []]);
});

test('a save that is killed leaves the earlier file, and no part of its own', async () => {
  mkdirSync('saves');
  await output('cluster save saves/cluster.gz');
  const earlier = readFileSync('saves/cluster.gz');
  // With etcd suspended, the save stays halfway.
  const { pid } = readState('default').processes.etcd;
  process.kill(pid, 'SIGSTOP');
  try {
    const saving = fakeNodes('cluster save saves/cluster.gz');
    await expect.poll(() => readdirSync('saves'), { interval: 20 }).toHaveLength(2);
    saving.kill('SIGKILL');
    await expect.poll(() => readdirSync('saves'), { timeout: 15_000 }).toEqual(['cluster.gz']);
  } finally {
    process.kill(pid, 'SIGCONT');
  }
  expect(readFileSync('saves/cluster.gz')).toEqual(earlier);
  await output('cluster save saves/cluster.gz');
});

test('a keep-alive process ends when its context leaves the kubeconfig, and with its local cluster', async () => {
  await kill('run');
  let isDown = false;
  const watches = [];
  const { kubeconfig } = await startProxy(({ response, pass }) => {
    watches.push(response);
    return isDown ? response.destroy() : pass();
  });
  await output(`create --name far --count 1 --keep-alive --kubeconfig ${kubeconfig}`);
  await output(
    `create --name near --count 1 --keep-alive --kubeconfig ${save('copy.json', kubeconfigOf(adminUser()))}`,
  );
  expect(processesWith(RUNS)).toHaveLength(2);
  isDown = true;
  rmSync(kubeconfig);
  for (const response of watches) response.destroy();
  await expect
    .poll(() => processesWith(RUNS), { timeout: 30_000 })
    .toEqual([expect.stringContaining('near')]);

  // A start that was killed between a server's start and its record has left no pid.
  const state = readState('default');
  state.processes.etcd.pid = 0;
  writeFileSync(inCluster('cluster.json'), JSON.stringify(state));
  await output('cluster down');
  expect(processesWith(inHome('.fake-nodes'))).toEqual([]);
});

test('on a full disk no server starts that could not be recorded', async () => {
  const folder = clusterFolder('full');
  const settings = { kwok: {}, kwokctl: {}, componentsPatches: [] };
  const state = { version: 1, name: 'full', workdir: folder, settings, ports: {}, processes: {} };
  save('.fake-nodes/clusters/full/cluster.json', state);
  symlinkSync('/dev/full', `${folder}/cluster.json.new`);
  expect(await command('cluster up --cluster full')).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('ENOSPC'),
  });
  expect([processesWith(folder), existsSync(`${folder}/logs/etcd.log`)]).toEqual([[], false]);
});
