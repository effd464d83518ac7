import fc from 'fast-check';
import { expect, test } from 'vitest';
import { recordOwned } from '../../src/fleet/owned.js';
import { defineFleet } from '../../src/index.js';
import { internalsOf } from '../../src/library/fleet.js';
import { output } from '../support/cli.js';
import { save, saveFleet } from '../support/files.js';
import { objectsOf } from '../support/fleets.js';
import { configMapText, deploymentText, saveDocuments, tenants } from '../support/tenants.js';

const lineOf = ({ kind, metadata: { namespace, name } }) =>
  `${kind} ${namespace ? `${namespace}/` : ''}${name}`;
const linesOf = async (group, options) =>
  (await objectsOf({ name: 'f', objects: [group] }, options)).map(lineOf);
const POD =
  'apiVersion: v1\nkind: Pod\nmetadata: { name: shell }\nspec: { containers: [{ name: a, image: a }] }';
const WIDGET = 'apiVersion: example.com/v1\nkind: Widget\nmetadata: { name: w }';

test('the documents of a copy go into its Namespace, and what pods may need comes first', async () => {
  const elsewhere = configMapText('{{name}}').replace(' }\ndata', ', namespace: default }\ndata');
  expect(await linesOf(tenants(2, [POD, deploymentText(), configMapText(), elsewhere]))).toEqual([
    'Namespace f-tenant-000000',
    'Namespace f-tenant-000001',
    'ServiceAccount f-tenant-000000/default',
    'ServiceAccount f-tenant-000001/default',
    'ConfigMap f-tenant-000000/settings',
    'ConfigMap default/f-tenant-000000',
    'ConfigMap f-tenant-000001/settings',
    'ConfigMap default/f-tenant-000001',
    'Deployment f-tenant-000000/web',
    'Deployment f-tenant-000001/web',
    'Pod f-tenant-000000/shell',
    'Pod f-tenant-000001/shell',
  ]);
});

test('copies may differ in their documents, and share a Namespace', async () => {
  const template = save(
    'uneven.hbs',
    `---
apiVersion: v1
kind: Namespace
metadata: { name: "team-{{mod index 2}}" }
{{#each (range index)}}
---
${configMapText('c{{@root.index}}-{{this}}', 'a: b')}
{{/each}}
---
{{#if (eq index 3)}}
${WIDGET}
{{/if}}
`,
  );
  expect(await linesOf({ name: 'g', count: 4, template })).toEqual([
    ...['Namespace team-1', 'Namespace team-0'],
    ...['team-1/c1-0', 'team-0/c2-0', 'team-0/c2-1', 'team-1/c3-0', 'team-1/c3-1', 'team-1/c3-2'].map(
      (key) => `ConfigMap ${key}`,
    ),
    'Widget team-1/w',
  ]);
});

test('the shards together have every object once, and the size counts those', async () => {
  const group = tenants(0, [
    configMapText('c-{{index}}'),
    deploymentText('{{zipf 9 1}}', '{{name}}'),
    WIDGET,
  ]);
  await fc.assert(
    fc.asyncProperty(fc.nat(20), fc.integer({ min: 1, max: 4 }), async (count, shards) => {
      const own = async (shard) => {
        const fleet = await defineFleet({ objects: [{ ...group, count }] }, { shard });
        const objects = [...fleet.objects()].filter(({ kind }) => kind !== 'Namespace');
        expect(fleet.size).toBe(objects.length);
        return objects.map((object) => JSON.stringify(object));
      };
      const parts = await Promise.all(Array.from({ length: shards }, (_, n) => own(`${n}/${shards}`)));
      expect(parts.flat().sort()).toEqual((await own(undefined)).sort());
      expect(parts.flat()).toHaveLength(3 * count);
    }),
    { seed: 1, numRuns: 15 },
  );
});

test('all documents of a copy see the same draw, though each kind is rendered apart', async () => {
  const template = saveDocuments(
    `{{#with (zipf 50 0.5) as |size|}}\n${configMapText('{{@root.name}}', 'size: "{{size}}"')}`,
    `${deploymentText('{{size}}', '{{@root.name}}')}\n{{/with}}`,
  );
  const objects = await objectsOf({ objects: [{ name: 'g', count: 20, template }] });
  const sizes = objects.slice(0, 20).map(({ data }) => Number(data.size));
  expect(new Set(sizes).size).toBeGreaterThan(5);
  expect(objects.slice(20).map(({ spec }) => spec.replicas)).toEqual(sizes);
});

test('pod templates under objects are kept to fake nodes, whatever node they name', async () => {
  const pinned = deploymentText().replace(
    'spec: { containers',
    'spec: { nodeName: "real-{{index}}", containers',
  );
  const fleet = await defineFleet({
    name: 'f',
    nodes: [{ name: 'n' }],
    objects: [{ name: 'g', count: 2, template: saveDocuments(pinned.replace('"web"', '"{{name}}"')) }],
  });
  expect([...fleet.objects()].at(-1).spec.template.spec).toEqual({
    containers: [{ name: 'web', image: 'web' }],
    nodeSelector: { 'fake-nodes/fleet': 'f' },
    tolerations: [{ key: 'kwok.x-k8s.io/node', operator: 'Exists', effect: 'NoSchedule' }],
  });
  expect(fleet.warnings).toEqual([expect.stringContaining('dropped a nodeName')]);
});

test('among several kinds, readyWhen is for the custom resources', async () => {
  const fleet = await defineFleet({
    objects: [tenants(1, [configMapText(), WIDGET], { readyWhen: 'condition=Ready' })],
  });
  expect(internalsOf(fleet).built.groups.map(({ kind, readyWhen }) => [kind, readyWhen])).toEqual([
    ['ConfigMap', undefined],
    ['Widget', 'condition=Ready'],
  ]);
});

test('config validate counts each kind', async () => {
  const file = saveFleet('counted', {
    objects: [tenants(3, [configMapText('a'), deploymentText(), configMapText('b')])],
  });
  expect(await output(['config', 'validate', '-f', file])).toContain(
    'tenant: 6 ConfigMaps\n  tenant: 3 Deployments',
  );
});

test.each([
  ['used twice for a ConfigMap', () => ({ objects: [tenants(1, [configMapText(), configMapText()])] })],
  [
    'used twice for a Widget',
    () => ({ objects: [{ name: 'g', count: 2, template: saveDocuments(WIDGET, POD) }] }),
  ],
  [
    'used twice for a ClusterRole',
    () => ({
      objects: [
        tenants(2, ['apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: { name: a }']),
      ],
    }),
  ],
  [
    'a Node belongs in a group under nodes',
    () => ({ objects: [tenants(1, ['apiVersion: v1\nkind: Node'])] }),
  ],
  [/hbs:5 +expected a Kubernetes object/, () => ({ objects: [tenants(1, ['- a list'])] })],
  [
    'belongs in a group under objects',
    () => ({ pods: [{ name: 'g', template: saveDocuments(POD, WIDGET) }] }),
  ],
  ['this one has none', () => ({ objects: [tenants(1, undefined, { readyWhen: 'condition=Ready' })] })],
  ['limit of 10,000,000 objects', () => ({ objects: [tenants(6_000_000)] })],
  [
    'limit of 1,000 documents',
    () => ({ objects: [tenants(1, [`{{#each (range 1000)}}\n${WIDGET}\n---\n{{/each}}`])] }),
  ],
])('a fleet is refused with %s', (problem, definition) =>
  expect(defineFleet(definition())).rejects.toThrow(problem),
);

test("an object's record of its keys does not depend on the object before it", () => {
  const key = fc.constantFrom('a', 'b', 'constructor');
  const { map } = fc.letrec((tie) => ({
    map: fc.dictionary(key, fc.oneof({ maxDepth: 2 }, fc.constantFrom(1, undefined, []), tie('map')), {
      maxKeys: 2,
    }),
  }));
  const recordOf = (spec) => recordOwned({ apiVersion: 'v1', kind: 'Thing', metadata: { name: 'a' }, spec });
  fc.assert(
    fc.property(map, map, (before, spec) => {
      recordOf({ unlike: 1 });
      const alone = recordOf(spec);
      recordOf(before);
      expect(recordOf(spec)).toBe(alone);
    }),
    { seed: 1, numRuns: 2000 },
  );
});
