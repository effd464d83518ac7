// What a release stored must open in every later one. The files under fixtures/ are never edited.
import { readFileSync } from 'node:fs';
import { inflateSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { enabledComponents } from '../../src/cluster/components/components.js';
import { readState } from '../../src/cluster/state.js';
import { loadConfig } from '../../src/config/load.js';
import { readNeeds } from '../../src/fleet/cloned-needs.js';
import { failureOf } from '../../src/fleet/node/failure.js';
import { omit } from '../../src/maps.js';
import { fakeNodes, json } from '../support/cli.js';
import { inHome, inProject, save } from '../support/files.js';

const fixture = (name) => inProject('test/fixtures/v1', name);
const read = (name) => readFileSync(fixture(name), 'utf8');

test.each([
  ['fleet.yaml', 'objects.jsonl'],
  ['templates/fleet.yaml', 'templates/objects.jsonl'],
  ['cloned.yaml', 'cloned.jsonl'],
])('%s gives the objects that it gave', async (config, objects) => {
  const { items } = await json(['render', '-f', fixture(config), '--provider=none']);
  const before = read(objects)
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
  const isNode = ({ kind }) => kind === 'Node';
  expect(items.filter((item) => !isNode(item))).toEqual(before.filter((item) => !isNode(item)));

  // A node has since gained what real ones have, such as a disk, and has lost nothing.
  for (const { metadata, status } of before.filter(isNode)) {
    metadata.annotations = omit(metadata.annotations, ['fake-nodes/hash', 'fake-nodes/owned']);
    delete status.nodeInfo?.containerRuntimeVersion;
  }
  expect(items.filter(isNode)).toMatchObject(before.filter(isNode));
});

test('a benchmark result is read whole, and one from a later release is refused', async () => {
  const result = JSON.parse(read('bench.json'));
  expect(await json(['bench', 'report', fixture('bench.json')])).toEqual(result);
  expect(await fakeNodes(['bench', 'report', save('later.json', { ...result, version: 2 })])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('newer'),
  });
});

test('shards merge as they did', async () => {
  // Builds of zlib compress the same histogram differently. Its header has 8 bytes. The advice in a verdict may be reworded.
  const inflated = (result) =>
    JSON.parse(result, (key, value) =>
      key === 'histogram'
        ? inflateSync(Buffer.from(value, 'base64').subarray(8))
        : key === 'text'
          ? value.split('. ')[0]
          : value,
    );
  const merged = await json(['bench', 'report', fixture('shards/0.json'), fixture('shards/1.json')]);
  expect(inflated(JSON.stringify(merged))).toEqual(inflated(read('shards/merged.json')));
});

test("a cluster's settings, and those of a background run, are read whole", async () => {
  save('.fake-nodes/clusters/kept/cluster.json', read('cluster.json'));
  expect(readState('kept')).toEqual(JSON.parse(read('cluster.json')));
  expect(enabledComponents(readState('kept').settings)).toEqual(['etcd', 'kube-apiserver', 'run']);
  const { lifecycle } = await loadConfig([fixture('background-run/kept-9ad46f348e92/config.yaml')]);
  expect(lifecycle).toEqual((await loadConfig([fixture('fleet.yaml')])).lifecycle);
});

test.each(['create', 'bench', 'run'])('the config of a deployed %s still opens', async (command) => {
  const documentsOf = (text) => parseAllDocuments(text).map((document) => document.toJS());
  const { data } = documentsOf(read(`deploy-${command}.yaml`)).at(-2);
  for (const [name, text] of Object.entries(data)) save(`${command}/${name}`, text);
  expect((await loadConfig([inHome(command, 'config.yaml')])).warnings).toEqual([]);
});

test('the annotations of a failed node and of a cloned pod are read whole', () => {
  const { node, pod } = JSON.parse(read('../annotations-1.json'));
  expect(failureOf({ annotations: node })).toEqual({
    until: Date.UTC(2026, 11, 31, 10, 5),
    mode: 'not-ready',
    detectAt: Date.UTC(2026, 11, 31, 10, 0, 50),
    taintAtOnce: true,
  });
  expect(readNeeds(pod)).toMatchObject({ volumes: 2, zones: { a: 2, b: 1 }, claimsDevices: true });
});
