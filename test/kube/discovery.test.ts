import { expect, test } from 'vitest';
import { isBuiltIn } from '../../src/api/resource.js';
import { unlessBroken } from '../../src/kube/discovery.js';
import { ApiError } from '../../src/kube/http/api-error.js';

test('built-in versions are told from those of extensions', () => {
  const builtIn = ['v1', 'apps/v1', 'networking.k8s.io/v1', 'rbac.authorization.k8s.io/v1'];
  const extensions = ['metrics.k8s.io/v1beta1', 'gateway.networking.k8s.io/v1', 'example.com/v1'];
  expect([...builtIn, ...extensions].filter(isBuiltIn)).toEqual(builtIn);
});

test.each([
  [500, 'conversion webhook failed', undefined],
  [429, 'storage is (re)initializing', undefined],
  [429, 'Too Many Requests', 'answer'],
])('after %i %s, an extension gives %s', async (status, message, answer) => {
  let asked = 0;
  const ask = () =>
    asked++ === 0 ? Promise.reject(new ApiError(message, status)) : Promise.resolve('answer');
  expect(await unlessBroken({}, ask)).toBe(answer);
});
