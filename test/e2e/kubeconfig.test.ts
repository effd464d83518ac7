import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { execa } from 'execa';
import getPort from 'get-port';
import { beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { loadTarget } from '../../src/kube/config/kubeconfig.js';
import { fetchJson } from '../../src/kube/http/client.js';
import { Connection } from '../../src/kube/http/connection.js';
import { addAccount, adminUser, kubeconfigOf, pki, server } from '../support/api.js';
import { fakeNodes, json, kubectl, outcome } from '../support/cli.js';
import { useCluster } from '../support/cluster.js';
import { inHome, save } from '../support/files.js';
import { listen, startConnectProxy, startProxy, tunnel } from '../support/proxy.js';

useCluster();

const tokens = {};
beforeAll(async () => {
  for (const name of ['ann', 'bob']) tokens[name] = await addAccount(name);
  for (const name of ['ca.crt', 'admin.crt', 'admin.key']) save(`kube/${name}`, pki(name));
  save('kube/token', `${tokens.ann}\n`);
});

const REVIEW = { apiVersion: 'authentication.k8s.io/v1', kind: 'SelfSubjectReview' };
async function whoAmI(connection) {
  try {
    return (
      await fetchJson(
        { connection },
        { method: 'POST', path: '/apis/authentication.k8s.io/v1/selfsubjectreviews', body: REVIEW },
      )
    ).status.userInfo;
  } finally {
    await connection.close();
  }
}

/** Runs kubectl and our client in the same environment, and holds them to the same identity. */
async function expectSameAsKubectl(env, username, flags = [], options = {}) {
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  const theirs = JSON.parse(await kubectl(['auth', 'whoami', '-o', 'json', ...flags])).status.userInfo;
  expect(theirs.username).toContain(username);
  expect(await whoAmI(await Connection.open(options))).toEqual(theirs);
}

const envOf = (user, cluster = {}) => ({ KUBECONFIG: save('kube/config', kubeconfigOf(user, cluster)) });

/** An exec plugin that notes each run, and gives these statuses in turn. */
function plugin(...statuses) {
  const log = save('kube/runs', '');
  const script = `#!${process.execPath}
const fs = require('fs'), runs = fs.readFileSync('${log}', 'utf8').split('\\n').length - 1, statuses = ${JSON.stringify(statuses)};
fs.appendFileSync('${log}', process.env.KUBERNETES_EXEC_INFO.trim() + '\\n');
console.log(JSON.stringify({ apiVersion: process.argv[2], kind: process.env.KIND, status: statuses[runs] ?? statuses.at(-1) }));`;
  save('kube/plugin', script, 0o755);
  const apiVersion = 'client.authentication.k8s.io/v1';
  const exec = {
    apiVersion,
    command: './plugin',
    args: [apiVersion],
    env: [{ name: 'KIND', value: 'ExecCredential' }],
    interactiveMode: 'Never',
    provideClusterInfo: true,
  };
  return {
    user: { exec },
    runs: () =>
      readFileSync(log, 'utf8')
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line)),
  };
}

describe('the same identity as kubectl', () => {
  test.each([
    ['a certificate as data', () => envOf(adminUser()), 'admin'],
    [
      'files relative to the kubeconfig',
      () =>
        envOf(
          { 'client-certificate': 'admin.crt', 'client-key': 'admin.key' },
          { 'certificate-authority-data': undefined, 'certificate-authority': 'ca.crt' },
        ),
      'admin',
    ],
    ['a token', () => envOf({ token: tokens.bob }), 'bob'],
    ['a token file, which beats a token', () => envOf({ token: tokens.bob, tokenFile: 'token' }), 'ann'],
    [
      'an authority that only SSL_CERT_FILE names',
      () => ({
        ...envOf({ token: tokens.bob }, { 'certificate-authority-data': undefined }),
        SSL_CERT_FILE: inHome('kube/ca.crt'),
      }),
      'bob',
    ],
    [
      'an authority that is not the root of its chain',
      () =>
        envOf({ token: tokens.bob }, { 'certificate-authority-data': pki('server.crt').toString('base64') }),
      'bob',
    ],
    [
      'broken entries that are not in use',
      () => {
        const config = kubeconfigOf({ token: tokens.bob });
        config.users.unshift({ name: 'old', user: { exec: { args: ['x'] }, 'auth-provider': {} } });
        config.contexts.unshift({ context: {} });
        return { KUBECONFIG: save('kube/config', config) };
      },
      'bob',
    ],
    [
      'no verification',
      () =>
        envOf(
          { token: tokens.bob },
          { 'certificate-authority-data': undefined, 'insecure-skip-tls-verify': true },
        ),
      'bob',
    ],
    [
      'impersonation',
      () =>
        envOf({
          ...adminUser(),
          as: 'eve',
          'as-uid': '7',
          'as-groups': ['a', 'b'],
          'as-user-extra': { 'x.io/k': ['v'] },
        }),
      'eve',
    ],
    ["a plugin's token", () => envOf(plugin({ token: tokens.bob }).user), 'bob'],
    [
      "a plugin's certificate",
      () =>
        envOf(
          plugin({ clientCertificateData: `${pki('admin.crt')}`, clientKeyData: `${pki('admin.key')}` }).user,
        ),
      'admin',
    ],
    [
      'several files, of which the first wins',
      () => ({
        KUBECONFIG: [
          inHome('absent'),
          save('empty', ''),
          save('first', {
            'current-context': 'test',
            users: [{ name: 'test', user: { token: tokens.ann } }],
          }),
          save('second', kubeconfigOf({ token: tokens.bob })),
          save('third', kubeconfigOf(adminUser(), {}, 'other')),
        ].join(':'),
      }),
      'ann',
    ],
    [
      'the default file, with a BOM and CRLF',
      () => {
        save(
          '.kube/config',
          `\ufeff${JSON.stringify(kubeconfigOf({ token: tokens.bob }), undefined, 1).replaceAll('\n', '\r\n')}`,
        );
        return { KUBECONFIG: '' };
      },
      'bob',
    ],
  ])('%s', (_, env, username) => expectSameAsKubectl(env(), username));

  test('--as and --as-group', () =>
    expectSameAsKubectl(envOf(adminUser()), 'eve', ['--as=eve', '--as-group=a', '--as-group=b'], {
      as: 'eve',
      asGroups: ['a', 'b'],
    }));

  test('a server with a path', async () => {
    const { env } = await startProxy(({ pass }) => pass(), {
      user: { token: tokens.ann },
      prefix: '/k8s/clusters/c-1',
    });
    await expectSameAsKubectl(env, 'ann');
  });

  const REMOTE = { server: 'https://cluster.invalid', 'tls-server-name': 'localhost' };

  test('proxy-url with a password, and tls-server-name', async () => {
    const { url, requests } = await startConnectProxy();
    await expectSameAsKubectl(
      envOf(adminUser(), { ...REMOTE, 'proxy-url': url.replace('//', '//me:secret@') }),
      'admin',
    );
    expect(new Set(requests)).toEqual(new Set([`cluster.invalid:443 Basic ${btoa('me:secret')}`]));
  });

  test('HTTPS_PROXY', async () => {
    await expectSameAsKubectl(
      { ...envOf(adminUser(), REMOTE), HTTPS_PROXY: (await startConnectProxy()).url },
      'admin',
    );
  });

  test('a SOCKS proxy', async () => {
    const port = await listen(
      createServer(async (socket) => {
        for (const reply of [
          [5, 0],
          [5, 0, 0, 1, 0, 0, 0, 0, 0, 0],
        ]) {
          await once(socket, 'data');
          socket.write(Buffer.from(reply));
        }
        tunnel(socket);
      }),
    );
    await expectSameAsKubectl(
      envOf(adminUser(), { ...REMOTE, 'proxy-url': `socks5://127.0.0.1:${port}` }),
      'admin',
    );
  });

  test('kubectl proxy', async () => {
    const proxy = execa('kubectl', ['proxy', '--port=0'], { reject: false });
    onTestFinished(() => void proxy.kill());
    const [address] = /127\S+/.exec(await once(proxy.stdout, 'data'));
    await expectSameAsKubectl(
      envOf({}, { server: `http://${address}`, 'certificate-authority-data': undefined }),
      'admin',
    );
  });
});

test("in a pod, the ServiceAccount's files are used", async () => {
  save('kube/namespace', 'team');
  const { hostname, port } = new URL(server());
  for (const [name, value] of Object.entries({
    KUBECONFIG: inHome('absent'),
    KUBERNETES_SERVICE_HOST: hostname,
    KUBERNETES_SERVICE_PORT: port,
  }))
    vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  const target = await loadTarget({}, inHome('kube'));
  expect(target.namespace).toBe('team');
  expect((await whoAmI(new Connection(target))).username).toContain('ann');
});

describe('an exec plugin', () => {
  test('runs once however many requests wait, and again on a 401', async () => {
    const { user, runs } = plugin({ token: 'revoked' }, { token: tokens.ann });
    expect(await json('create --name plugin --count 100', { env: envOf(user) })).toMatchObject({
      created: 100,
    });
    expect(runs()).toMatchObject(
      Array(2).fill({ kind: 'ExecCredential', spec: { cluster: { server: server() } } }),
    );
  });

  test('that stops working stops the work', async () => {
    const { user, runs } = plugin({ token: tokens.ann, expirationTimestamp: new Date().toISOString() }, {});
    const result = await outcome('create --name lapsed --count 200 --rate 20 --concurrency 1', {
      env: envOf(user),
    });
    expect(result).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining('did not print an ExecCredential'),
    });
    expect(runs()).toHaveLength(2);
  });

  test('runs again when its credential expires', async () => {
    const { user, runs } = plugin(
      { token: tokens.ann, expirationTimestamp: new Date().toISOString() },
      { token: tokens.bob },
    );
    expect(await json('create --name expiry --count 30 --rate 15', { env: envOf(user) })).toMatchObject({
      created: 30,
      retries: 0,
    });
    expect(runs()).toHaveLength(2);
  });
});

describe('when going on is pointless, one message names the cause', () => {
  test.each([
    ['a wrong token', async () => envOf({ token: 'wrong' }), 1, 'refused the credentials (401)'],
    [
      'a missing verb',
      async () =>
        envOf({
          token: await addAccount('reader', [{ apiGroups: [''], resources: ['nodes'], verbs: ['list'] }]),
        }),
      1,
      'may not create nodes',
    ],
    [
      'an unknown authority',
      async () => envOf(adminUser(), { 'certificate-authority-data': undefined }),
      1,
      'certificate authority',
    ],
    [
      'another name',
      async () => envOf(adminUser(), { 'tls-server-name': 'other.invalid' }),
      1,
      'tls-server-name',
    ],
    [
      'no server',
      async () => envOf(adminUser(), { server: `https://127.0.0.1:${await getPort({ host: '127.0.0.1' })}` }),
      1,
      'cannot reach',
    ],
    [
      'no plugin',
      async () =>
        envOf({ exec: { apiVersion: 'v1', command: 'absent-plugin', installHint: 'Get it here.' } }),
      1,
      'is not installed. Get it here.',
    ],
    [
      'a token that would add a header',
      async () => envOf({ token: 'a\r\nx: y' }),
      2,
      'a character that HTTP does not allow',
    ],
  ])('%s', async (_, env, exitCode, message) => {
    const result = await outcome('create --name refused --count 5000', { env: await env() });
    expect(result.exitCode).toBe(exitCode);
    expect(result.stderr.split('\n').filter((line) => line.startsWith('error:'))).toEqual([
      expect.stringContaining(message),
    ]);
  });
});

test('-v logs requests, and no credential reaches a message', async () => {
  const env = envOf({ token: tokens.ann }, { server: server().replace('//', '//me:secret@') });
  const { all } = await fakeNodes('create --name logged --count 1 -v', { env, all: true });
  expect(all).toMatch(/POST \/api\/v1\/nodes\S* 201/);
  const broken = await fakeNodes(
    ['status', '--kubeconfig', save('broken', 'users:\n- user: { token: secret: [')],
    { all: true },
  );
  expect(broken.exitCode).toBe(2);
  for (const secret of [tokens.ann, 'secret']) expect(all + broken.all).not.toContain(secret);
});

test('an IP address as tls-server-name is checked, with no warning', async () => {
  const statusWith = (name) => fakeNodes('status', { env: envOf(adminUser(), { 'tls-server-name': name }) });
  expect(await statusWith('127.0.0.1')).toMatchObject({
    exitCode: 0,
    stderr: expect.not.stringContaining('Deprecation'),
  });
  expect(await statusWith('127.0.0.2')).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('TLS with'),
  });
});
