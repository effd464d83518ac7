import { expect, test } from 'vitest';
import { command, json, output } from '../support/cli.js';
import { save, saveFleet } from '../support/files.js';

const CLONED = {
  name: 'n',
  capacity: { cpu: 4, memory: '16Gi', pods: 29, 'nvidia.com/gpu': 1, 'ephemeral-storage': '20Gi' },
  allocatable: { cpu: '3920m', memory: '15Gi', 'ephemeral-storage': '18Gi' },
  labels: {
    'node.kubernetes.io/instance-type': 'g4dn.xlarge',
    'kubernetes.io/arch': 'amd64',
    'beta.kubernetes.io/arch': 'amd64',
    'example.com/instance-role': 'db',
  },
};
const config = () => `-f ${saveFleet('clone', { nodes: [CLONED] })}`;
const nodeWith = async (flags) => (await json(`render ${config()} ${flags}`)).items[0];

test('--preset replaces all that made the old machine type, and with no provider keeps the reservation', async () => {
  const { metadata, status } = await nodeWith('--preset m7g.2xlarge --provider none');
  expect(metadata.labels).toMatchObject({
    'node.kubernetes.io/instance-type': 'm7g.2xlarge',
    'kubernetes.io/arch': 'arm64',
    'example.com/instance-role': 'db',
  });
  expect(Object.values(metadata.labels)).not.toContain('amd64');
  expect(status.capacity).toEqual({ cpu: '8', memory: '32Gi', pods: '58', 'ephemeral-storage': '20Gi' });
  expect(status.allocatable).toEqual({
    cpu: '7920m',
    memory: '31Gi',
    pods: '58',
    'ephemeral-storage': '18Gi',
  });
});

test('--cpu keeps the reservation and all else, and config view shows the same', async () => {
  const node = await nodeWith('--cpu 16');
  expect(node.status.allocatable).toMatchObject({
    cpu: '15920m',
    memory: '15Gi',
    pods: '29',
    'nvidia.com/gpu': '1',
  });
  const viewed = save('viewed.yaml', await output(`config view ${config()} --cpu 16`));
  expect((await json(`render -f ${viewed}`)).items).toEqual([node]);
});

test('a reservation that would take all is refused', async () =>
  expect(await command(`render ${config()} --memory 1Gi`)).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('would leave nothing of 1Gi'),
  }));

test("--cpu and --memory keep a template's reservation", async () => {
  const status = {
    capacity: { cpu: '4', memory: '16Gi', pods: '29' },
    allocatable: { cpu: '3920m', memory: '15Gi', pods: '29' },
  };
  const template = save(
    'node.yaml',
    JSON.stringify({ apiVersion: 'v1', kind: 'Node', status }, undefined, 1),
  );
  const [node] = (await json(`render --count 1 --template ${template} --cpu 16 --memory 64Gi`)).items;
  expect(node.status.allocatable).toMatchObject({ cpu: '15920m', memory: '63Gi', pods: '29' });
});

test('an allocatable with no stated capacity is no reservation', async () => {
  const config = saveFleet('bare', { nodes: [{ name: 'n', allocatable: { cpu: 4 } }] });
  expect((await json(`render -f ${config} --cpu 64`)).items[0].status.allocatable.cpu).toBe('64');
});
