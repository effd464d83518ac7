// A machine has the room that it would have in production.
import { expect, test } from 'vitest';
import { findPreset } from '../../src/config/machines/presets.js';
import { command, json } from '../support/cli.js';
import { save, saveFleet } from '../support/files.js';
import { objectsOf } from '../support/fleets.js';

const nodeOf = async (group) => (await objectsOf({ nodes: [{ name: 'n', ...group }] }))[0];
const rendered = async (nodes, ...flags) =>
  (await json(['render', '-f', saveFleet('shop', { nodes }), ...flags])).items;
const mebibytes = (text) => parseInt(text) * (text.endsWith('Gi') ? 1024 : 1);

test.each([
  ['m6i.large', 'eks'],
  ['n2-standard-2', 'gke'],
  ['Standard_D2s_v5', 'aks'],
])('%s has the provider %s by default', async (preset, provider) => {
  expect(await nodeOf({ preset })).toEqual(await nodeOf({ preset, provider }));
  expect((await nodeOf({ preset, provider: 'none' })).status.allocatable.cpu).toBe('2');
});

test("with kubelet settings of one's own, a machine gets a kubelet's 110 pods and only that reservation", async () => {
  const { status } = await nodeOf({
    preset: 'm5.24xlarge',
    kubeletConfiguration: { kubeReserved: { cpu: '1' } },
  });
  expect(status.allocatable).toMatchObject({ pods: '110', cpu: '95' });
});

test.each([{ 'node.kubernetes.io/instance-type': 'm6i.4xlarge' }, {}])(
  'EKS reserves for the 234 pods of the machine, not for the cap of 110: %j',
  async (labels) => {
    const [{ status }] = await rendered(
      [{ name: 'n', labels, capacity: { cpu: 16, memory: '63000Mi', pods: 110 } }],
      '--provider=eks',
    );
    expect(63000 - mebibytes(status.allocatable.memory)).toBe(2829 + 100);
    expect(status.allocatable.pods).toBe('110');
  },
);

test('--preset replaces the pools of its own sort, with all that came with their machine', async () => {
  const general = {
    name: 'general',
    capacity: { cpu: 16, 'vpc.amazonaws.com/pod-eni': 54 },
    allocatable: { cpu: 10 },
  };
  const gpu = {
    name: 'gpu',
    capacity: { cpu: 48, 'nvidia.com/gpu': 4 },
    labels: { 'nvidia.com/gpu.product': 'A10G' },
  };
  const figures = (nodes) =>
    nodes.map(({ status: { allocatable } }) => [
      allocatable.cpu,
      allocatable['nvidia.com/gpu'],
      allocatable['vpc.amazonaws.com/pod-eni'],
    ]);
  expect(figures(await rendered([general, gpu], '--preset=m6i.xlarge'))).toEqual([
    ['3920m', undefined, undefined],
    ['48', '4', undefined],
  ]);
  expect(figures(await rendered([general, gpu], '--preset=g5.xlarge'))).toEqual([
    ['10', undefined, '54'],
    ['3920m', '1', undefined],
  ]);
  const [alone] = await rendered([gpu], '--preset=m6i.xlarge');
  expect(JSON.stringify([alone.status, alone.metadata.labels])).not.toContain('nvidia');
});

test("a template's nodeInfo follows the architecture of its preset, and it has a disk", async () => {
  const status = { capacity: { cpu: 4 }, nodeInfo: { architecture: 'amd64' } };
  const node = await nodeOf({
    template: save('node.json', { apiVersion: 'v1', kind: 'Node', status }),
    labels: { 'kubernetes.io/arch': 'arm64' },
  });
  expect(node).toMatchObject({
    metadata: { labels: { 'kubernetes.io/os': 'linux', 'kubernetes.azure.com/managed': 'false' } },
    status: { nodeInfo: { architecture: 'arm64' }, allocatable: { 'ephemeral-storage': '100Gi' } },
  });
});

test('machines attach as many volumes as their drivers allow', () => {
  const names = [
    'm6i.4xlarge',
    'm7i.16xlarge',
    'g5.48xlarge',
    'n2-standard-2',
    'n4-standard-8',
    'Standard_D4s_v5',
    'Standard_D96s_v5',
  ];
  expect(names.map((name) => findPreset(name).volumes)).toEqual([26, 47, 8, 127, 15, 8, 32]);
});

test('typos in a capacity are refused, with what was meant', async () => {
  const { exitCode, stderr } = await command([
    'render',
    '-f',
    saveFleet('typos', { nodes: [{ name: 'n', capacity: { cpus: 4, memory: 16 } }] }),
  ]);
  expect([exitCode, stderr]).toEqual([2, expect.stringMatching(/"cpu".*16Gi/s)]);
});
