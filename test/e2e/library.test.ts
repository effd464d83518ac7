import { execa } from 'execa';
import { expect, test } from 'vitest';
import {
  applyFleet,
  benchmark,
  ClusterError,
  createFleet,
  defineFleet,
  deleteFleet,
  IncompleteError,
  InputError,
  simulate,
} from '../../src/index.js';
import { membersOf } from '../support/api.js';
import { useCluster } from '../support/cluster.js';
import { inProject } from '../support/files.js';

useCluster();

test('a fleet is created, simulated, resized, measured and deleted', async () => {
  const definition = {
    name: 'lib',
    nodes: [{ name: 'n', count: 5 }],
    pods: [{ name: 'p', count: 5, placement: 'spread' }],
  };
  const fleet = await defineFleet(definition);
  const stopper = new AbortController();
  const simulation = simulate({ signal: stopper.signal });
  const progress = [];
  expect(
    await createFleet(fleet, {
      wait: true,
      onProgress: ({ done, total }) => progress.push(`${done}/${total}`),
    }),
  ).toMatchObject({ created: 10, readySeconds: expect.any(Number) });
  expect([progress.length, progress.at(-1)]).toEqual([fleet.size, '10/10']);
  stopper.abort();
  await simulation;

  expect(await applyFleet(await defineFleet(definition, { pods: 1 }))).toMatchObject({ deleted: 4 });
  expect((await benchmark(fleet, { concurrency: [1, 2], repeat: 1, warmUp: 0 })).points).toHaveLength(2);
  expect(await deleteFleet('lib')).toMatchObject({ deleted: 6 });
});

test('an abort rejects, with what did happen', async () => {
  const stopper = new AbortController();
  const options = {
    concurrency: 2,
    signal: stopper.signal,
    onProgress: ({ done }) => done === 10 && stopper.abort(),
  };
  const error = await createFleet(await defineFleet({ name: 'cut' }, { count: 500 }), options).catch(
    (thrown) => thrown,
  );
  expect(error).toBeInstanceOf(IncompleteError);
  expect(error).toBeInstanceOf(ClusterError);
  expect(error.summary).toMatchObject({ created: (await membersOf('cut')).length, stopped: 'interrupted' });
});

test('bad options are input errors', async () => {
  const fleet = await defineFleet({}, { count: 1 });
  for (const attempt of [
    () => createFleet(fleet, { concurrency: 0 }),
    () => createFleet({}),
    () => deleteFleet('a,b'),
    () => defineFleet({ node: [] }),
  ])
    await expect(attempt()).rejects.toBeInstanceOf(InputError);
});

test('a program that uses it prints nothing, and ends by itself', async () => {
  const script = `import { createFleet, defineFleet, deleteFleet, simulate } from 'fake-nodes';
    const stopper = new AbortController(), simulation = simulate({ signal: stopper.signal });
    const fleet = await defineFleet({ name: 'quiet', nodes: [{ name: 'n' }], pods: [{ name: 'p', placement: 'spread' }] });
    await createFleet(fleet, { wait: true });
    stopper.abort();
    await simulation;
    await deleteFleet(fleet);
    setTimeout(() => process.exit(9), 2000).unref();`;
  expect(
    (await execa(process.execPath, ['--input-type=module', '-e', script], { cwd: inProject(), all: true }))
      .all,
  ).toBe('');
});

test('the load-test example runs', async () => {
  const { stdout } = await execa(process.execPath, [inProject('examples/load-test.js'), '5', '15']);
  expect(stdout).toMatch(/^5 nodes: 15 objects added.*\n15 nodes: 30 objects added/);
});
