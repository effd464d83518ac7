import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { emitYaml } from '../../src/yaml/emit.js';
import { serialize } from '../../src/yaml/serialize.js';
import { AWKWARD } from '../support/fleets.js';

const text = fc.oneof(
  fc.constantFrom(...AWKWARD),
  fc.string({ unit: 'binary' }),
  fc.stringMatching(/^[\w.+-]{1,4}$/),
);
const { data } = fc.letrec((tie) => ({
  data: fc.oneof(
    { maxDepth: 3 },
    text,
    fc.integer(),
    fc.boolean(),
    fc.constant(null),
    fc.array(tie('data')),
    fc.dictionary(text, tie('data'), { noNullPrototype: true }),
  ),
}));

test('any data reads back the same, as YAML 1.1 and as 1.2', () => {
  fc.assert(
    fc.property(data, (value) => {
      for (const version of ['1.1', '1.2'])
        expect(parse(emitYaml({ value }), { version })).toEqual({ value });
    }),
  );
});

test('a shared part is indented for each place where it stands', () => {
  const part = Object.freeze({ a: [1] });
  const value = { x: part, y: { z: part }, [`k${'k'.repeat(2000)}`]: part };
  expect(parse(emitYaml(value))).toEqual(value);
});

test('no objects still make a List', () => {
  expect(JSON.parse([...serialize([], 'json')].join(''))).toEqual({
    apiVersion: 'v1',
    kind: 'List',
    items: [],
  });
});
