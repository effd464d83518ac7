import fc from 'fast-check';
import { expect, test } from 'vitest';
import { AWKWARD } from '../../support/fleets.js';
import { MOMENT, POD, stageOf } from './support.js';

const CONTEXT = {
  ...MOMENT,
  startTime: new Date('2030-01-01T00:00:00.500Z'),
  settings: { nodeIP: '198.18.0.1', nodeName: 'host', nodePort: 10247 },
  nodeIPs: (node) => [`address of ${node}`],
  podIPs: (node = 'the default range') => [`v4 from ${node}`, 'v6'],
};

async function doneBy(spec, kind = 'Pod', object = POD) {
  const { actions } = await stageOf(spec, 'test', kind);
  return actions.map(({ type, render, change, subresource, as }) =>
    render ? { ...render(object, CONTEXT), subresource, as } : (change?.(['a', 'b']) ?? type),
  );
}

const printed = async (template, kind, object) =>
  (await doneBy({ steps: [{ patch: { template } }] }, kind, object))[0].body;

test('next runs as event, finalizers, patch, deletion', async () => {
  const next = {
    delete: true,
    statusTemplate: 'phase: Failed',
    statusPatchAs: { username: 'kubelet' },
    finalizers: { remove: [{ value: 'a' }], add: [{ value: 'b' }, { value: 'c' }] },
    event: { reason: 'Ended' },
  };
  expect(await doneBy({ next })).toEqual([
    'event',
    ['b', 'c'],
    { type: 'strategic', body: { status: { phase: 'Failed' } }, subresource: 'status', as: 'kubelet' },
    'delete',
  ]);
});

test('steps override next, and only events follow a deletion', async () => {
  const steps = [
    { finalizers: { empty: true } },
    { delete: true },
    { patch: { template: 'a: 1' } },
    { event: {} },
  ];
  expect(await doneBy({ steps, next: { statusTemplate: 'a: 1' } })).toEqual([[], 'delete', 'event']);
});

test('patches override statusTemplate, merge for other kinds, and put a root before JSON paths', async () => {
  const patches = [
    { root: 'data', template: 'a: b' },
    { root: 'data', type: 'json', template: '[{ op: remove, path: /a }]' },
    { template: '{{ if false }}a: b{{ end }}' },
  ];
  expect(await doneBy({ next: { patches, statusTemplate: 'a: 1' } }, 'ConfigMap')).toEqual([
    { type: 'merge', body: { data: { a: 'b' } } },
    { type: 'json', body: [{ op: 'remove', path: '/data/a' }] },
    {},
  ]);
});

test.each([
  ['Now', 'Pod', '2030-01-01T00:00:10Z'],
  ['StartTime', 'Pod', '2030-01-01T00:00:00.5Z'],
  ['.missing', 'Pod', 'null'],
  ['.spec.priority', 'Pod', '5'],
  ['NodeIPWith .spec.nodeName', 'Pod', 'address of n'],
  ['PodIP', 'Pod', 'v4 from the default range'],
  ['PodIPsWith "n" false "" "" ""', 'Pod', '["v4 from n","v6"]'],
  ['PodIPWith "n" true "" "" ""', 'Pod', 'address of n'],
  ['list NodeIP NodeName NodePort', 'Node', '["198.18.0.1","host",10247]'],
  ['(index NodeConditions 0).reason', 'Node', 'KubeletReady'],
])('%s, quoted, for a %s', async (call, kind, value) => {
  expect(await printed(`a: {{ ${call} | Quote }}`, kind)).toEqual({ a: value });
});

test('whatever an object holds stays as it is through Quote and YAML', async () => {
  const text = fc.oneof(fc.constantFrom(...AWKWARD), fc.string());
  const value = fc.oneof(
    text,
    fc.array(text),
    fc.dictionary(fc.stringMatching(/^[a-z]+$/), text, { noNullPrototype: true }),
  );
  const { actions } = await stageOf({
    steps: [{ patch: { template: 'quoted: {{ Quote .text }}\nnested:\n  value: {{ YAML .value 2 }}' } }],
  });
  fc.assert(
    fc.property(text, value, (text, value) => {
      expect(actions[0].render({ text, value }, CONTEXT).body).toEqual({ quoted: text, nested: { value } });
    }),
  );
});

test.each([
  [{ patch: { template: 'secret: [{{ .metadata.name }}' } }, /not valid YAML(?!.*web)/s],
  [{ patch: { template: '- a' } }, /set type: json/],
  [{ patch: { type: 'json', template: 'a: b' } }, /list of operations/],
  [{ apply: { template: 'kind: Pod' } }, /apiVersion, kind and metadata.name/],
  [{ apply: { template: '{ apiVersion: v1, kind: Pod, metadata: { name: ../nodes } }' } }, /\.\.\/nodes/],
])('%j fails on the object', async (step, message) => {
  await expect(doneBy({ steps: [step] })).rejects.toThrow(message);
});
