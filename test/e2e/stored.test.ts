// What a release stored must open in every later one. The files under fixtures/ are never edited.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { json, kubectl } from '../support/cli.js';
import { inHome, inProject, save } from '../support/files.js';

const fixture = (name) => inProject('test/fixtures/v1', name);
const read = (name) => readFileSync(fixture(name), 'utf8');

test("a cluster's folder starts with its data, and its objects and its background run are still ours", async () => {
  const folder = inHome('.fake-nodes/clusters/stored');
  mkdirSync(folder, { recursive: true });
  await execa('tar', ['-xzf', fixture('cluster-folder/stored.tar.gz'), '-C', folder]);
  const state = join(folder, 'cluster.json');
  writeFileSync(state, readFileSync(state, 'utf8').replaceAll('WORKDIR', folder));
  const env = { KUBECONFIG: save('kubeconfig', readFileSync(join(folder, 'kubeconfig'))) };

  expect(await json('status --cluster stored')).toMatchObject(JSON.parse(read('cluster-folder/status.json')));
  expect(await kubectl('get leases -n kube-node-lease -o name', { env })).toContain('kept-general-000001');
  expect(await json('recover', { env })).toMatchObject({ nodes: ['kept-arm-000000'], updated: 1 });
  const apply = () => json(['apply', '-f', fixture('fleet.yaml')], { env });
  // The three nodes gain what real ones have, such as a disk, in place.
  const uids = () => kubectl('get nodes -o jsonpath={.items[*].metadata.uid}', { env });
  const before = await uids();
  expect(await apply()).toMatchObject({ unchanged: 5, updated: 3, created: 0 });
  expect(await uids()).toBe(before);

  const [run] = readdirSync(fixture('background-run'));
  const record = JSON.parse(read(`background-run/${run}/process.json`));
  const standIn = execa(process.execPath, ['-e', 'setInterval(() => {}, 1000)', '--', ...record.args], {
    reject: false,
  });
  onTestFinished(() => void standIn.kill());
  save(`.fake-nodes/runs/${run}/process.json`, { ...record, pid: standIn.pid });
  expect(await json('delete --name kept', { env })).toMatchObject({ deleted: 8 });
  expect((await standIn).signal).toBe('SIGTERM');
  expect(await kubectl('get leases -n kube-node-lease -o name', { env })).toBe('');

  await kubectl(['apply', '-f', fixture('objects.jsonl')], { env });
  expect(await apply()).toMatchObject({ unchanged: 5, updated: 3, created: 0 });
});
