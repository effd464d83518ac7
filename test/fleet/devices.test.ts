import { expect, test } from 'vitest';
import { poolsOf } from '../../src/fleet/node/devices.js';
import { output } from '../support/cli.js';
import { save, saveFleet } from '../support/files.js';
import { objectsOf, objectsOfYaml } from '../support/fleets.js';

const withDevices = (...devices) => ({ nodes: [{ name: 'n', devices }] });

test('attributes get the type that they look like, or the one that they are given', async () => {
  const attributes =
    '{ cores: 8, mig: TRUE, driver: 550.54.15, model: H100, compute: 8.10, serial: { string: 1.2.3 } }';
  const [deviceClass, node] = await objectsOfYaml(
    `spec: { nodes: [{ name: a, devices: [{ driver: tpu.example.com, attributes: ${attributes} }] }] }`,
  );
  expect(deviceClass).toMatchObject({ kind: 'DeviceClass', metadata: { name: 'tpu.example.com' } });
  expect(poolsOf(node.metadata)[0].slices[0][0].attributes).toEqual({
    cores: { int: 8 },
    mig: { bool: true },
    driver: { version: '550.54.15' },
    model: { string: 'H100' },
    compute: { string: '8.10' },
    serial: { string: '1.2.3' },
  });
});

test('sorts of one driver share a pool, and survive config view', async () => {
  const definition = withDevices(
    { driver: 'gpu.nvidia.com', count: 2, capacity: { memory: '80Gi' } },
    { driver: 'gpu.nvidia.com', attributes: { type: 'mig' } },
  );
  const [, node] = await objectsOf(definition);
  expect(
    poolsOf(node.metadata)[0].slices[0].map(({ name, attributes }) => `${name} ${attributes.type.string}`),
  ).toEqual(['gpu-0 gpu', 'gpu-1 gpu', 'gpu-2 mig']);
  const file = saveFleet('fake', definition);
  const viewed = save('viewed.yaml', await output(['config', 'view', '-f', file]));
  expect(await output(['render', '-f', viewed])).toBe(await output(['render', '-f', file]));
});

test.each([
  [{ driver: "x' || true" }, 'expected the name of a driver'],
  [{ driver: 'a.io', count: 0 }, 'count'],
  [{ driver: 'a.io', attributes: { 'product-name': 'x' } }, 'not a valid name'],
  [{ driver: 'a.io', attributes: { a: 'x'.repeat(65) } }, 'limit of 64'],
  [{ driver: 'a.io', attributes: { a: { version: '8.0' } } }, 'expected a version'],
  [{ driver: 'a.io', attributes: { a: '535.104.05' } }, 'no leading zero'],
  [{ driver: 'a.io', attributes: { a: {} } }, 'give one of'],
  [{ driver: 'a.io', capacity: { memory: 'lots' } }, 'expected a quantity'],
])('%j is refused', (device, message) => expect(objectsOf(withDevices(device))).rejects.toThrow(message));
