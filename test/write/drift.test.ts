import { expect, test } from 'vitest';
import { correctionFor } from '../../src/write/object/drift.js';

const object = (body) => ({ apiVersion: 'v1', kind: 'Thing', metadata: { name: 'a' }, ...body });

test.each([
  [{ data: { version: '1.10' } }, { data: { version: '1.1' } }, true],
  [{ spec: { args: ['a', 'b'] } }, { spec: { args: ['b', 'a'] } }, true],
  [{ spec: { suspend: false } }, { spec: { suspend: true } }, true],
  [{ spec: { requests: { cpu: 0.5 } } }, { spec: { requests: { cpu: '500m' } } }, false],
  [
    { spec: { paused: false, ports: [{ port: 80 }] } },
    { spec: { ports: [{ port: 1 }, { port: 80, protocol: 'TCP' }] } },
    false,
  ],
])('with %j wanted and %j in the cluster, there is drift: %s', (wanted, body, hasDrifted) =>
  expect(correctionFor({ body, delegated: {} }, object(wanted)) !== undefined).toBe(hasDrifted),
);

test("a correction keeps an autoscaler's replicas", () => {
  const live = { body: { spec: { replicas: 8, image: 'other' } }, delegated: { replicas: 8 } };
  expect(correctionFor(live, object({ spec: { replicas: 4, image: 'web' } })).spec).toEqual({
    replicas: 8,
    image: 'web',
  });
});
