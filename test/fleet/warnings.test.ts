import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseQuantity } from '../../src/api/quantity.js';
import { amountWarning, explicitAmount } from '../../src/api/resource-warnings.js';
import { defineFleet, loadFleet } from '../../src/library/fleet.js';
import { command } from '../support/cli.js';
import { FLEET_HEAD, save, saveFleet } from '../support/files.js';

const node = (group) => ({ nodes: [{ name: 'n', ...group }] });
const pod = (group) => ({ pods: [{ name: 'p', ...group }] });

test.each([
  [node({ capacity: { memory: 16 } }), '16 of memory is 16 bytes. Did you mean 16Gi?'],
  [node({ capacity: { pods: '1.000' } }), 'Did you mean 1000?'],
  [node({ capacity: { cpus: 4 } }), 'Did you mean "cpu"?'],
  [node({ capacity: { Memory: '4Gi' } }), 'Did you mean "memory"?'],
  [node({ capacity: { gpu: 8 } }), 'Did you mean "nvidia.com/gpu"?'],

  [node({ kubeletConfiguration: { kubeReserved: { memory: 512, pid: 100 } } }), 'Did you mean 512Mi?'],

  [pod({ requests: { memory: '512m' } }), '0.512 bytes. Did you mean 512Mi?'],
  [pod({ limits: { cpu: '250M' } }), '250000000 cores. Did you mean 250m?'],
])('%j is refused', (definition, message) => expect(defineFleet(definition)).rejects.toThrow(message));

test('both typos of one capacity are named, each with the way to write it on purpose', async () => {
  expect(
    await command(['render', '-f', saveFleet('typos', node({ capacity: { cpus: 4, memory: 16 } }))]),
  ).toMatchObject({
    exitCode: 2,
    stdout: '',
    stderr: expect.stringMatching(/"cpu"\?.*Node template\n.*16Gi\?.*write 16e0$/),
  });
  const [{ status }] = (await defineFleet(node({ capacity: { memory: '16e0' } }))).objects();
  expect(status.capacity.memory).toBe('16e0');
});

test('an amount that is written on purpose is the same amount, and passes', () =>
  fc.assert(
    fc.property(
      fc.integer({ min: 1, max: 1e6 }),
      fc.constantFrom('', 'm', 'M', '.000', '.5m', 'Gi'),
      fc.constantFrom('cpu', 'memory'),
      (number, suffix, name) => {
        const explicit = explicitAmount(`${number}${suffix}`);
        expect([parseQuantity(explicit), amountWarning(name, explicit)]).toEqual([
          parseQuantity(`${number}${suffix}`),
          undefined,
        ]);
      },
    ),
  ));

test.each([
  [node({ capacity: { dongle: 1 } }), 'example.com/dongle'],
  [node({ preset: 'r6i.8xlarge', capacity: { cpu: 32, memory: '128Gi' } }), 'not those of r6i.8xlarge'],
])('%j works, with a warning', async (definition, warning) =>
  expect((await defineFleet(definition)).warnings).toEqual([expect.stringContaining(warning)]),
);

test("a preset with a real node's figures gets none", async () => {
  const real = node({ preset: 'm6i.xlarge', capacity: { cpu: '4000m', memory: '15.3Gi' } });
  expect((await defineFleet(real)).warnings).toEqual([]);
});

test('a count for a fleet of other objects alone gets one', async () => {
  const template = save('map.yaml', '{ apiVersion: v1, kind: ConfigMap }');
  const warningsOf = async (more) =>
    (await defineFleet({ objects: [{ name: 'o', template }], ...more }, { count: 4 })).warnings;
  expect(await warningsOf({})).toEqual([expect.stringContaining('count is the number of nodes')]);
  expect(await warningsOf(node({}))).toEqual([]);
});

test('what people do mean gets none', async () => {
  const capacity = {
    cpu: '1.5',
    memory: 17_179_869_184,
    'hugepages-2Mi': 0,
    'a.io/b': 2,
    'attachable-volumes-aws-ebs': 25,
  };
  expect(
    (await defineFleet({ ...node({ capacity }), ...pod({ requests: { cpu: 500, memory: '64Ki' } }) }))
      .warnings,
  ).toEqual([]);
});

test('a refusal names the line, the template or the flag', async () => {
  save(
    'web.yaml',
    'apiVersion: apps/v1\nkind: Deployment\nspec: { template: { spec: { containers: [{ resources: { limits: { memory: 128m } } }] } } }',
  );
  const config = `${FLEET_HEAD}spec:\n  nodes: [{ name: n, capacity: { memory: 16 } }]\n  objects: [{ name: o, template: web.yaml }]`;
  await expect(loadFleet(save('f.yaml', config))).rejects.toThrow(
    /f.yaml:4:32 +spec.nodes\[0\].capacity: 16 of.*\n.*web.yaml: 128m of/,
  );
  expect(await command('config validate --count 1 --memory 16')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringMatching(/^error: --memory: 16 of/),
  });
});

test('a pod that the server would refuse is refused before the first write', () =>
  expect(defineFleet(pod({ requests: { gpu: 1 } }))).rejects.toThrow('Did you mean "nvidia.com/gpu"?'));
