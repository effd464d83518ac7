import { expect, test } from 'vitest';
import { quantityAsNumber } from '../../src/api/quantity.js';
import { allPresets } from '../../src/config/machines/presets.js';
import { command, json } from '../support/cli.js';
import { saveFleet } from '../support/files.js';
import { objectsOf } from '../support/fleets.js';

const nodeOf = async (group) => (await objectsOf({ nodes: [{ name: 'pool', ...group }] }))[0];
const amounts = (map) =>
  Object.fromEntries(Object.entries(map).map(([name, text]) => [name, quantityAsNumber(String(text))]));
const sized = (cpu, memory, disk, pods) => ({ cpu, memory: `${memory}Ki`, 'ephemeral-storage': disk, pods });

// What real nodes of each service report: capacity, then allocatable.
const REAL = [
  ['eks', 'm6g.2xlarge', sized(8, 32144656, '134196204Ki', 58), sized('7910m', 31127824, 122601479578, 58)],
  ['eks', 't3.medium', sized(2, 3931728, '20893676Ki', 17), sized('1930m', 3376720, 18181869946, 17)],
  [
    'eks',
    'p4d.24xlarge',
    sized(96, 1176300008, '314494956Ki', 737),
    sized('95690m', 1167634920, 288764809146, 737),
  ],
  ['gke', 'n2-standard-4', sized(4, 16380004, '98831908Ki', 22), sized('3920m', 13591652, 47060071478, 22)],
  [
    'aks',
    'Standard_D2s_v5',
    sized(2, 8130044, '129886128Ki', 250),
    sized('1900m', 5930492, 119703055367, 250),
  ],
  [
    'aks',
    'Standard_E4s_v5',
    sized(4, 32865016, '129886128Ki', 250),
    sized('3860m', 27591416, 119703055367, 250),
  ],
];

test.each(REAL)(
  '%s leaves of a %s what it does on a real node',
  async (provider, preset, capacity, allocatable) => {
    expect(amounts((await nodeOf({ provider, preset, capacity })).status.allocatable)).toMatchObject(
      amounts(allocatable),
    );
    // With no real capacity to go by, the kernel's part is an estimate, which must not be too hopeful.
    const estimate =
      amounts((await nodeOf({ provider, preset })).status.allocatable).memory / amounts(allocatable).memory;
    expect(estimate).toBeLessThanOrEqual(1);
    expect(estimate).toBeGreaterThan(0.98);
  },
);

test('a provider sets the pod limit and labels, and what the group states wins', async () => {
  const pods = async (group) => (await nodeOf({ provider: 'eks', ...group })).status.allocatable.pods;
  const groups = [
    { preset: 'm5.large' },
    { preset: 'm5.4xlarge' },
    { preset: 'm5.16xlarge' },
    { preset: 'm5.large', kubeletConfiguration: { maxPods: 99 } },
  ];
  expect(await Promise.all(groups.map(pods))).toEqual(['29', '110', '250', '99']);
  const labels = { 'cloud.google.com/gke-provisioning': 'spot' };
  expect((await nodeOf({ provider: 'gke', preset: 'g2-standard-4', labels })).metadata.labels).toMatchObject({
    ...labels,
    'cloud.google.com/gke-nodepool': 'pool',
    'cloud.google.com/machine-family': 'g2',
    'cloud.google.com/gke-accelerator': 'nvidia-l4',
  });
  await expect(nodeOf({ provider: 'aks', preset: 'm5.large' })).rejects.toThrow(
    'aks has no machines of the type m5.large',
  );
});

test("--provider takes the place of a cloned group's reservation", async () => {
  const config = saveFleet('cloned', {
    nodes: [{ name: 'n', capacity: { cpu: 8, memory: '32Gi' }, allocatable: { cpu: 7 } }],
  });
  const { items } = await json(['render', '-f', config, '--preset=m5.large', '--provider=eks']);
  expect(items[0].status.allocatable).toMatchObject({ cpu: '1930m', pods: '29' });
});

test.each([
  ['m5.large', 'amd64', 2, 8, 29],
  ['m6i.xlarge', 'amd64', 4, 16, 58],
  ['c6i.4xlarge', 'amd64', 16, 32, 234],
  ['r6i.2xlarge', 'amd64', 8, 64, 58],
  ['m7g.2xlarge', 'arm64', 8, 32, 58],
  ['g5.xlarge', 'amd64', 4, 16, 58, 1],
  ['p4d.24xlarge', 'amd64', 96, 1152, 737, 8],
  ['e2-standard-4', 'amd64', 4, 16, 110],
  ['n2-standard-8', 'amd64', 8, 32, 110],
  ['t2a-standard-4', 'arm64', 4, 16, 110],
  ['a2-highgpu-1g', 'amd64', 12, 85, 110, 1],
  ['Standard_D4s_v5', 'amd64', 4, 16, 250],
  ['Standard_D4ps_v5', 'arm64', 4, 16, 250],
  ['Standard_NC24ads_A100_v4', 'amd64', 24, 220, 250, 1],
])('with the provider none, %s is the whole machine', async (preset, arch, cpu, memory, pods, gpus) => {
  const { metadata, status } = await nodeOf({ preset, provider: 'none' });
  const capacity = {
    'ephemeral-storage': '100Gi',
    cpu: `${cpu}`,
    memory: `${memory}Gi`,
    pods: `${pods}`,
    ...(gpus && { 'nvidia.com/gpu': `${gpus}` }),
  };
  expect([metadata.labels['kubernetes.io/arch'], status.capacity, status.allocatable]).toEqual([
    arch,
    capacity,
    capacity,
  ]);
});

test('config presets lists each once, and every one leaves something under its provider', async () => {
  const lists = await Promise.all(
    ['eks', 'gke', 'aks'].map((provider) => json(`config presets --provider ${provider}`)),
  );
  const presets = lists.flatMap((list) => list.presets);
  expect(new Set(presets.map(({ name }) => name)).size).toBe(allPresets().length);
  expect(
    presets.filter(({ allocatable }) => !(amounts(allocatable).memory >= 0 && amounts(allocatable).cpu > 0)),
  ).toEqual([]);
  expect((await command('config presets m7g.2x')).stdout).toMatch(
    /^NAME .*\nm7g.2xlarge +aws +arm64 +7910m +30364Mi +58 +-$/,
  );
  expect((await command('config presets nothing')).exitCode).toBe(2);
});
