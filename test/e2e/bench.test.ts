import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { benchmark, BenchmarkError, defineFleet } from '../../src/index.js';
import { membersOf, requestCount } from '../support/api.js';
import { command, fakeNodes, json, outcome, output, said } from '../support/cli.js';
import { useCluster } from '../support/cluster.js';
import { inHome, save, saveFleet } from '../support/files.js';
import { startProxy } from '../support/proxy.js';

useCluster(['run']);

const ONCE = '--repeat 1 --warm-up 0';

test("a sweep's counts are the API server's own, and it leaves the user's fleet alone", async () => {
  const served = () =>
    Promise.all(
      ['code="201"', 'verb="DELETE"'].map((label) => requestCount(label, 'code="20."', 'resource="nodes"')),
    );
  await output('create --count 2');
  const [posts, deletes] = await served();
  const table = await output(
    'bench --count 20,30 --concurrency 2,8 --repeat 2 --warm-up 5 --out sweep.json --html sweep.html',
  );
  expect(table).toMatch(/30 +8 +- +create +Node/);

  const { points, ...result } = JSON.parse(readFileSync(inHome('sweep.json'), 'utf8'));
  expect(result).toMatchObject({
    format: 'fake-nodes/bench',
    version: 1,
    serverVersion: expect.stringContaining(process.env.TEST_KUBE_VERSION ?? '1.34'),
    settings: { fleet: 'fake-bench' },
  });
  const measured = (phase) =>
    points
      .flatMap(({ runs }) => runs.flat())
      .filter((each) => each.phase === phase)
      .reduce((sum, { objects }) => sum + objects, 0);
  expect([measured('create'), measured('delete')]).toEqual([200, 200]);
  expect(await served()).toEqual([posts + 5 + 200, deletes + 5 + 200]);
  expect([(await membersOf('fake')).length, await membersOf('fake-bench')]).toEqual([2, []]);
  expect(readFileSync(inHome('sweep.html'), 'utf8')).toContain('Throughput against concurrency');
});

test('gates give exit code 3, and saved results compare', async () => {
  expect(await outcome(`bench --count 10 ${ONCE} --min-rate 1000000 --out gated.json`)).toMatchObject({
    exitCode: 3,
    stderr: expect.stringContaining('Missed: createdPerSecond >= 1000000'),
  });
  expect(await output('bench report gated.json gated.json --baseline gated.json --max-p99 1m')).toContain(
    '(+0%)',
  );
});

test('a stall under --rate shows in the latency of all that were due in it', async () => {
  let posts = 0;
  const proxy = await startProxy(async ({ method, url, pass }) => {
    if (method === 'POST' && url.includes('nodes') && ++posts === 10) await sleep(1000);
    await pass();
  });
  const { points } = await json(`bench --count 60 --rate 50 --concurrency 1 ${ONCE}`, proxy);
  const [{ latencyMs, perSecond }] = points[0].summary;
  expect(points[0].rate).toBe(50);
  expect(latencyMs.p99.median).toBeGreaterThan(990);
  expect(latencyMs.p50.median).toBeGreaterThan(300);
  expect(perSecond.median).toBeLessThan(51);
});

test('--wait adds the time to ready', async () => {
  const { points } = await json(`bench --count 10 --wait ${ONCE}`);
  expect(points[0].summary).toMatchObject(
    ['create', 'ready', 'delete'].map((phase) => ({ phase, kind: 'Node', objects: 10, errors: 0 })),
  );
});

test('shards merge into the whole', async () => {
  await Promise.all(
    [0, 1].map((index) => output(`bench --count 40 ${ONCE} --shard ${index}/2 --out ${index}.json`)),
  );
  expect((await json('bench report 0.json 1.json')).points[0].summary[0]).toMatchObject({
    phase: 'create',
    objects: 40,
  });
});

test('Ctrl-C cleans up', async () => {
  const child = fakeNodes(`bench --count 5000 --rate 50 -v ${ONCE}`);
  await said(child, /POST \S+ 201/);
  child.kill('SIGINT');
  expect((await child).exitCode).toBe(130);
  expect(await membersOf('fake-bench')).toEqual([]);
});

test("each count of a sweep keeps the config's proportions", async () => {
  const config = saveFleet('mixed', {
    nodes: [
      { name: 'cpu', count: 90 },
      { name: 'gpu', count: 10 },
    ],
  });
  const { stderr } = await fakeNodes(`bench -f ${config} --count 2,20 -v ${ONCE}`);
  expect(stderr.match(/DELETE \S+nodes\/mixed-bench-gpu\S+ 200/g)).toHaveLength(2);
});

test('when the cluster is lost in the third run, two are kept, and the way to clean up is given', async () => {
  let posts = 0;
  const proxy = await startProxy(({ method, response, pass }) =>
    (posts += Number(method === 'POST')) > 12 ? response.writeHead(401).end() : pass(),
  );
  const args = `bench --name lost --count 5 --concurrency 1 --warm-up 0 --out lost.json --kubeconfig ${proxy.kubeconfig}`;
  const { exitCode, stderr } = await command(args);
  const result = JSON.parse(readFileSync(inHome('lost.json'), 'utf8'));
  const { points, stopped } = result;
  expect([exitCode, points[0].runs.map(([{ objects }]) => objects)]).toEqual([1, [5, 5, 2]]);
  for (const text of [stderr, stopped])
    expect(text).toContain(`fake-nodes delete --name lost-bench --kubeconfig ${proxy.kubeconfig}`);
  const planned = save('planned.json', { ...result, settings: { ...result.settings, repeat: 30 } });
  expect((await command(['bench', 'report', planned])).stdout).toContain('medians of 3, of 30 planned');
  expect(await json('delete --name lost-bench')).toMatchObject({ deleted: 2 });
});

test('a forbidden watch ends the benchmark with its runs, and with nothing left', async () => {
  let watches = 0;
  const { kubeconfig } = await startProxy(({ url, response, pass }) =>
    url.includes('watch=true') && ++watches > 1 ? response.writeHead(403).end() : pass(),
  );
  const fleet = await defineFleet({ name: 'blind' }, { count: 3 });
  const error = await benchmark(fleet, { kubeconfig, wait: true, warmUp: 0 }).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(BenchmarkError);
  expect([error.result.stopped, error.result.points[0].runs[0].length]).toEqual(['Forbidden (403)', 3]);
  expect(await membersOf('blind-bench')).toEqual([]);
});
