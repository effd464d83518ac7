import { expect, test } from 'vitest';
import { requiredMountsOf } from '../../src/kubelet/pod/mounts.js';

test('a pod needs what its volumes and its environment name, unless that is optional', () => {
  const spec = {
    volumes: [
      { name: 'a', secret: { secretName: 'tls' } },
      { name: 'b', configMap: { name: 'extra', optional: true } },
      { name: 'c', projected: { sources: [{ serviceAccountToken: {} }, { configMap: { name: 'ca' } }] } },
    ],
    initContainers: [{ envFrom: [{ configMapRef: { name: 'settings' } }] }],
    containers: [{ env: [{ value: 'x' }, { valueFrom: { secretKeyRef: { name: 'password' } } }] }],
  };
  expect(requiredMountsOf({ spec })).toEqual([
    { kind: 'secret', name: 'tls', volume: 'a' },
    { kind: 'configmap', name: 'ca', volume: 'c' },
    { kind: 'configmap', name: 'settings' },
    { kind: 'secret', name: 'password' },
  ]);
});
