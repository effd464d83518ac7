import { writeFileSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import { NODES } from '../../src/api/resource.js';
import { connectTo } from '../../src/kube/http/connection.js';
import { listMetadata } from '../../src/kube/list.js';
import { addAccount, addRealNode, api, membersOf, names, nodeNames, tokenOf } from '../support/api.js';
import { fakeNodes, json, outcome, output, said } from '../support/cli.js';
import { restartApiServer, useCluster } from '../support/cluster.js';
import { save } from '../support/files.js';
import { startProxy } from '../support/proxy.js';

useCluster();

const expectFleet = async (name, count) =>
  expect(names(await membersOf(name))).toEqual(nodeNames(name, count));
const stored = async (forward) => buffer(await forward());
const html = (response, status) =>
  response.writeHead(status, { 'content-type': 'text/html' }).end('<h1>Oops</h1>');

describe('with one request in twenty going wrong, the counts stay true', () => {
  test.each([
    ['reset-before', ({ response }) => response.destroy()],
    ['reset-after', ({ response, forward }) => stored(forward).then(() => response.destroy())],
    [
      'gateway',
      async ({ response, forward }, n) => {
        if (n % 8 >= 4) await stored(forward);
        html(response, [500, 502, 503, 504][n % 4]);
      },
    ],
    ['no-reply', ({ forward, pass }, n) => (n % 10 === 0 ? stored(forward) : pass())],
    [
      'cut-short',
      async ({ response, forward }) => {
        const reply = await forward();
        const body = await buffer(reply);
        response
          .writeHead(reply.statusCode, { 'content-length': body.length })
          .write(body.subarray(0, 9), () => response.destroy());
      },
    ],
  ])('%s', async (name, fault) => {
    let requests = 0;
    const proxy = await startProxy((exchange) =>
      requests++ % 20 === 0 ? fault(exchange, (requests - 1) / 20) : exchange.pass(),
    );
    const flags = `--name ${name} --request-timeout 3s --concurrency 16`;
    const created = await json(`create --count 100 ${flags}`, proxy);
    expect(created).toMatchObject({ created: 100, unchanged: 0, failed: 0 });
    expect(created.retries).toBeGreaterThan(0);
    expect(await json(`apply --count 40 --cpu 1 ${flags}`, proxy)).toMatchObject({
      updated: 40,
      deleted: 60,
      failed: 0,
    });
    await expectFleet(name, 40);
    expect((await membersOf(name)).every(({ status }) => status.allocatable.cpu === '1')).toBe(true);
    expect(await json(`delete ${flags}`, proxy)).toMatchObject({ deleted: 40, failed: 0 });
    await expectFleet(name, 0);
  });
});

test('the API server restarts in the middle of create, apply and delete', async () => {
  await output('create --name shrinks --count 150');
  await output('create --name goes --count 150');
  const runs = [
    'create --name grows --count 150',
    'apply --name shrinks --count 100 --label a=b',
    'delete --name goes',
  ].map((args) => fakeNodes(`${args} --rate 25 -v -o json`));
  await Promise.all(runs.map((child) => said(child, /(POST|PATCH|DELETE) \S+ 20/)));
  await restartApiServer();
  const summaries = (await Promise.all(runs)).map(({ exitCode, stdout }) => ({
    exitCode,
    ...JSON.parse(stdout),
  }));
  expect(summaries).toMatchObject([
    { exitCode: 0, created: 150 },
    { exitCode: 0, updated: 100, deleted: 50 },
    { exitCode: 0, deleted: 150 },
  ]);
  expect(summaries.every(({ retries }) => retries > 0)).toBe(true);
  await Promise.all([expectFleet('grows', 150), expectFleet('shrinks', 100), expectFleet('goes', 0)]);
});

/** Starts a create whose requests from the 51st on wait at the proxy until `release`. */
async function heldCreate(name) {
  let [posts, release] = [0, undefined];
  const released = new Promise((resolve) => (release = resolve));
  const proxy = await startProxy(async ({ method, pass }) => {
    if (method === 'POST' && ++posts > 50) await released;
    await pass();
  });
  const child = fakeNodes(`create --name ${name} --count 100 --concurrency 8 -o json`, proxy);
  await expect.poll(() => posts).toBe(58);
  return { child, release };
}

test('after kill -9 halfway, the same command finishes the job', async () => {
  const { child } = await heldCreate('killed');
  child.kill('SIGKILL');
  await child;
  expect(await json('create --name killed --count 100')).toMatchObject({ created: 50, unchanged: 50 });
  await expectFleet('killed', 100);
});

test.each(['SIGINT', 'SIGTERM'])(
  '%s lets requests in flight finish, and gives the true summary',
  async (signal) => {
    const name = signal.toLowerCase();
    const { child, release } = await heldCreate(name);
    child.kill(signal);
    await said(child, /Stopping/);
    release();
    const { exitCode, stdout, stderr } = await child;
    expect(stderr).toMatch(
      new RegExp(`on ${signal}.*at least 58 objects.*fake-nodes delete --name ${name}$`, 's'),
    );
    expect({ exitCode, ...JSON.parse(stdout) }).toMatchObject({
      exitCode: 130,
      created: 58,
      skipped: 42,
      stopped: 'interrupted',
    });
    await expectFleet(name, 58);
  },
);

test('a second interrupt exits at once', async () => {
  const { child } = await heldCreate('twice');
  child.kill('SIGINT');
  await said(child, /Stopping/);
  child.kill('SIGINT');
  expect(await child).toMatchObject({
    exitCode: 130,
    stdout: '',
    stderr: expect.stringContaining('delete --name twice'),
  });
});

test('two creates of one fleet at once make each node once', async () => {
  const both = await Promise.all([0, 1].map(() => json('create --name race --count 200')));
  expect(both[0].created + both[1].created).toBe(200);
  for (const { created, unchanged } of both) expect(created + unchanged).toBe(200);
  await expectFleet('race', 200);
});

test('a list whose continue token expires starts again', async () => {
  await output('create --name pages --count 30');
  let expiries = 0;
  const proxy = await startProxy(({ url, response, pass }) => {
    if (!url.startsWith('/api/v1/nodes?')) return pass();
    if (url.includes('continue=') && expiries++ === 0)
      return response.writeHead(410).end('{"reason":"Expired"}');
    return pass(url.replace(/limit=\d+/, 'limit=7'));
  });
  expect(await json('delete --name pages', proxy)).toMatchObject({ deleted: 30 });
  expect(expiries).toBeGreaterThan(1);
  await expectFleet('pages', 0);
});

test('a list from a cache whose version has been compacted away is made afresh', async () => {
  await output('create --name quiet --count 10');
  let isFromCache;
  const { kubeconfig } = await startProxy(({ url, response, pass }) => {
    if (!url.includes('continue=')) isFromCache = url.includes('resourceVersion=');
    else if (isFromCache) return response.writeHead(410).end('{"reason":"Expired"}');
    return pass(url.replace(/limit=\d+/, 'limit=7'));
  });
  const query = { labelSelector: 'fake-nodes/fleet=quiet', fromCache: true };
  expect(
    await connectTo({ kubeconfig })((connection) => listMetadata({ connection }, NODES, query)),
  ).toHaveLength(10);
  await output('delete --name quiet');
});

test('a token that expires in the middle is read again; one that cannot be renewed stops the work', async () => {
  const first = await addAccount('rotating');
  const second = `${await tokenOf('rotating')}\n`;
  const tokenFile = save('token', first);
  let posts = 0;
  const expiring = ({ method, headers, pass }) => {
    if (method === 'POST' && ++posts === 30) writeFileSync(tokenFile, second);
    if (posts >= 30 && headers.authorization === `Bearer ${first}`) headers.authorization = 'Bearer expired';
    return pass();
  };
  expect(
    await json('create --name token --count 100', await startProxy(expiring, { user: { tokenFile } })),
  ).toMatchObject({ created: 100 });
  await expectFleet('token', 100);

  posts = 0;
  const stopped = await outcome(
    'create --name stale --count 500 --concurrency 4',
    await startProxy(expiring, { user: { token: first } }),
  );
  expect(stopped).toMatchObject({
    exitCode: 1,
    created: 29,
    stopped: expect.stringContaining('refused the credentials'),
  });
  expect(await membersOf('stale')).toHaveLength(29);
});

test('a node that takes one of our names between the list and the delete is left untouched', async () => {
  await output('create --name swap --count 3');
  let theirs;
  const proxy = await startProxy(async ({ method, url, pass }) => {
    if (method === 'DELETE' && url.endsWith('swap-node-000001') && !theirs) {
      await api(url, 'DELETE');
      theirs = await addRealNode('swap-node-000001');
    }
    await pass();
  });
  expect(await json('delete --name swap', proxy)).toMatchObject({ deleted: 3, failed: 0 });
  expect(await api('/api/v1/nodes/swap-node-000001')).toEqual(theirs);
});

test('--rate binds deletes and retries too', async () => {
  await output('create --name paced --count 20');
  const refused = new Set();
  const proxy = await startProxy(({ method, url, response, pass }) =>
    method === 'DELETE' && !refused.has(url) && refused.add(url) ? html(response, 503) : pass(),
  );
  const { deleted, retries, seconds } = await json('delete --name paced --rate 20', proxy);
  expect([deleted, retries]).toEqual([20, 20]);
  expect(seconds).toBeGreaterThan(39 / 20);
});

test('an error during the wait still gives the summary, and says what is left', async () => {
  const proxy = await startProxy(({ url, response, pass }) =>
    /nodes\?labelSelector=.*blind/.test(url) ? html(response, 400) : pass(),
  );
  const result = await outcome('create --name blind --count 2 --wait', proxy);
  expect(result).toMatchObject({
    exitCode: 1,
    created: 2,
    stopped: expect.stringContaining('cannot tell whether the fleet is ready'),
    stderr: expect.stringContaining('fake-nodes delete --name blind'),
  });
  expect(result).not.toHaveProperty('readySeconds');
});

test.each(['create --count 1', 'apply --count 1 --dry-run', 'delete', 'fail --count 1', 'recover'])(
  '%s gives a summary even if it can do nothing',
  async (args) => {
    const proxy = await startProxy(({ response }) => html(response, 401));
    expect(await outcome(args, proxy)).toMatchObject({
      ...{ exitCode: 1, created: 0, updated: 0, deleted: 0 },
      stopped: expect.stringContaining('refused the credentials'),
    });
  },
);

test('when one of several requests fails for good, the others are not retried', async () => {
  const proxy = await startProxy(({ url, response }) => url.includes('/nodes') && html(response, 400));
  const { exitCode, stderr } = await fakeNodes('status -v', proxy);
  expect(exitCode).toBe(1);
  expect(stderr.match(/GET \/api\/v1\/pods/g).length).toBeLessThan(3);
});

test.each([
  ['refused', (response) => html(response, 401), 'refused the credentials'],
  [
    'broken',
    (response) => response.end('{"type":"ERROR","object":{"code":429,"message":"busy"}}\n'),
    'could not be watched',
  ],
])(
  'a wait whose watch is %s says so, and does not judge by what it last saw',
  async (name, fault, message) => {
    const proxy = await startProxy(({ url, response, pass }) =>
      url.includes('watch=true') ? fault(response) : pass(),
    );
    const result = await outcome(`create --name ${name} --pods 1 --wait --timeout 2s`, proxy);
    expect(result).toMatchObject({ exitCode: 1, created: 1, stopped: expect.stringContaining(message) });
    expect(result).not.toHaveProperty('notReady');
  },
);
