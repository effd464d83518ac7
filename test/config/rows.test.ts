import { expect, test } from 'vitest';
import { defineFleet } from '../../src/index.js';
import { save } from '../support/files.js';
import { objectsOf } from '../support/fleets.js';

const TEMPLATE = `apiVersion: v1
kind: Node
metadata:
  annotations:
    note: {{row.[the note]}}
status:
  capacity:
    cpu: {{row.cpu}}m
{{#if row.gpus}}
    nvidia.com/gpu: {{row.gpus}}
{{/if}}
`;

async function nodesOf(csv, more = {}) {
  const group = { name: 'node', template: save('node.hbs', TEMPLATE), rows: save('nodes.csv', csv), ...more };
  return (await objectsOf({ nodes: [group] })).map(({ metadata, status }) => [
    status.capacity.cpu,
    status.capacity['nvidia.com/gpu'],
    metadata.annotations.note,
  ]);
}

test.each([
  ['clean', 'cpu,gpus,the note\n500,0,1.10\n8000,4,"a, b; {c}: no"\n'],
  ['from Windows', '\ufeffcpu,gpus,the note\r\n500,0,1.10\r\n8000,4,"a, b; {c}: no"'],
  ['with semicolons', 'cpu;gpus;the note\n500;0;1.10\n8000;4;"a, b; {c}: no"\n'],
  ['with tabs', 'cpu\tgpus\tthe note\n500\t\t1.10\n8000\t4\ta, b; {c}: no\n'],
  ['with blanks', '\ncpu , gpus , the note,,\n 500, ,1.10,,\n,,,,\n\n8000, 4, "a, b; {c}: no",,\n\n'],
])('a file that is %s gives one object for each row', async (_, csv) => {
  expect(await nodesOf(csv)).toEqual([
    ['500m', undefined, '1.10'],
    ['8000m', '4', 'a, b; {c}: no'],
  ]);
});

test('a count takes the first rows, or goes round them', async () => {
  const cpus = async (count) =>
    (await nodesOf('cpu,gpus,the note\n1,,\n2,,\n', { count })).map(([cpu]) => cpu).join();
  expect([await cpus(1), await cpus(5)]).toEqual(['1m', '1m,2m,1m,2m,1m']);
});

test.each([
  ['cpu,gpus,the note\n1,0,a\n2,0\n', 'nodes.csv:3  this row has 2 cells, but line 1 names 3 columns'],
  ['cpu,gpus,the note\n1,0,a\n"12,000",0,a\n', /nodes.csv:3: .*cpu: expected a quantity/],

  ['cpu,cpu\n1,2\n', 'two columns are named "cpu"'],
  ['cpu,gpus,the note\n', 'and rows under it'],
  ['cpu,gpus,the note\n1,0,"a\n', 'Quote Not Closed'],
  ['cpus,gpus,the note\n1,0,a\n', /nodes.csv:2: .*node.hbs:8 .*Did you mean "row.cpus"/],
])('%j is refused', async (csv, message) => {
  await expect(nodesOf(csv)).rejects.toThrow(message);
});

test("a pod's empty cell is found before the server would find it", async () => {
  const template = save(
    'pod.hbs',
    'apiVersion: v1\nkind: Pod\nspec: { containers: [{ resources: { requests: { cpu: "{{row.cpu}}m" } } }] }',
  );
  const pods = [{ name: 'pod', template, rows: save('pods.csv', 'name,cpu\na,1\nb,\n') }];
  await expect(defineFleet({ pods })).rejects.toThrow('pods.csv:3: cpu: expected a quantity');
});

test('a doubt or a bad label names its row', async () => {
  const group = {
    name: 'node',
    template: save('node.hbs', TEMPLATE),
    rows: save('nodes.csv', 'cpu;gpus;the note\n500;;a\n12.000;;b c\n'),
  };
  await expect(defineFleet({ nodes: [group] })).rejects.toThrow('nodes.csv:3: 12.000m is 12m');
  await expect(
    defineFleet({ nodes: [{ ...group, labels: { note: '{{row.[the note]}}' } }] }),
  ).rejects.toThrow('nodes.csv:3: object 1');
});

test('kubeletVersion is laid over any template', async () => {
  const [plain, own] = await objectsOf({
    nodes: [
      { name: 'plain', kubeletVersion: 'v1.33.0' },
      { name: 'own', kubeletVersion: 'v1.34.1', template: save('own.yaml', 'apiVersion: v1\nkind: Node\n') },
    ],
  });
  expect(plain.status.nodeInfo).toMatchObject({ kubeletVersion: 'v1.33.0', architecture: 'amd64' });
  expect(own.status.nodeInfo).toEqual({ kubeletVersion: 'v1.34.1' });
});
