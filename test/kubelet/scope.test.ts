import { expect, test } from 'vitest';
import { createScope } from '../../src/kubelet/scope.js';

const NODES = [
  { name: 'real', labels: { pool: 'a' } },
  { name: 'kwok', labels: { pool: 'a' }, annotations: { 'kwok.x-k8s.io/node': 'fake' } },
  { name: 'ours', labels: { 'app.kubernetes.io/managed-by': 'fake-nodes', 'fake-nodes/fleet': 'f' } },
];

test.each([
  [{}, ['kwok', 'ours']],
  [{ fleet: 'f' }, ['ours']],
  [{ kwok: { manageNodesWithLabelSelector: 'pool=a' } }, ['kwok']],
  [
    {
      kwok: {
        manageNodesWithLabelSelector: '!pool',
        manageNodesWithAnnotationSelector: 'kwok.x-k8s.io/node=fake',
      },
    },
    [],
  ],
  [{ kwok: { manageAllNodes: true } }, ['kwok', 'ours']],
  [{ kwok: { manageAllNodes: true }, isLocal: true }, ['real', 'kwok', 'ours']],
])('%j acts for %j', (options, managed) => {
  const { manages } = createScope({ kwok: {}, isLocal: false, ...options });
  expect(NODES.filter(manages).map(({ name }) => name)).toEqual(managed);
});
