import { expect, test } from 'vitest';
import { objectPath, PODS } from '../../src/api/resource.js';
import { proxyFor } from '../../src/kube/config/proxy.js';

test.each([
  ['https://api.example.com', '', true],
  ['https://api.example.com', 'other.test, .example.com', false],
  ['https://api.example.com', 'example.com', false],
  ['https://api.notexample.com', 'example.com', true],
  ['https://example.com', '.example.com', true],
  ['https://example.com:6443', 'example.com:443', true],
  ['https://192.0.2.7', '192.0.2.0/24', false],
  ['https://[2001:db8::1]', '2001:db8::/32', false],
  ['https://example.com', '*', false],
  ['https://127.0.0.1', '', false],
  ['http://example.com', '', false],
])('%s with NO_PROXY=%s uses HTTPS_PROXY: %s', (server, exceptions, isUsed) => {
  const proxy = proxyFor(
    { server: new URL(server), cluster: {} },
    { https_proxy: 'proxy.test:3128', NO_PROXY: exceptions },
  );
  expect(proxy).toBe(isUsed ? 'http://proxy.test:3128' : undefined);
});

test("a name or namespace cannot change a request's path", () => {
  expect(objectPath(PODS, { namespace: 'a', name: 'b?c#d e' })).toBe(
    '/api/v1/namespaces/a/pods/b%3Fc%23d%20e',
  );
  for (const name of ['..', '.', 'a/b', 'a%2Fb', '']) {
    expect(() => objectPath(PODS, { namespace: 'a', name })).toThrow('not a valid name');
    expect(() => objectPath(PODS, { namespace: name, name: 'a' })).toThrow('not a valid name');
  }
});
