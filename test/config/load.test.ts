import { describe, expect, test } from 'vitest';
import { loadConfig } from '../../src/config/load.js';
import { defineFleet, loadFleet } from '../../src/library/fleet.js';
import { FLEET_HEAD, fleetDocument, save, saveFleet } from '../support/files.js';
import { objectsOfYaml } from '../support/fleets.js';

const CLEAN = `${FLEET_HEAD}spec:
  nodes:
    - name: a
      count: 2
      capacity: { cpu: 4 }
      labels: { release: "1.10", spot: "no" }
`;
const render = async (content) => [...(await loadFleet(save('variant.yaml', content))).objects()];

describe('a file as people save it gives the same objects', () => {
  test.each([
    ['CRLF', CLEAN.replaceAll('\n', '\r\n')],
    ['CR', CLEAN.replaceAll('\n', '\r')],
    ['BOM', `\ufeff${CLEAN}`],
    ['UTF-16', Buffer.from(`\ufeff${CLEAN.replaceAll('\n', '\r\n')}`, 'utf16le')],
    ['empty documents', `---\n# nothing\n---\n${CLEAN}---\n...\n`],
    ['unquoted labels', CLEAN.replaceAll('"', '')],
    ['numbers as strings', CLEAN.replace('count: 2', 'count: "2"').replace('cpu: 4', "cpu: '4'")],
    ['empty fields', `${CLEAN}      taints:\n      zones: null\n  pods:\n`],
    [
      'anchors',
      CLEAN.replace('capacity: { cpu: 4 }', 'values: &size { cpu: 4 }\n      capacity: { <<: *size }'),
    ],
    [
      'JSON with tabs',
      JSON.stringify(
        fleetDocument('fake', {
          nodes: [{ name: 'a', count: 2, capacity: { cpu: 4 }, labels: { release: '1.10', spot: 'no' } }],
        }),
        undefined,
        '\t',
      ),
    ],
  ])('%s', async (_, content) => expect(await render(content)).toEqual(await render(CLEAN)));
});

describe('a file that cannot be used gets a message with the cause', () => {
  const bomb = Array.from({ length: 12 }, (_, n) => `a${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`)}]`);
  test.each([
    ['Latin-1', Buffer.from(`# \u00e9t\u00e9\n${CLEAN}`, 'latin1'), 'Save it as UTF-8'],
    ['no space after a colon', CLEAN.replace('kind: ', 'kind:'), 'a colon and then a plain space'],
    ['empty', '# nothing\n', 'holds no document'],
    ['a key twice', `${CLEAN}      count: 3\n`, 'variant.yaml:9:7  the key "count" appears twice'],
    ['a count with a leading zero', CLEAN.replace('count: 2', 'count: 010'), 'in plain digits'],
    ['a point for thousands', CLEAN.replace('count: 2', 'count: 1.000'), 'Write 1 or 1000'],
    [
      'a decimal comma',
      CLEAN.replace('cpu: 4', 'cpu: 0,5'),
      'variant.yaml:7:24  inside { }, 0,5 is two entries',
    ],
    ['an unquoted expression', `${CLEAN}      annotations:\n        a: {{index}}\n`, 'Put quotes around'],
    [
      'a later version',
      CLEAN.replace('v1alpha1', 'v2'),
      /variant.yaml:1:13 +apiVersion: expected fake-nodes\/v1alpha1/,
    ],
    ['a Node', 'apiVersion: v1\nkind: Node\n', 'give it to template'],
    ['a misspelt kind', CLEAN.replace('Fleet', 'Flet'), 'Did you mean "Fleet"?'],
    [
      'two fleets',
      `${CLEAN}metadata: { name: a }\n---\n${CLEAN}metadata: { name: b }`,
      'describes one fleet',
    ],
    ['a name twice', `${CLEAN}  pods: [{ name: a }]`, 'already named "a"'],
    ['too large', `${CLEAN}#${'x'.repeat(2 ** 20)}`, 'limit of 1 MiB'],
    ['too deep', `a: ${'['.repeat(5000)}${']'.repeat(5000)}`, 'limit of 100 levels'],
    ['too many aliases', `a: &a 1\nb: [${Array(1001).fill('*a')}]`, 'limit of 1000 aliases'],
    ['aliases that multiply', `a0: &a0 x\n${bomb.join('\n')}`, /alias/i],
    ['too many objects', CLEAN.replace('count: 2', 'count: 10000001'), '10,000,000'],
    ['a prototype', `${CLEAN}      values: { __proto__: { a: 1 } }`, 'cannot be a key'],
  ])('%s', async (_, content, message) => {
    await expect(render(content)).rejects.toMatchObject({
      name: 'InputError',
      message: expect.stringMatching(
        typeof message === 'string' ? new RegExp(message.replace(/[?.]/g, '\\$&')) : message,
      ),
    });
  });
});

test('all mistakes come at once, each with its place and the nearest name', async () => {
  const error = await objectsOfYaml(
    'spec:\n  nodes:\n    - name: a\n      capacty: {}\n    - name: B\n      count: 5k\n',
  ).catch((e) => e);
  expect(error.message.split('\n')).toEqual([
    expect.stringMatching(
      /fleet.yaml:6:7 {2}spec.nodes\[0\].capacty: unknown field. Did you mean "capacity"\?$/,
    ),
    expect.stringMatching(/fleet.yaml:7:13 {2}spec.nodes\[1\].name: "B" is not a valid name/),
    expect.stringMatching(/fleet.yaml:8:14 {2}spec.nodes\[1\].count: expected a whole number/),
  ]);
});

test('a later file wins: groups merge by name, maps by key, and lists are replaced', async () => {
  const base = saveFleet('base', {
    nodes: [{ name: 'a', count: 2, labels: { x: '1', y: '1' }, zones: ['p', 'q'] }],
  });
  const over = saveFleet('over', { nodes: [{ name: 'a', labels: { y: '2' }, zones: ['r'] }, { name: 'b' }] });
  expect((await loadConfig([base, over])).fleet).toMatchObject({
    name: 'over',
    nodes: [
      { name: 'a', count: 2, labels: { x: '1', y: '2' }, zones: ['r'] },
      { name: 'b', count: 1 },
    ],
  });
});

test('paths are relative to the file that names them', async () => {
  save('deep/map.yaml', 'apiVersion: v1\nkind: ConfigMap\n');
  const fleet = await loadFleet(
    save('deep/fleet.json', fleetDocument('f', { objects: [{ name: 'o', template: 'map.yaml' }] })),
  );
  expect([...fleet.objects()]).toMatchObject([{ kind: 'ConfigMap', metadata: { name: 'f-o-000000' } }]);
});

test('a list with countless mistakes gets its first ones', async () => {
  const nodes = [{ name: 'a', taints: Array(200_000).fill(1) }];
  await expect(defineFleet({ nodes })).rejects.toThrow(/taints\[0\]: expected a map.*and more$/s);
});
