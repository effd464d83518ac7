// Through the built CLI, since its bundle holds only a part of the library that knows these providers.
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { createPki } from '../../src/cluster/components/pki.js';
import { fakeNodes } from '../support/cli.js';
import { inHome } from '../support/files.js';

let server;
let presented;

beforeAll(async () => {
  await createPki(inHome('pki'), []);
  const [cert, key] = ['server.crt', 'server.key'].map((name) => readFileSync(inHome('pki', name)));
  server = createServer({ cert, key }, (request, response) => {
    const issuer = `https://${request.headers.host}`;
    response.setHeader('content-type', 'application/json');
    if (request.url === '/.well-known/openid-configuration')
      return response.end(JSON.stringify({ issuer, token_endpoint: `${issuer}/token` }));
    if (request.url === '/token')
      return response.end(
        JSON.stringify({ access_token: 'unused', id_token: VALID, refresh_token: 'second' }),
      );
    presented = request.headers.authorization;
    response.end(JSON.stringify({ metadata: {}, items: [] }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
});
afterAll(() => server.close());

function statusAs(provider) {
  presented = undefined;
  const cluster = {
    server: `https://127.0.0.1:${server.address().port}`,
    'certificate-authority': inHome('pki/ca.crt'),
  };
  const kubeconfig = {
    'current-context': 'a',
    contexts: [{ name: 'a', context: { cluster: 'a', user: 'a' } }],
    clusters: [{ name: 'a', cluster }],
    users: [{ name: 'a', user: { 'auth-provider': provider } }],
  };
  writeFileSync(inHome('kubeconfig'), JSON.stringify(kubeconfig));
  return fakeNodes('status --kubeconfig kubeconfig');
}

const tokenUntil = (exp) => `e30.${Buffer.from(JSON.stringify({ exp })).toString('base64url')}.x`;
const VALID = tokenUntil(4_000_000_000);

test.each([
  ['oidc', { 'id-token': VALID }],
  ['gcp', { 'access-token': VALID, expiry: '2100-01-01T00:00:00Z' }],
  ['azure', { 'access-token': VALID, 'expires-on': '4000000000' }],
])('the token of the auth-provider %s is sent', async (name, config) => {
  const { exitCode, stderr } = await statusAs({ name, config });
  expect(exitCode, stderr).toBe(0);
  expect(presented).toBe(`Bearer ${VALID}`);
});

test.each([
  ['oidc', { 'id-token': tokenUntil(1) }],
  ['unknown', {}],
])('nothing is sent if the auth-provider %s has no token', async (name, config) => {
  const { exitCode, stderr } = await statusAs({ name, config });
  expect([exitCode, presented]).toEqual([1, undefined]);
  expect(stderr).toContain(`the auth-provider "${name}" gave no token`);
});

test('an OIDC token that has expired is renewed, and the kubeconfig keeps the next refresh token', async () => {
  const config = {
    'id-token': tokenUntil(1),
    'refresh-token': 'first',
    'client-id': 'tests',
    'idp-issuer-url': `https://127.0.0.1:${server.address().port}`,
    'idp-certificate-authority': inHome('pki/ca.crt'),
  };
  const { exitCode, stderr } = await statusAs({ name: 'oidc', config });
  expect([exitCode, presented], stderr).toEqual([0, `Bearer ${VALID}`]);
  expect(readFileSync(inHome('kubeconfig'), 'utf8')).toContain('refresh-token: second');
});
